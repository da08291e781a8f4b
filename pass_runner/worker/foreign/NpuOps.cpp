#include "pass_runner/worker/foreign/NpuOps.h"

#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/foreign/Spelling.h"

#include <mlir/Dialect/Utils/IndexingUtils.h>

namespace irscope::vpu {
namespace {

constexpr std::array<llvm::StringLiteral, maxDpuInputs> dpuInputClauses{
    "input",           "weights", "weight_table", "weight_table_scale", "weight_table_bias", "weight_zero_points",
    "spr_lookup_table"};

mlir::OpBuilder insideOf(mlir::Operation* op) { return mlir::OpBuilder::atBlockEnd(&op->getRegion(0).front()); }

mlir::Operation* createTask(mlir::OpBuilder& builder, mlir::Location location) {
  return ForeignOpBuilder(location, "VPURT.Task").text(" ").region().create(builder);
}

/// Writes ` inputs(%a as %arg0: T, ...)`.
void bindToArguments(ForeignOpBuilder& op, llvm::StringRef keyword, mlir::ValueRange values) {
  op.text(" " + keyword + "(");
  llvm::interleave(
      values,
      [&](mlir::Value value) {
        op.operand(value).text(" as ").regionArgument(value.getType()).text(": ").type(value.getType());
      },
      [&] { op.text(", "); });
  op.text(")");
}

void createKernelRun(mlir::Operation* kernel, llvm::ArrayRef<std::int64_t> scalars) {
  const mlir::ValueRange arguments = kernel->getRegion(0).getArguments();
  ForeignOpBuilder run(kernel->getLoc(), "VPUIP.SW.Kernel.run");
  const auto comma = [&] { run.text(", "); };
  if (!scalars.empty()) run.text(" {attrs = ").attribute(mlir::Builder(kernel).getI64ArrayAttr(scalars)).text("}");
  if (!arguments.empty()) {
    run.text("(");
    llvm::interleave(arguments, [&](mlir::Value argument) { run.operand(argument); }, comma);
    run.text(") : ");
    llvm::interleave(arguments, [&](mlir::Value argument) { run.type(argument.getType()); }, comma);
  }
  mlir::OpBuilder inside = insideOf(kernel);
  run.create(inside);
}

} // namespace

mlir::Attribute ddrSpace(mlir::MLIRContext* context) { return mlir::FlatSymbolRefAttr::get(context, "DDR"); }

mlir::Attribute cmxSpace(mlir::MLIRContext* context, std::int64_t tile) {
  mlir::Builder builder(context);
  return builder.getArrayAttr({mlir::FlatSymbolRefAttr::get(context, "CMX_NN"), builder.getI64IntegerAttr(tile)});
}

mlir::MemRefType bufferType(llvm::ArrayRef<std::int64_t> shape, mlir::Type element,
                            llvm::ArrayRef<std::int64_t> strides, mlir::Attribute space) {
  mlir::Builder builder(element.getContext());
  mlir::MemRefLayoutAttrInterface layout;
  if (!strides.empty() && !llvm::equal(strides, mlir::computeStrides(shape))) {
    loadForeignDialect(*builder.getContext(), "VPUIP");
    const auto order = mlir::AffineMapAttr::get(builder.getMultiDimIdentityMap(shape.size()));
    layout = llvm::cast<mlir::MemRefLayoutAttrInterface>(builder.getDictionaryAttr(
        {builder.getNamedAttr("order", order), builder.getNamedAttr("strides", builder.getI64ArrayAttr(strides))}));
  }
  return mlir::MemRefType::get(shape, element, layout, space);
}

mlir::Value declareBuffer(mlir::OpBuilder& builder, mlir::Location location, Placement placement, mlir::Type type) {
  ForeignOpBuilder op(location, "VPURT.DeclareBuffer");
  op.text(" <" + placement.section + ">");
  if (placement.index) op.text(" [" + llvm::Twine(*placement.index) + "]");
  return op.text(" <" + llvm::Twine(placement.byteOffset) + "> -> ").result(type).create(builder)->getResult(0);
}

std::optional<Placement> placementOf(mlir::Value buffer) {
  mlir::Operation* op = buffer.getDefiningOp();
  if (!op || op->getName().getStringRef() != "VPURT.DeclareBuffer") return std::nullopt;
  const std::optional<Spelling> spelling = Spelling::of(op);
  if (!spelling) return std::nullopt;
  Lexer lexer(spelling->format);
  if (!lexer.accept("<")) return std::nullopt;
  Placement placement{lexer.skipGroup()};
  if (lexer.accept("[") && !(placement.index = parseInteger(lexer.skipGroup()))) return std::nullopt;
  const std::optional<std::int64_t> offset = lexer.accept("<") ? parseInteger(lexer.skipGroup()) : std::nullopt;
  if (!offset) return std::nullopt;
  placement.byteOffset = *offset;
  return placement;
}

mlir::Value declareConstant(mlir::OpBuilder& builder, mlir::Location location, mlir::Type type,
                            mlir::ElementsAttr content) {
  ForeignOpBuilder op(location, "const.Declare");
  return op.resultName("cst").text(" ").result(type).text(" = ").attribute(content).create(builder)->getResult(0);
}

mlir::Value declareBarrier(mlir::OpBuilder& builder, mlir::Location location, std::optional<std::int64_t> id,
                           llvm::StringRef attributes) {
  ForeignOpBuilder op(location, id ? "VPURT.ConfigureBarrier" : "VPURT.DeclareVirtualBarrier");
  if (id) op.text("<" + llvm::Twine(*id) + ">");
  if (!attributes.empty()) op.text(" " + attributes);
  const auto type = mlir::OpaqueType::get(builder.getStringAttr("VPURT"), "Barrier");
  return op.text(" -> ").result(type).create(builder)->getResult(0);
}

mlir::LogicalResult setTaskBarriers(mlir::Operation* task, mlir::ValueRange waits, mlir::ValueRange updates) {
  if (mlir::failed(setForeignClause(task, "waits", waits, {"profiling_data"}))) return mlir::failure();
  return setForeignClause(task, "updates", updates, {"profiling_data", "waits"});
}

mlir::Operation* createDmaTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t port, mlir::Value from,
                               mlir::Value to) {
  mlir::Operation* task = createTask(builder, location);
  mlir::OpBuilder inside = insideOf(task);
  ForeignOpBuilder dma(location, "VPUIP.NNDMA");
  dma.text(" <{port = " + llvm::Twine(port) + " : i64}>").clause("inputs", from).clause("outputs", to);
  dma.text(" -> ").result(to.getType()).create(inside);
  return task;
}

