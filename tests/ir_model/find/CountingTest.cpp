#include "ir_model/find/Counting.h"

#include "tests/support/Files.h"
#include "tests/support/Logs.h"

namespace irscope::test {
namespace {

std::uint64_t countIn(const std::string& text, PatternKind kind, const std::string& pattern) {
  return valueOf(Pattern::compile(kind, pattern)).countIn(SourceText::fromString(text));
}

std::string changesOf(const TracePtr& trace, const std::string& op) {
  std::string text;
  for (const CountChange& change :
       valueOf(findThroughTrace(*trace, valueOf(Pattern::compile(PatternKind::OpName, op)))).changes)
    text += llvm::formatv("{0} {1} {2}; ", indexOf(change.step), change.verb(), change.after);
  return text;
}

} // namespace

TEST_CASE("An op name counts only where it names an op", "[find]") {
  const std::string text = R"(x.a {note = "x.a"} // x.a
  %0:2, %b = x.a %c : !x.a
  %1 = "x.a"() : () -> ()
  %2 = x.ab {kind = x.a}
  // %3 = x.a
  call @f()
  func.call @f()
  llvm.call @f()
)";
  CHECK(countIn(text, PatternKind::OpName, "x.a") == 3);
  CHECK(countIn(text, PatternKind::OpName, "x.*") == 4);
  CHECK(countIn(text, PatternKind::OpName, "func.call") == 2);
  CHECK(countIn(text, PatternKind::Text, "@f()") == 3);
  CHECK(countIn(text, PatternKind::Regex, R"(^  %\d)") == 3);
  CHECK(countIn(text, PatternKind::Regex, "b*") == 2);
  CHECK(errorOf(Pattern::compile(PatternKind::Regex, "(")).starts_with("bad regular expression"));
  CHECK(errorOf(Pattern::compile(PatternKind::OpName, "a b")).find("not an op name") != std::string::npos);
}

TEST_CASE("An op that goes and returns is found at both steps", "[find]") {
  const auto function = [](const std::string& pass, const std::string& name, const std::string& op) {
    return header("After " + pass) + "func.func @" + name + "() {\n  " + op + "\n}\n\n";
  };
  const TracePtr trace = traceOfLog(function("A", "f", "x.a") + function("A", "g", "y.b") + function("B", "f", "y.b") +
                                    function("B", "g", "x.a") + function("C", "f", "x.a") + function("D", "f", "x.a"));
  CHECK(changesOf(trace, "x.a") == "1 first seen 1; 3 vanishes 0; 4 appears 1; 5 grows 2; ");

  const DialectCounts counts = valueOf(countDialects(*trace));
  const auto column = std::ranges::find(counts.dialects, "y") - counts.dialects.begin();
  CHECK(counts.opsAfterStep[0].empty());
  CHECK(counts.opsAfterStep[3][column] == 2);
  CHECK(counts.opsAfterStep[6][column] == 0);
}

TEST_CASE("A search fails when the log no longer holds its text", "[find]") {
  const TempFolder folder;
  const TracePtr trace = opened(folder.write("a.log", header("After A") + "module {\n}\n"));
  folder.write("a.log", "");
  CHECK(errorOf(findThroughTrace(*trace, valueOf(Pattern::compile(PatternKind::Text, "x")))).find("rewritten") !=
        std::string::npos);
}

TEST_CASE("Searching a log agrees with reading each of its modules", "[shared][find]") {
  const std::string name =
      GENERATE("v22_after_all.log", "v22_before_all.log", "v22_before_after_all.log", "v22_generic.log", "tree_dir");
  const TracePtr trace = opened(sharedFile("corpus/logs/" + name));
  OpCountChanges opCounts(trace);
  for (const std::string op : {"memref.alloc", "linalg.generic", "arith.constant", "scf.for"}) {
    const Matches matches = valueOf(findThroughTrace(*trace, valueOf(Pattern::compile(PatternKind::OpName, op))));
    for (std::uint32_t step = 1; step <= trace->stepCount(); ++step) {
      INFO(name << " step " << step << " " << op);
      const auto id = idAt<StepId>(step);
      const auto before = llvm::expectedToOptional(trace->snapshot(id, Side::Before));
      const auto after = llvm::expectedToOptional(trace->snapshot(id, Side::After));
      if (!before || !after) continue;
      const auto count = [&](const Snapshot& snapshot) -> std::uint64_t {
        return std::ranges::count_if(snapshot.ops(), [&](OpId each) { return snapshot.name(each) == op; });
      };
      const auto change = std::ranges::find(matches.changes, id, &CountChange::step);
      REQUIRE((change != matches.changes.end()) == (count(**before) != count(**after)));
      if (change != matches.changes.end())
        CHECK((change->before == count(**before) && change->after == count(**after)));
      CHECK(opCounts.of(id) == std::int64_t{(*after)->ops().size()} - (*before)->ops().size());
    }
  }
}

} // namespace irscope::test
