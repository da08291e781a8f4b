#include "ir_model/reader/Reader.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/foreign/NpuOps.h"
#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

namespace irscope::test {
namespace {

bool contains(llvm::StringRef text, llvm::StringRef part) { return text.contains(part); }

mlir::Operation* findOp(const LoadedModule& module, llvm::StringRef name) {
  mlir::Operation* found = nullptr;
  (*module).walk([&](mlir::Operation* op) {
    if (!found && op->getName().getStringRef() == name) found = op;
  });
  REQUIRE(found);
  return found;
}

/// The text of each op with a dialect's name that starts so, less its regions and location.
std::vector<std::string> opsOf(const std::string& text, llvm::StringRef prefix) {
  const SnapshotPtr snapshot = readMlir(text);
  std::vector<std::string> ops;
  for (const OpId op : snapshot->ops())
    if (snapshot->name(op).starts_with(prefix))
      ops.push_back(
          llvm::StringRef(llvm::join(llvm::to_vector_of<llvm::StringRef>(snapshot->ownText(op)), "{}")).rtrim().str());
  return ops;
}

const std::string schedule = R"(!qElemType = !quant.uniform<u8:f16, 5.000000e-01>
#NHWC = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
module @net {
  net.NetworkInfo entryPoint : @main inputsInfo : {
    DataInfo "a$b" : tensor<4xf16>
  }
  func.func private @main(%arg0: memref<1x2x3x4x!qElemType, {order = #NHWC}, @DDR>, %arg1: memref<4xf16, [@CMX_NN, 0]>) {
    %0 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
    %1 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
    %cst = const.Declare memref<4xf16> = dense<1.0> : tensor<4xf32>, [#const.CastElemType<f16>]
    %2 = VPURT.DeclareBuffer <CMX_NN> <0> -> !VPUIP.DistributedBuffer<1x2x3x4xf16, #NHWC, @CMX_NN, {mode = "DUPLICATED"}>
    VPURT.Task updates(%0 : !VPURT.Barrier) enqueueTarget(%1 : !VPURT.Barrier) {
      %results:2, %profile = VPUIP.SW.Kernel @k inputs(%cst as %arg2: memref<4xf16>) on tile 0 -> (i1, i2, i3){
        VPUIP.SW.Kernel.run {attrs = [1, 2]}(%arg2, %arg1) : memref<4xf16>, memref<4xf16, [@CMX_NN, 0]>
      }
    }
    return
  }
}
)";

} // namespace

TEST_CASE("Foreign ops print back as written", "[foreign]") {
  LoadedModule module(schedule);
  INFO(module.messages());
  CHECK(module.text() == schedule);
  CHECK(LoadedModule(module.text(true)).text() == schedule);

  REQUIRE(module.run("canonicalize,cse,symbol-dce"));
  CHECK(module.text() == schedule);

  std::string generic;
  llvm::raw_string_ostream out(generic);
  (*module).print(out, mlir::OpPrintingFlags().printGenericOpForm());
  CHECK(LoadedModule(generic).text() == schedule);
}

TEST_CASE("Foreign ops have their true operands, results and locations", "[foreign]") {
  const LoadedModule module(schedule);
  mlir::Operation* run = findOp(module, "VPUIP.SW.Kernel.run");
  mlir::Operation* kernel = run->getParentOp();
  CHECK((run->getOperand(0) == kernel->getRegion(0).getArgument(0)));
  CHECK((run->getOperand(1) == findOp(module, "func.func")->getRegion(0).getArgument(1)));
  CHECK((kernel->getOperand(0) == findOp(module, "const.Declare")->getResult(0)));
  CHECK(kernel->getResult(2).getType().isInteger(3));
  CHECK(llvm::cast<mlir::FileLineColLoc>(run->getLoc()).getLine() == 14);
  CHECK(integersOf(foreignAttributes(run).get("attrs")).value().back() == 2);
}

TEST_CASE("A task's barriers change without disturbing its other clauses", "[foreign]") {
  const LoadedModule module(schedule);
  mlir::Operation* task = findOp(module, "VPURT.Task");
  const llvm::SmallVector<mlir::Value> barriers(task->getOperands());
  REQUIRE(mlir::succeeded(vpu::setTaskBarriers(task, barriers, {})));
  CHECK(contains(module.text(),
                 "Task waits(%0, %1 : !VPURT.Barrier, !VPURT.Barrier) enqueueTarget(%1 : !VPURT.Barrier) {"));
  REQUIRE(mlir::succeeded(vpu::setTaskBarriers(task, {}, barriers[0])));
  CHECK(module.text() == schedule);
}

TEST_CASE("Upstream ops among foreign ones are optimised", "[foreign]") {
  LoadedModule module(R"(
    tt.func @f(%p: !tt.ptr<i32> loc("p")) {
      %zero = arith.constant 0 : i32
      %x = tt.load %p : !tt.ptr<i32>  // The result's type is not the one shown.
      %sum = arith.addi %x, %zero : i32
      %less = arith.cmpi slt, %sum, %zero : i32
      tt.branch %less, ^exit
    ^exit:
      tt.store %p, %sum {data = dense_resource<blob> : tensor<1xi32>} : !tt.ptr<i32>
    }
    {-# dialect_resources: {builtin: {blob: "0x0400000001000000"}} #-})");
  INFO(module.messages());
  REQUIRE(module.run("canonicalize"));
  const std::string text = module.text(true);
  INFO(text);
  CHECK(contains(text, "tt.func @f(%arg0: !tt.ptr<i32> loc(#loc"));
  CHECK(contains(LoadedModule(text).text(true), "= loc(\"p\")"));
  CHECK(contains(text, "tt.branch %0, ^bb1"));
  CHECK(contains(text, "tt.store %arg0, %x {data = dense_resource<blob> : tensor<1xi32>}"));
  CHECK(contains(text, "blob: \"0x0400000001000000\""));
}

TEST_CASE("Awkward foreign syntax prints back as written", "[foreign]") {
  const std::string text = GENERATE(as<std::string>(), R"(module {
  %x = a.value : i32
  %0 = a.while(%arg0 = %x) : i32 cond {
    a.return %arg0 : i32
  } do {
    a.return %arg0 : i32
  }
}
)",
                                    R"(module {
  func.func private @f(memref<2x!a.string>)
}
)",
                                    R"(module {
  a.func @tied(%x: i32) -> %x
}
)",
                                    R"(!q = !quant.uniform<f8E4M3FN:f16, -1.0>
