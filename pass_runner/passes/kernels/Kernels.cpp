#include "pass_runner/passes/kernels/Kernels.h"

#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

/// The kinds of argument, in the order in which a kernel takes them.
enum class Role : std::uint8_t { Input, InputInDdr, Output, OutputInDdr, Counter };

/// A kernel under construction, with the values that its call will pass.
class KernelDraft {
public:
  explicit KernelDraft(Location location) : m_location(location), m_builder(location.getContext()) {
    m_builder.setInsertionPointToEnd(&m_body);
  }

  OpBuilder& builder() { return m_builder; }

  Value addArgument(Value passed, Role role) {
    Value inside = m_body.addArgument(passed.getType(), m_location);
    m_arguments.push_back({role, passed, inside});
    return inside;
  }

  /// What stands for `value` in the kernel. Scalars are computed there again, since tasks exchange only buffers.
  Value bringIn(Value value) {
    if (Value known = m_inside.lookupOrNull(value)) return known;
    Operation* definition = value.getDefiningOp();
    bool isTensor = isa<TensorType>(value.getType());
    if (definition && (!isTensor || isa<tensor::EmptyOp>(definition)))
      copy(definition);
    else
      m_inside.map(value, addArgument(value, isTensor ? Role::InputInDdr : Role::Counter));
    return m_inside.lookup(value);
  }

  /// Copies an op into the kernel. Null entries of `operands` are brought in like the values that its regions use.
  Operation* copy(Operation* op, SmallVector<Value> operands = {}) {
    operands.resize(op->getNumOperands());
    for (auto [operand, original] : llvm::zip(operands, op->getOperands()))
      if (!operand) operand = bringIn(original);
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand* use) { bringIn(use->get()); });
    Operation* clone = m_builder.clone(*op, m_inside);
    clone->setOperands(operands);
    return clone;
  }

  bool takesOnlyTiles() const {
    return llvm::all_of(m_arguments,
                        [](const Argument& it) { return it.role == Role::Input || it.role == Role::Output; });
  }

  /// The function is in no module yet.
  func::FuncOp finish(ValueRange results, StringRef engine) {
    func::ReturnOp::create(m_builder, m_location, results);
    llvm::stable_sort(m_arguments, [](const Argument& left, const Argument& right) { return left.role < right.role; });
    auto kernel = func::FuncOp::create(m_location, "", m_builder.getFunctionType(ValueRange(passed()), results));
    kernel.setPrivate();
    kernel->setAttr(engineAttribute, m_builder.getStringAttr(engine));
    Block* entry = kernel.addEntryBlock();
    entry->getOperations().splice(entry->end(), m_body.getOperations());
    for (auto [index, argument] : llvm::enumerate(m_arguments)) {
      argument.inside.replaceAllUsesWith(entry->getArgument(index));
      if (argument.role == Role::Output || argument.role == Role::OutputInDdr)
        kernel.setArgAttr(index, outputAttribute, m_builder.getUnitAttr());
      if (argument.role == Role::InputInDdr || argument.role == Role::OutputInDdr)
        kernel.setArgAttr(index, inDdrAttribute, m_builder.getUnitAttr());
    }
    return kernel;
  }

  SmallVector<Value> passed() const {
    return llvm::map_to_vector(m_arguments, [](const Argument& argument) { return argument.passed; });
  }

private:
  struct Argument {
    Role role;
    Value passed;
    Value inside;
  };

  Location m_location;
  Block m_body;
  OpBuilder m_builder;
  IRMapping m_inside;
  SmallVector<Argument> m_arguments;
};

void replaceWithCall(Operation* op, func::FuncOp kernel, ValueRange arguments) {
  OpBuilder builder(op);
  op->replaceAllUsesWith(func::CallOp::create(builder, op->getLoc(), kernel, arguments));
  op->erase();
}

StringRef stemFor(linalg::LinalgOp op) {
  if (!isa<linalg::GenericOp>(op)) return op->getName().stripDialect();
  if (isContraction(op)) return "contraction";
  return op.getNumReductionLoops() > 0 ? "reduction" : "elementwise";
}

