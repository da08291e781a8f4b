#include "pass_runner/worker/stepping/PipelineBuilder.h"

#include "ir_model/support/Failure.h"

#include <mlir/Pass/Pass.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/Passes.h>

namespace irscope {
namespace {

struct Marker : mlir::PassWrapper<Marker, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Marker)
  void runOnOperation() override { markAllAnalysesPreserved(); }
};

/// Calls `add` with a handler for MLIR's complaints about options, and returns them.
llvm::Error withOptionErrors(
    const JobPass& pass,
    llvm::function_ref<mlir::LogicalResult(llvm::function_ref<mlir::LogicalResult(const llvm::Twine&)>)> add) {
  std::string complaint;
  const auto note = [&](const llvm::Twine& message) {
    complaint += message.str();
    return mlir::failure();
  };
  if (mlir::succeeded(add(note))) return llvm::Error::success();
  llvm::StringRef reason = llvm::StringRef(complaint).trim();
  reason.consume_front("<Pass-Options-Parser>: ");
  return failure("'{0}' does not accept the options '{1}'{2}{3}", pass.name, pass.options, reason.empty() ? "" : ": ",
                 reason);
}

/// The pass as the registry makes it with these options, in a manager of its own that takes a pass for any op.
llvm::Expected<mlir::OpPassManager> probe(const mlir::PassInfo& info, const JobPass& pass) {
  mlir::OpPassManager manager;
  if (llvm::Error error =
          withOptionErrors(pass, [&](auto complain) { return info.addToPipeline(manager, pass.options, complain); }))
    return error;
  return manager;
}

bool setsTarget(const std::string& options) { return llvm::StringRef(" " + options).contains(" target="); }

std::unique_ptr<mlir::Pass> canonicalizerReportingTo(mlir::RewriterBase::Listener* listener) {
  // The defaults of the pass, which differ from those of the driver.
  return mlir::createCanonicalizerPass(mlir::GreedyRewriteConfig()
                                           .setUseTopDownTraversal()
                                           .setRegionSimplificationLevel(mlir::GreedySimplifyRegionLevel::Normal)
                                           .setListener(listener));
}

} // namespace

std::string optionsOf(const mlir::Pass& pass) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  // It changes nothing, though it is not declared const.
  const_cast<mlir::Pass&>(pass).printAsTextualPipeline(stream);
  llvm::StringRef options = llvm::StringRef(text).split('{').second;
  options.consume_back("}");
  return options.trim().str();
}

llvm::Error PipelineBuilder::add(const JobPass& pass, std::size_t entry) {
  mlir::OpPassManager* manager = &m_manager;
  for (const std::string& anchor : pass.anchors)
    manager = anchor == "any" ? &manager->nestAny() : &manager->nest(anchor);
  if (mlir::PassInfo::lookup(pass.name)) return addPass(pass, entry, *manager);

  const mlir::PassPipelineInfo* pipeline = mlir::PassPipelineInfo::lookup(pass.name);
  if (!pipeline) return failure("there is no pass or pipeline called '{0}'", pass.name);
  auto marker = std::make_unique<Marker>();
  m_entries[marker.get()] = entry;
  manager->addPass(std::move(marker));
  return withOptionErrors(pass,
                          [&](auto complain) { return pipeline->addToPipeline(*manager, pass.options, complain); });
}

llvm::Error PipelineBuilder::addPass(const JobPass& given, std::size_t entry, mlir::OpPassManager& outer) {
  const mlir::PassInfo& info = *mlir::PassInfo::lookup(given.name);
  llvm::Expected<mlir::OpPassManager> probed = probe(info, given);
  if (!probed) return probed.takeError();
  mlir::Pass& sample = *probed->begin();

  JobPass pass = given;
  if (!m_target.empty() && pass.name.starts_with("npu-") && setsTarget(optionsOf(sample)) && !setsTarget(pass.options))
    pass.options = "target=\"" + m_target + "\" " + pass.options;

  // Nest here what MLIR would nest implicitly, because the pass could not be reached inside its adaptor.
  const std::optional<llvm::StringRef> opName = sample.getOpName();
  const bool needsNesting = opName && outer.getOpName() && opName != outer.getOpName();
  if (needsNesting && *opName == mlir::ModuleOp::getOperationName())
    return failure("'{0}' runs on builtin.module, so inside {1}(...) it would do nothing", pass.name,
                   outer.getOpAnchorName());
  mlir::OpPassManager& manager = needsNesting ? outer.nest(*opName) : outer;

  const bool listens = m_listener && pass.name == "canonicalize";
  if (listens) manager.addPass(canonicalizerReportingTo(m_listener));
  const auto last = [&]() -> mlir::Pass& { return *std::prev(manager.end()); };
  if (llvm::Error error = withOptionErrors(pass, [&](auto complain) {
        return listens ? last().initializeOptions(pass.options, complain)
                       : info.addToPipeline(manager, pass.options, complain);
      }))
    return error;
  m_entries[&last()] = entry;
  if (listens) m_listening.insert(&last());
  return llvm::Error::success();
}

std::optional<std::size_t> PipelineBuilder::entryOf(const mlir::Pass& pass) const {
  const auto found = m_entries.find(&pass);
  return found == m_entries.end() ? std::nullopt : std::optional(found->second);
}

bool PipelineBuilder::isMarker(const mlir::Pass& pass) { return pass.getTypeID() == mlir::TypeID::get<Marker>(); }

} // namespace irscope
