#include "ir_model/reader/mlir/MlirReader.h"

#include "ir_model/reader/mlir/Parser.h"

namespace irscope {
namespace {

struct Reading {
  SnapshotTables tables;
  std::size_t unbalancedBraces = 0;
};

Reading read(const SourceText& source, Parser::Assumptions assumed) {
  Parser parser(source, assumed);
  Reading reading{parser.read(), parser.unbalancedBraces()};
  if (parser.likelyArguments().empty() || !assumed.arguments.empty()) return reading;
  // In `keyword(%x) {`, only the rest of the text tells an argument from a value that is defined further down.
  assumed.arguments = parser.likelyArguments();
  reading = {};
  return read(source, std::move(assumed));
}

} // namespace

SnapshotTables readMlirTables(const SourceText& source) {
  Reading byBraces = read(source, {});
  if (byBraces.unbalancedBraces == 0) return std::move(byBraces.tables);

  // To a tool that is not asked to split its input, `// -----` is a comment, and may stand inside a module.
  if (!byBraces.tables.chunkStarts.empty())
    if (Reading whole = read(source, {.splitsChunks = false}); whole.tables.diagnostics.empty())
      return std::move(whole.tables);

  // One lost brace would nest the rest of the file in the wrong op, and be noticed only at the end. Printed IR is
  // indented truly, so reading by indentation finds the place; where that does worse, the text is not printed IR.
  Reading byIndentation = read(source, {.trust = Parser::Trust::Indentation});
  const bool foundThePlace = byIndentation.unbalancedBraces > 0 &&
                             byIndentation.tables.diagnostics.size() <= byBraces.tables.diagnostics.size();
  return std::move((foundThePlace ? byIndentation : byBraces).tables);
}

} // namespace irscope
