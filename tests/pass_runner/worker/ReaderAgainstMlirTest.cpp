#include "ir_model/reader/Reader.h"
#include "ir_model/snapshot/OpQueries.h"
#include "pass_runner/worker/Registration.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <llvm/Support/Process.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/Parser/Parser.h>

namespace irscope::test {
namespace {

/// Offsets: of each op's name, and from each use to its definition.
struct Structure {
  std::set<std::uint32_t> ops;
  std::map<std::uint32_t, std::uint32_t> links;
};

Structure structureOf(const Snapshot& snapshot, const Structure& recorded) {
  Structure structure;
  for (const OpId op : snapshot.ops()) structure.ops.insert(snapshot.op(op).nameText.begin);
  for (const UseId id : snapshot.uses()) {
    const Use& use = snapshot.use(id);
    if (use.value == ValueId::None) continue;
    // An affine subscript such as [%i, %i] has one operand, and MLIR records only its first mention.
    const auto isSame = [&](UseId other) { return snapshot.use(other).value == use.value; };
    const bool repeatsSubscript = dialectOf(snapshot.name(use.user)) == "affine" &&
                                  !recorded.links.contains(use.text.begin) &&
                                  llvm::any_of(IdRange<UseId>{snapshot.op(use.user).uses.first, id}, isSame);
    if (!repeatsSubscript) structure.links[use.text.begin] = snapshot.value(use.value).name.begin;
  }
  return structure;
}

Structure structureOf(const mlir::AsmParserState& state, const char* text) {
  Structure structure;
  const auto link = [&](const mlir::AsmParserState::SMDefinition& definition) {
    for (const llvm::SMRange use : definition.uses)
      structure.links[use.Start.getPointer() - text] = definition.loc.Start.getPointer() - text;
  };
  for (const auto& op : state.getOpDefs()) {
    structure.ops.insert(op.loc.Start.getPointer() - text);
    for (const auto& group : op.resultGroups) link(group.definition);
  }
  for (const auto& block : state.getBlockDefs()) llvm::for_each(block.arguments, link);
  return structure;
}

template <typename Set>
std::string rowsThatDiffer(const Snapshot& snapshot, const Set& ours, const Set& theirs) {
  std::vector<typename Set::value_type> different;
  std::set_symmetric_difference(ours.begin(), ours.end(), theirs.begin(), theirs.end(), std::back_inserter(different));
  std::string rows;
  for (const auto& each : different) {
    std::uint32_t offset = 0;
    if constexpr (std::is_integral_v<typename Set::value_type>)
      offset = each;
    else
      offset = each.first;
    const SourceText& source = snapshot.source();
    rows += std::string(ours.contains(offset) ? "ours" : "theirs") + ", column " +
            std::to_string(source.positionAt(offset).column) + ": " +
            std::string(source.slice(source.row(source.rowAt(offset)))) + "\n";
  }
  return rows;
}

struct TypeTally {
  std::size_t results = 0, given = 0;
  std::map<std::string, std::string> wrongByOp;
};

void tallyTypes(const Snapshot& snapshot, const mlir::AsmParserState& state, const char* text, TypeTally& tally) {
  for (const auto& definition : state.getOpDefs()) {
    const OpId op = snapshot.opAt(definition.loc.Start.getPointer() - text);
    for (const auto [id, type] : llvm::zip(snapshot.op(op).results, definition.op->getResultTypes())) {
      ++tally.results;
      const std::string ours = expandAliases(snapshot, typeOf(snapshot, id));
      if (ours.empty()) continue;
      ++tally.given;

      if (mlir::parseType(ours, type.getContext()) != type)
        tally.wrongByOp[std::string(snapshot.name(op))] =
            ours + " from " + std::string(snapshot.text(snapshot.op(op).text).substr(0, 200));
    }
  }
}

/// Returns the text as MLIR prints it, or nothing if MLIR cannot read it.
std::optional<std::string> compareWithMlir(const std::string& text, mlir::MLIRContext& context, TypeTally& tally,
                                           bool generic = false) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  mlir::Block block;
  mlir::AsmParserState state;
  const mlir::ScopedDiagnosticHandler quiet(&context, [](mlir::Diagnostic&) {});
  if (mlir::failed(mlir::parseAsmSourceFile(sources, &block, mlir::ParserConfig(&context), &state)))
    return std::nullopt;

  const SnapshotPtr snapshot = readMlir(text);
  Structure theirs = structureOf(state, text.data());
  const Structure ours = structureOf(*snapshot, theirs);
  // MLIR wraps the file in a module of its own, which it records at no place in the text.
  std::erase_if(theirs.ops, [&](std::uint32_t offset) { return offset >= text.size(); });
  CHECK_THAT(rowsThatDiffer(*snapshot, ours.ops, theirs.ops), Catch::Matchers::Equals(""));
  CHECK_THAT(rowsThatDiffer(*snapshot, ours.links, theirs.links), Catch::Matchers::Equals(""));
  tallyTypes(*snapshot, state, text.data(), tally);

  std::string printed;
  llvm::raw_string_ostream stream(printed);
  const mlir::OwningOpRef module = mlir::detail::constructContainerOpForParserIfNecessary<mlir::ModuleOp>(
      &block, &context, mlir::UnknownLoc::get(&context));
  module.get().print(stream, mlir::OpPrintingFlags().printGenericOpForm(generic).enableDebugInfo(generic));
  return printed;
}

mlir::DialectRegistry allDialects() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  return registry;
}

void checkTypes(const TypeTally& tally) {
  std::string wrong;
  for (const auto& [op, example] : tally.wrongByOp) wrong += op + ": " + example + "\n";
  CHECK_THAT(wrong, Catch::Matchers::Equals(""));
}

} // namespace

TEST_CASE("The reader finds the ops, links and types that MLIR's parser finds", "[shared][reader]") {
  mlir::MLIRContext context(allDialects(), mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  int notRoundTripping = 0;
  TypeTally tally;
  for (const auto& path : filesBelow(sharedFile("corpus/upstream"))) {
    INFO(path);
    for (const bool generic : {false, true}) {
      const auto reprinted = compareWithMlir(readFile(path), context, tally, generic);
      REQUIRE(reprinted);
      CHECK(readMlir(*reprinted)->diagnostics().empty());
      // MLIR 22 prints a few ops, such as omp.wsloop, in a form that its own parser rejects.
      if (!compareWithMlir(*reprinted, context, tally)) ++notRoundTripping;
    }
  }
  CHECK(notRoundTripping <= 2);
  checkTypes(tally);
  CHECK(tally.given * 100 >= tally.results * 95);
}

TEST_CASE("The same for the files below IRSCOPE_MORE_IR, such as MLIR's own tests", "[.][more-ir]") {
  const std::optional<std::string> folder = llvm::sys::Process::GetEnv("IRSCOPE_MORE_IR");
  REQUIRE(folder);
  mlir::MLIRContext context(allDialects(), mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  TypeTally tally;
  for (const auto& path : filesBelow(*folder)) {
    const std::string text = readFile(path);
    // What is invalid on purpose may crash MLIR's printer.
    if (path.extension() != ".mlir" || text.find("expected-error") != std::string::npos) continue;
    INFO(path);
    for (const llvm::StringRef chunk : llvm::split(text, "// -----\n"))
      if (const auto reprinted = compareWithMlir(chunk.str(), context, tally))
        compareWithMlir(*reprinted, context, tally);
  }
  checkTypes(tally);
}

} // namespace irscope::test