module {
  func.func private @f(memref<2x!q, #a.layout<1>, #a.space<2>>)
}
)");
  const LoadedModule module(text);
  INFO(module.messages());
  CHECK(module.text() == text);
}

TEST_CASE("A foreign type is the same however it is laid out", "[foreign]") {
  const LoadedModule module(R"(
    #one = 1 : i64
    func.func @f(%x: !a.T<
        #one,{ mode=2 }  // Comment.
      >) -> !a.T<1 : i64, {mode = 2}> {
      return %x : !a.T<#one, {mode = 2}>
    })");
  INFO(module.messages());
  CHECK(module);
}

TEST_CASE("Errors in IR with foreign ops name the user's line", "[foreign]") {
  CHECK(contains(LoadedModule("%0 = IE.A()\n {a = 1}\n : i32\nIE.B(%1) : i32").messages(), ":4:6"));
  CHECK(contains(LoadedModule("%0 = IE.A()\n {a = 1}\n : i32\narith.frob %0 : i32").messages(), ":4:1"));
  CHECK(contains(LoadedModule("func.func @f() {\n  retrun\n}").messages(), "custom op 'retrun' is unknown"));
}

TEST_CASE("A dictionary stays a memory space in IR that MLIR parses", "[foreign]") {
  const LoadedModule module("%0 = memref.alloc() : memref<4xf32, {bank = 1}>");
  CHECK(llvm::cast<mlir::MemRefType>(findOp(module, "memref.alloc")->getResult(0).getType()).getMemorySpace());
}

TEST_CASE("Intel's schedules and networks survive loading", "[foreign][shared]") {
  for (const auto& file : filesBelow(sharedFile("corpus/npu/schedules"))) {
    const std::string written = readFile(file);
    LoadedModule module(written);
    INFO(file << module.messages());
    REQUIRE(module.run("canonicalize,cse"));
    const std::string printed = module.text(true);
    CHECK(opsOf(printed, "VPU") == opsOf(written, "VPU"));
    CHECK(opsOf(printed, "config") == opsOf(written, "config"));
    CHECK(LoadedModule(printed).text() == module.text());
  }
}

} // namespace irscope::test
