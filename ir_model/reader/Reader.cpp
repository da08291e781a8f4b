#include "ir_model/reader/Reader.h"

#include "ir_model/reader/llvm/LlvmReader.h"
#include "ir_model/reader/mlir/MlirReader.h"

namespace irscope {

SnapshotPtr readSnapshot(SourceTextPtr source) {
  SnapshotTables tables;
  if (source->language() == Language::Mlir) tables = readMlirTables(*source);
  if (source->language() == Language::LlvmIr) tables = readLlvmIrTables(*source);
  return std::make_shared<const Snapshot>(std::move(source), std::move(tables));
}

SnapshotPtr readMlir(std::string text) { return readSnapshot(SourceText::fromString(std::move(text))); }

} // namespace irscope
