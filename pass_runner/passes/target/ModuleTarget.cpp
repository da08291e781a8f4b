#include "pass_runner/passes/target/ModuleTarget.h"

#include "ir_model/npu/target/Declarations.h"
#include "ir_model/reader/Reader.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/worker/foreign/ForeignOps.h"

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr StringRef defaultTarget = "NPU37XX";

/// Resources are declared by ops such as `config.Resources`, or `IE.TileResource` in older files.
bool declaresResources(Operation& op) { return isForeign(&op) && op.getName().stripDialect().contains("Resource"); }

bool declaresOptions(Operation& op) { return isForeign(&op) && op.getName().stripDialect() == "PipelineOptions"; }

/// The checker's own reading of the module, so that the passes and the checker cannot disagree.
npu::Declarations declarationsOf(ModuleOp module) {
  OwningOpRef<ModuleOp> header = ModuleOp::create(module.getLoc());
  header.get()->setAttrs(module->getAttrDictionary());
  for (Operation& op : module.getOps())
    if (declaresResources(op) || declaresOptions(op)) header->push_back(op.clone());
  std::string text;
  llvm::raw_string_ostream stream(text);
  header->print(stream, OpPrintingFlags().assumeVerified().printGenericOpForm(false).enableDebugInfo(false));
  SnapshotPtr snapshot = readMlir(std::move(text));
  return npu::declarationsAt(*snapshot, *snapshot->children(OpId::None).begin());
}

bool isComplete(const npu::Target& target) {
  return target.tiles.value_or(0) > 0 && target.cmxBytes.value_or(0) > 0 && target.dmaPorts.value_or(0) > 0;
}

void declareExecutors(OpBuilder& builder, Location location, std::optional<std::uint32_t> count, StringRef name) {
  if (count)
    ForeignOpBuilder(location, "config.ExecutorResource").text(" " + Twine(*count) + " of @" + name).create(builder);
}

/// Replaces the module's declarations of resources, but keeps its reservations.
void declareResources(ModuleOp module, const npu::Target& target) {
  SmallVector<Operation*> old;
  for (Operation& op : module.getOps())
    if (declaresResources(op)) old.push_back(&op);

  Location location = UnknownLoc::get(module.getContext());
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  ForeignOpBuilder tiles(location, "config.Resources");
  tiles.text(" " + Twine(*target.tiles) + " of @NCE ");
  if (target.megahertz) tiles.text(llvm::formatv("at {0:e6} MHz ", double(*target.megahertz)));
  OpBuilder inTile = OpBuilder::atBlockEnd(&tiles.region().create(builder)->getRegion(0).front());
  for (Operation* op : old)
    if (op->getNumRegions() > 0 && StringRef(foreignText(op)).contains("@NCE"))
      for (ModuleOp reserved : op->getRegion(0).getOps<ModuleOp>()) inTile.clone(*reserved);
  ForeignOpBuilder(location, "config.MemoryResource")
      .text(" " + Twine(*target.cmxBytes) + " bytes of @CMX_NN")
      .create(inTile);
  declareExecutors(inTile, location, target.shavesPerTile, "SHAVE_ACT");
  declareExecutors(inTile, location, target.dpusPerTile, "DPU");
  declareExecutors(builder, location, target.dmaPorts, "DMA_NN");
  for (Operation* op : old) op->erase();
}

void declareArchitecture(ModuleOp module, StringRef architecture) {
  MLIRContext* context = module.getContext();
  module->setAttr("config.arch", OpaqueAttr::get(StringAttr::get(context, "config"),
                                                 ("arch_kind<" + architecture + ">").str(), NoneType::get(context)));
}

struct DeclareTargetPass : LoweringPass<DeclareTargetPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeclareTargetPass)
  static constexpr llvm::StringLiteral name = "NpuDeclareTarget";
  static constexpr llvm::StringLiteral argument = "npu-declare-target";
  static constexpr llvm::StringLiteral description =
      "Write the chip's tiles, CMX and DMA ports into the module, where later passes and the checker read them";

  DeclareTargetPass() = default;
  DeclareTargetPass(const DeclareTargetPass& other) : LoweringPass(other) {}

  Option<std::string> targetName{*this, "target",
                                 llvm::cl::desc("Target name or file, for whatever the module does not declare")};
  Option<std::uint64_t> cmxSize{*this, "cmx-size", llvm::cl::init(0),
                                llvm::cl::desc("Bytes of CMX in each tile; 0 keeps the target's")};
  Option<unsigned> tiles{*this, "tiles", llvm::cl::init(0), llvm::cl::desc("Number of tiles; 0 keeps the target's")};

  LogicalResult lower(ModuleOp module) {
    if (tiles > npu::maxUnits) return emitError(module.getLoc()) << "tiles must be at most " << npu::maxUnits;
    if (cmxSize >= npu::ByteSet::maxAddress) return emitError(module.getLoc(), "cmx-size is too large");
    llvm::Expected<npu::Target> fallback = npu::loadTarget(targetName.empty() ? defaultTarget : StringRef(targetName));
    if (!fallback) return emitError(module.getLoc(), llvm::toString(fallback.takeError()));

    npu::Declarations declared = declarationsOf(module);
    if (cmxSize > 0) declared.target.cmxBytes = cmxSize;
    if (tiles > 0) declared.target.tiles = tiles;
    npu::Target target = declared.resolve(*fallback);
    if (!isComplete(target))
      return emitError(module.getLoc()) << "the module does not give the tiles, CMX and DMA ports of '" << target.name
                                        << "'; name a target file for it with the option target";
    declareResources(module, target);
    if (declared.target.name.empty()) declareArchitecture(module, target.architecture);
    emitRemark(module.getLoc()) << target.name
                                << (declared.target.name.empty() && targetName.empty() ? " (the default)" : "")
                                << ": tiles " << *target.tiles << ", CMX " << *target.cmxBytes
                                << " bytes each, DMA ports " << *target.dmaPorts;
    return success();
  }
};

} // namespace

std::int64_t Chip::freeCmxBytes() const { return cmxBytes - llvm::sum_of(llvm::make_second_range(reservedCmx)); }

FailureOr<Chip> declaredChip(ModuleOp module) {
  npu::Declarations declared = declarationsOf(module);
  npu::Target target = declared.resolve({});
  if (!isComplete(target)) return emitError(module.getLoc(), "no target is declared; run npu-declare-target first");
  Chip chip{.tiles = *target.tiles, .dmaPorts = *target.dmaPorts, .cmxBytes = std::int64_t(*target.cmxBytes)};
  for (const npu::ReservedRange& reserved : declared.reservedCmx)
    chip.reservedCmx.emplace_back(reserved.span.begin, reserved.span.end - reserved.span.begin);
  return chip;
}

std::unique_ptr<Pass> createDeclareTargetPass() { return std::make_unique<DeclareTargetPass>(); }

} // namespace irscope::lowering
