// Gives each input to the MLIR reader, the LLVM IR reader and the log parser. Any text must load, and whatever it
// loads into must keep the promises of Snapshot.h.

#include "ir_model/find/Counting.h"
#include "ir_model/input/LogStream.h"
#include "ir_model/input/PlainText.h"
#include "ir_model/input/StoredText.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"

#include <llvm/Support/ErrorHandling.h>

namespace irscope {
namespace {

void require(bool condition, const char* promise) {
  if (!condition) llvm::report_fatal_error(promise);
}

void check(const Snapshot& snapshot) {
  const auto isInText = [&](ByteRange range) {
    return range.begin <= range.end && range.end <= snapshot.source().bytes().size();
  };
  for (const OpId id : snapshot.ops()) {
    const Op& op = snapshot.op(id);
    require(isInText(op.text) && isInText(op.nameText) && isInText({op.locationBegin, op.text.end}),
            "an op lies in the text");
    require(id < op.subtreeEnd && op.subtreeEnd <= snapshot.ops().last, "a subtree follows its op");
    require(op.parent == OpId::None || snapshot.encloses(op.parent, id), "a parent encloses its children");
    for (const RegionId region : op.regions)
      require(isInText(snapshot.region(region).text), "a region lies in the text");
    for (const UseId use : op.uses) require(snapshot.use(use).user == id, "a use knows its user");
    for (const std::string_view piece : snapshot.ownText(id))
      require(isInText(snapshot.source().rangeOf(piece)), "own text lies in the text");
    attributesOf(snapshot, id);
    symbolOf(snapshot, id);
    layerOf(snapshot, id);
  }
  for (const ValueId id : snapshot.values()) {
    require(isInText(snapshot.value(id).name), "a value's name lies in the text");
    expandAliases(snapshot, typeOf(snapshot, id));
    snapshot.usesOf(id);
  }
  for (const Diagnostic& diagnostic : snapshot.diagnostics()) {
    require(isInText(diagnostic.where), "a diagnostic lies in the text");
    snapshot.source().positionAt(diagnostic.where.begin);
  }
}

/// The text is not copied, so that reading past its end is caught.
void readAs(std::string_view bytes, Language language) {
  const auto source = std::make_shared<const SourceText>(bytes, nullptr, SourceText::Provenance{"fuzz", language});
  check(*readSnapshot(source));
  if (language == Language::Mlir) llvm::consumeError(findIr(source).takeError());
}

void readAsLog(std::string_view bytes) {
  LogStream stream("fuzz");
  llvm::consumeError(stream.append(bytes.substr(0, bytes.size() / 2)));
  stream.publish();
  llvm::consumeError(stream.append(bytes.substr(bytes.size() / 2)));
  llvm::consumeError(stream.finish());
  const TracePtr trace = stream.trace();
  for (std::uint32_t step = 0; step <= trace->stepCount(); ++step)
    for (const Side side : {Side::Before, Side::After}) {
      llvm::Error error = trace->text(idAt<StepId>(step), side).takeError();
      require(!error.isA<UnreadableText>(), "a dump reads back as it was scanned");
      llvm::consumeError(std::move(error));
    }
  llvm::consumeError(
      findThroughTrace(*trace, llvm::cantFail(Pattern::compile(PatternKind::OpName, "func.return"))).takeError());
}

} // namespace
} // namespace irscope

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  irscope::readAs(bytes, irscope::Language::Mlir);
  irscope::readAs(bytes, irscope::Language::LlvmIr);
  irscope::readAsLog(bytes);
  return 0;
}
