#include "ir_model/reader/mlir/MlirReader.h"

#include "ir_model/reader/mlir/Parser.h"

namespace irscope {

SnapshotTables readMlirTables(const SourceText& source) {
  Parser byBraces(source, Parser::Trust::Braces);
  SnapshotTables tables = byBraces.read();
  if (byBraces.unbalancedBraces() == 0) return tables;

  // One lost brace would nest the rest of the file in the wrong op, and be noticed only at the end. Printed IR is
  // indented truly, so reading by indentation finds the place; where that does worse, the text is not printed IR.
  Parser byIndentation(source, Parser::Trust::Indentation);
  SnapshotTables mended = byIndentation.read();
  const bool foundThePlace =
      byIndentation.unbalancedBraces() > 0 && mended.diagnostics.size() <= tables.diagnostics.size();
  return foundThePlace ? std::move(mended) : std::move(tables);
}

} // namespace irscope
