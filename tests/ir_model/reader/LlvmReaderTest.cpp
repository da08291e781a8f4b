#include "ir_model/reader/llvm/LlvmReader.h"

#include "ir_model/snapshot/Symbols.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"

namespace irscope::test {
namespace {

Snapshot readLlvm(SourceTextPtr source) {
  SnapshotTables tables = readLlvmIrTables(*source);
  return {std::move(source), std::move(tables)};
}

Snapshot readLlvm(std::string text) {
  return readLlvm(SourceText::fromString(std::move(text), "test.ll", Language::LlvmIr));
}

Snapshot readSample(const std::string& name) {
  return readLlvm(valueOf(opened(sharedFile("samples/" + name))->text(StepId::Input, Side::After)));
}

/// Each op as "name(uses)->successors", each use with the name of the op that defines it.
std::string structureOf(const Snapshot& snapshot) {
  std::string text;
  for (const OpId id : snapshot.ops()) {
    text += snapshot.name(id);
    for (const UseId useId : snapshot.op(id).uses) {
      const Use& use = snapshot.use(useId);
      text += " " + std::string(snapshot.text(use.text)) + ":";
      text += use.value == ValueId::None ? "?" : snapshot.name(snapshot.value(use.value).op);
    }
    for (const Successor& successor : snapshot.successors(id))
      text +=
          " ->" +
          std::string(successor.block == BlockId::None ? "?" : snapshot.text(snapshot.block(successor.block).label));
    text += "\n";
  }
  return text;
}

const std::string example = R"(source_filename = "a;b.c"
%0 = type { i32, %struct.s* }
%struct.s = type opaque
@text = private constant [3 x i8] c"{;\00"
declare i32 @personality(...)

define { i32, i32 } @f(%0* byval(%0) %0, i32 (%0*)* %fp) personality i8* @personality {
entry:
  %1 = getelementptr inbounds %0, %0* %0, i64 0 ; %fp
  %2 = tail call i32 %fp(%0* %0), !dbg !1
  switch i32 %2, label %"the end" [
    i32 0, label %loop
  ]
loop:
  %i = phi i32 [ %2, %entry ], [ %next, %loop ]
  %next = invoke i32 @llvm.aie2.unknown(i32 %i)
          to label %loop unwind label %"the end"
"the end":
  %pad = landingpad %0
          cleanup
  resume %0 %pad
}
attributes #0 = { nounwind }
!1 = !{}
)";

} // namespace

TEST_CASE("LLVM IR as people write it: without numbers, and with long lines broken", "[llvm]") {
  const Snapshot snapshot = readLlvm("target datalayout =\n\"e\"\n@g = global [1 x i8]\n  [i8 1]\n"
                                     "define i8 @f(i8) !prof !{!\"count\"} {\n"
                                     "  call void @h()\n  add i8 %0,\n    1\n  br label %3\n  ret i8 %2\n}\n");
  CHECK(snapshot.diagnostics().empty());
  CHECK(structureOf(snapshot) == "global\ndefine\ncall\nadd %0:define\nbr ->\nret %2:add\n");
  CHECK(snapshot.blocks().size() == 2);
}

TEST_CASE("LLVM IR gives functions, blocks, instructions and uses", "[llvm]") {
  const Snapshot snapshot = readLlvm(example);
  CHECK(snapshot.diagnostics().empty());
  CHECK(structureOf(snapshot) == R"(constant
declare
define
getelementptr %0:define
call %fp:define %0:define
switch %2:call ->"the end" ->loop
phi %2:call %next:invoke
invoke %i:phi ->loop ->"the end"
landingpad
resume %pad:landingpad
)");
  CHECK(snapshot.blocks().size() == 3);
  CHECK(snapshot.block(BlockId{0}).arguments.size() == 2);
  CHECK(snapshot.aliases().size() == 4);
  CHECK(symbolOf(snapshot, OpId{0}) == "text");
  CHECK(symbolOf(snapshot, OpId{2}) == "f");
  CHECK(snapshot.locationText(OpId{4}) == ", !dbg !1");
  CHECK(snapshot.ownText(OpId{4})[0].starts_with("tail call"));
}

TEST_CASE("Old LLVM IR leaves parameters and blocks unnamed", "[llvm]") {
  const Snapshot snapshot = readLlvm("define i32 @f(i32, %T*) {\n  br label %3\n\n; <label>:3:  ; preds = %2\n"
                                     "  store %T* %1, %T** null\n  ret i32 %0\n}\n");
  CHECK(structureOf(snapshot) == "define\nbr ->3\nstore %1:define\nret %0:define\n");
}

TEST_CASE("Damage in LLVM IR costs its own line", "[llvm]") {
  const Snapshot snapshot = readLlvm("define void @f() {\n  %a = call i32 @g(i32 1\n  %b = add i32 %a, %c\n"
                                     "define void @g() { ret void }\n");
  CHECK(structureOf(snapshot) == "define\ncall\nadd %a:call %c:?\ndefine\nret\n");
  std::vector<std::uint64_t> lines;
  for (const Diagnostic& diagnostic : snapshot.diagnostics())
    lines.push_back(snapshot.source().positionAt(diagnostic.where.begin).line);
  CHECK(lines == std::vector<std::uint64_t>{2, 1, 3});
}

TEST_CASE("Every prefix of LLVM IR reads into ranges that lie inside it", "[llvm]") {
  for (std::size_t size = 0; size < example.size(); ++size) {
    const Snapshot snapshot = readLlvm(example.substr(0, size));
    REQUIRE(std::ranges::all_of(snapshot.ops(), [&](OpId id) {
      const Op& op = snapshot.op(id);
      return op.text.begin <= op.nameText.begin && op.nameText.end <= op.text.end && op.text.end <= size;
    }));
  }
}

TEST_CASE("The LLVM samples give their known counts", "[shared][llvm]") {
  const auto [name, functions, blocks, instructions] = GENERATE(
      table<const char*, int, unsigned, int>({{"aie-tanh-pasted.ll", 1, 3, 116}, {"tvm-ve.ll", 74, 1915, 12850}}));
  const Snapshot snapshot = readSample(name);
  CHECK_THAT((snapshot.diagnostics().empty() ? "" : snapshot.diagnostics()[0].message), Catch::Matchers::Equals(""));
  CHECK(std::ranges::count_if(snapshot.ops(), [&](OpId id) { return snapshot.name(id) == "define"; }) == functions);
  CHECK(snapshot.blocks().size() == blocks);
  CHECK(std::ranges::count_if(snapshot.ops(), [&](OpId id) { return snapshot.op(id).parent != OpId::None; }) ==
        instructions);
}

TEST_CASE("LLVM IR that lost its line breaks says so", "[shared][llvm]") {
  const Snapshot snapshot = readSample("tvm-ve-one-line.ll");
  REQUIRE(snapshot.hasErrors());
  CHECK(snapshot.diagnostics()[0].message.starts_with("the line breaks of this file were lost"));
}

} // namespace irscope::test