llvm::hash_code hashOf(func::FuncOp kernel) {
  llvm::hash_code hash = hash_value(kernel.getFunctionType());
  kernel.getBody().walk([&](Operation* op) {
    hash = llvm::hash_combine(hash, OperationEquivalence::computeHash(op, OperationEquivalence::ignoreHashValue,
                                                                      OperationEquivalence::ignoreHashValue,
                                                                      OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

struct OutlinePass : LoweringPass<OutlinePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OutlinePass)
  static constexpr llvm::StringLiteral name = "NpuOutlineKernels";
  static constexpr llvm::StringLiteral argument = "npu-outline-kernels";
  static constexpr llvm::StringLiteral description =
      "Move the work on each tile into a DPU or SHAVE kernel function, one for all equal tiles";

  LogicalResult lower(ModuleOp module) {
    KernelLibrary kernels(module);
    for (func::FuncOp network : networksIn(module)) {
      if (!network->hasAttr(tiledAttribute)) return refuse(network) << "it is not tiled; run npu-tile first";
      SmallVector<linalg::LinalgOp> ops;
      network.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
      // Backwards, so that a fill is dead by its turn if its user has taken it in.
      for (linalg::LinalgOp op : llvm::reverse(ops))
        if (!op->use_empty()) kernels.outlineTile(op);
      eraseDeadOps(network);
    }
    return success();
  }
};

} // namespace

bool runsOnDpu(func::FuncOp kernel) {
  auto engine = kernel->getAttrOfType<StringAttr>(engineAttribute);
  return engine && engine == "DPU";
}

KernelLibrary::KernelLibrary(ModuleOp module) : m_symbols(module) {}

void KernelLibrary::outlineTile(linalg::LinalgOp op) {
  KernelDraft draft(op.getLoc());
  SmallVector<Value> operands(op->getNumOperands());
  for (OpOperand* input : op.getDpsInputOperands())
    if (isa<TensorType>(input->get().getType()) && readsContents(op, *input))
      operands[input->getOperandNumber()] = draft.addArgument(input->get(), Role::Input);
  for (OpOperand& output : op.getDpsInitsMutable()) {
    auto fill = output.get().getDefiningOp<linalg::FillOp>();
    bool takesFill = fill && fill->hasOneUse() && fill->getBlock() == op->getBlock();
    Value inside = draft.addArgument(takesFill ? fill.output() : output.get(), Role::Output);
    operands[output.getOperandNumber()] = takesFill ? draft.copy(fill, {Value(), inside})->getResult(0) : inside;
  }
  Operation* copy = draft.copy(op, operands);
  bool suitsDpu = isContraction(op) && draft.takesOnlyTiles() &&
                  llvm::all_of(op.getDpsInputOperands(), [&](OpOperand* input) { return readsContents(op, *input); });
  func::FuncOp kernel = intern(draft.finish(copy->getResults(), suitsDpu ? "DPU" : "SHAVE"), stemFor(op));
  replaceWithCall(op, kernel, draft.passed());
}

LogicalResult KernelLibrary::outlineWhole(Operation* op) {
  if (!llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return refuse(op) << "it has results of which only some are tensors";
  KernelDraft draft(op->getLoc());
  OpBuilder caller(op);
  SmallVector<Value> results;
  for (Value result : draft.copy(op)->getResults()) {
    Value empty = tensor::EmptyOp::create(caller, op->getLoc(), result.getType(), ValueRange());
    Value output = draft.addArgument(empty, Role::OutputInDdr);
    results.push_back(
        bufferization::MaterializeInDestinationOp::create(draft.builder(), op->getLoc(), result, output).getResult());
  }
  std::string stem = op->getName().getStringRef().str();
  std::ranges::replace(stem, '.', '_');
  func::FuncOp kernel = intern(draft.finish(results, "SHAVE"), stem);
  replaceWithCall(op, kernel, draft.passed());
  return success();
}

func::FuncOp KernelLibrary::intern(func::FuncOp kernel, StringRef stem) {
  SmallVector<func::FuncOp, 1>& similar = m_kernelsByHash[hashOf(kernel)];
  for (func::FuncOp known : similar) {
    if (known.getFunctionType() != kernel.getFunctionType() || known.getArgAttrsAttr() != kernel.getArgAttrsAttr() ||
        !OperationEquivalence::isRegionEquivalentTo(&known.getBody(), &kernel.getBody(),
                                                    OperationEquivalence::IgnoreLocations))
      continue;
    kernel.erase();
    return known;
  }
  kernel.setName((stem + "_" + Twine(m_nextNumber++)).str());
  m_symbols.insert(kernel);
  similar.push_back(kernel);
  return kernel;
}

std::unique_ptr<Pass> createOutlinePass() { return std::make_unique<OutlinePass>(); }

} // namespace irscope::lowering