mlir::Operation* createShaveTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t tile,
                                 mlir::SymbolRefAttr kernel, mlir::ValueRange inputs, mlir::ValueRange outputs,
                                 llvm::ArrayRef<std::int64_t> scalars) {
  mlir::Operation* task = createTask(builder, location);
  ForeignOpBuilder op(location, "VPUIP.SW.Kernel");
  op.resultName("results").text(" {resultSegmentSizes = array<i32: " + llvm::Twine(outputs.size()) + ", 0, 0>} ");
  op.attribute(kernel);
  bindToArguments(op, "inputs", inputs);
  bindToArguments(op, "outputs", outputs);
  op.text(" on tile " + llvm::Twine(tile));
  if (!outputs.empty()) op.text(outputs.size() > 1 ? " -> (" : " -> ");
  llvm::interleave(outputs, [&](mlir::Value output) { op.result(output.getType()); }, [&] { op.text(", "); });
  mlir::OpBuilder inside = insideOf(task);
  createKernelRun(op.text(outputs.size() > 1 ? ") " : " ").region().create(inside), scalars);
  return task;
}

mlir::Operation* createDpuTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t tile,
                               mlir::SymbolRefAttr kernel, mlir::ValueRange inputs, mlir::Value output) {
  mlir::Operation* task = createTask(builder, location);
  ForeignOpBuilder op(location, "VPUIP.NCEClusterTask");
  op.text(" {kernel = ").attribute(kernel).text("} <{task_type = #VPUIP.nce_task_type<CONV>}>");
  for (const auto [keyword, input] : llvm::zip(dpuInputClauses, inputs)) op.clause(keyword, input);
  op.clause("outputs", output).text(" -> ").result(output.getType()).text(" variants : ").region();
  mlir::OpBuilder inside = insideOf(task);
  mlir::OpBuilder variants = insideOf(op.create(inside));
  ForeignOpBuilder(location, "DPUTask").text(" {cluster_id = " + llvm::Twine(tile) + " : i64}").create(variants);
  return task;
}

std::optional<KernelCall> kernelCallOf(mlir::Operation* work) {
  const std::optional<Spelling> spelling = Spelling::of(work);
  if (!spelling) return std::nullopt;
  const auto* symbol = llvm::find_if(spelling->slots, llvm::IsaPred<mlir::SymbolRefAttr>);
  if (symbol == spelling->slots.end()) return std::nullopt;
  KernelCall call{llvm::cast<mlir::SymbolRefAttr>(*symbol)};
  work->walk([&](mlir::Operation* op) {
    if (op->getName().getStringRef() == "VPUIP.SW.Kernel.run")
      llvm::append_range(call.scalars,
                         integersOf(foreignAttributes(op).get("attrs")).value_or(llvm::SmallVector<std::int64_t>()));
  });
  return call;
}

} // namespace irscope::vpu
