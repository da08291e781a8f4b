#include "pass_runner/worker/verify/Verifier.h"

#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

namespace irscope::test {
namespace {

using Kind = Verdict::Kind;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

void expect(Verifier& verifier, const LoadedModule& module, Kind kind, std::string_view saying = "") {
  INFO(module.messages());
  REQUIRE(module);
  const Verdict verdict = verifier.check(*module);
  INFO(verdict.message);
  CHECK(verdict.kind == kind);
  CHECK(verdict.message.find(saying) != std::string::npos);
}

const std::string layer = R"(
  func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %scale: f32) -> (tensor<4x4xf32>, f32) {
    %zero = arith.constant 0.0 : f32
    %empty = tensor.empty() : tensor<4x4xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
    %product = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
    %relu = linalg.max ins(%product, %zeros : tensor<4x4xf32>, tensor<4x4xf32>) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
    %tanh = math.tanh %scale : f32
    return %relu, %tanh : tensor<4x4xf32>, f32
  })";

const std::string network = R"(
  func.func @main(%x: tensor<16xf32>) -> tensor<16xf32> {
    %y = arith.mulf %x, %x : tensor<16xf32>
    return %y : tensor<16xf32>
  })";

/// Squares each half of the input in a pair of buffers of its own.
const std::string schedule = R"(
  !half = memref<8xf32, @DDR>
  !cmx = memref<8xf32, [@CMX_NN, 0]>
  module attributes {config.arch = #config.arch_kind<NPU37XX>} {
    module @VPU.SW {
      func.func @square(%x: !cmx, %y: !cmx) {
        linalg.mul ins(%x, %x : !cmx, !cmx) outs(%y : !cmx)
        return
      }
    }
    func.func @main(%x: memref<16xf32, @DDR>, %y: memref<16xf32, @DDR>) {
      %in0 = VPURT.DeclareBuffer <NetworkInput> [0] <0> -> !half
      %in1 = VPURT.DeclareBuffer <NetworkInput> [0] <32> -> !half
      %out0 = VPURT.DeclareBuffer <NetworkOutput> [0] <0> -> !half
      %out1 = VPURT.DeclareBuffer <NetworkOutput> [0] <32> -> !half
      %a0 = VPURT.DeclareBuffer <CMX_NN> [0] <0> -> !cmx
      %a1 = VPURT.DeclareBuffer <CMX_NN> [0] <64> -> !cmx
      %b0 = VPURT.DeclareBuffer <CMX_NN> [0] <128> -> !cmx
      %b1 = VPURT.DeclareBuffer <CMX_NN> [0] <192> -> !cmx
      %loaded = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
      %done = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
      VPURT.Task {
        %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%in0 : !half) outputs(%a0 : !cmx) -> !cmx
      }
      VPURT.Task updates(%loaded : !VPURT.Barrier) {
        %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%in1 : !half) outputs(%a1 : !cmx) -> !cmx
      }
      VPURT.Task waits(%loaded : !VPURT.Barrier) updates(%done : !VPURT.Barrier) {
        %0 = VPUIP.SW.Kernel @VPU.SW::@square inputs(%a0 as %i: !cmx) outputs(%b0 as %o: !cmx) on tile 0 -> !cmx {
          VPUIP.SW.Kernel.run(%i, %o) : !cmx, !cmx
        }
      }
      VPURT.Task waits(%loaded : !VPURT.Barrier) updates(%done : !VPURT.Barrier) {
        %0 = VPUIP.SW.Kernel @VPU.SW::@square inputs(%a1 as %i: !cmx) outputs(%b1 as %o: !cmx) on tile 0 -> !cmx {
          VPUIP.SW.Kernel.run(%i, %o) : !cmx, !cmx
        }
      }
      VPURT.Task waits(%done : !VPURT.Barrier) {
        %0 = VPUIP.NNDMA <{port = 1 : i64}> inputs(%b0 : !cmx) outputs(%out0 : !half) -> !half
      }
      VPURT.Task {
        %0 = VPUIP.NNDMA <{port = 1 : i64}> inputs(%b1 : !cmx) outputs(%out1 : !half) -> !half
      }
      return
    }
  })";

} // namespace

TEST_CASE("A correct pipeline is verified down to the LLVM dialect", "[verify]") {
  LoadedModule module(layer);
  Verifier verifier(*module);
  for (const char* passes : {"cse", "linalg-generalize-named-ops", "one-shot-bufferize{bufferize-function-boundaries}",
                             "buffer-results-to-out-params{modify-public-functions},convert-linalg-to-affine-loops",
                             "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm"}) {
    INFO(passes);
    REQUIRE(module.run(passes));
    expect(verifier, module, Kind::Same);
  }
}

TEST_CASE("A step that changes the result fails", "[verify]") {
  Verifier verifier(*LoadedModule(layer));
  expect(verifier, LoadedModule(replaced(layer, "return %relu", "return %product")), Kind::Failed, "result 0 of @main");
  expect(verifier, LoadedModule(replaced(layer, "math.tanh", "math.sin")), Kind::Failed, "result 1 of @main");
  expect(verifier, LoadedModule(replaced(layer, "outs(%zeros", "outs(%empty")), Kind::Failed, "nan instead of");
  expect(verifier, LoadedModule(layer), Kind::Same);
}

TEST_CASE("A trap is a failure, and what cannot run is unverified", "[verify]") {
  Verifier verifier(*LoadedModule(layer));
  const std::string trap = "%no = arith.constant false\n cf.assert %no, \"no\"\n return";
  expect(verifier, LoadedModule(replaced(layer, "return", trap)), Kind::Failed, "@main trapped");
  expect(verifier, LoadedModule(replaced(layer, "math.tanh", "other.tanh")), Kind::Unverified, "'other.tanh'");
  expect(verifier, LoadedModule(replaced(layer, "@main", "@renamed")), Kind::Unverified, "@main is gone");
  const std::string call = replaced(layer, "math.tanh %scale : f32", "call @outside(%scale) : (f32) -> f32");
  expect(verifier, LoadedModule(call + "func.func private @outside(f32) -> f32"), Kind::Unverified, "@outside");
}

TEST_CASE("What a function writes to its arguments is compared", "[verify]") {
  const std::string text = R"(
    func.func @f(%data: memref<?xi32>, %at: index, %value: i32) {
      memref.store %value, %data[%at] : memref<?xi32>
      %big = arith.constant 1000 : i32
      %first = arith.constant 0 : index
      memref.store %big, %data[%first] : memref<?xi32>
      return
    })";
  Verifier verifier(*LoadedModule(text));
  expect(verifier, LoadedModule(replaced(text, "1000", "1001")), Kind::Failed, "argument 0 of @f");
}

TEST_CASE("What a function prints is compared", "[verify]") {
  const std::string text = R"(
    func.func private @printMemrefF32(tensor<*xf32>)
    func.func @main() {
      %vector = arith.constant dense<[1, 2]> : vector<2xi32>
      vector.print %vector : vector<2xi32>
      %tensor = arith.constant dense<[3.0, 4.0]> : tensor<2xf32>
      %unranked = tensor.cast %tensor : tensor<2xf32> to tensor<*xf32>
      call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
      return
    })";
  Verifier verifier(*LoadedModule(text));
  expect(verifier, LoadedModule(replaced(text, "4.0", "5.0")), Kind::Failed, "element 3 is 5 instead of 4");
}

TEST_CASE("A reference that reads out of bounds blames no pass", "[verify]") {
  const std::string text = R"(
    func.func @main(%data: tensor<2xf32>, %at: index) -> f32 {
      %far = arith.addi %at, %at : index
      %value = tensor.extract %data[%far] : tensor<2xf32>
      return %value : f32
    })";
  Verifier verifier(*LoadedModule(text));
  expect(verifier, LoadedModule(text), Kind::Unverified, "on the seeded inputs, @main trapped");
}

TEST_CASE("A verdict says when the outputs prove little", "[verify]") {
  const std::string zeros = replaced(network, "mulf", "subf");
  Verifier verifier(*LoadedModule(zeros));
  expect(verifier, LoadedModule(replaced(zeros, "arith.subf %x, %x", "arith.constant dense<0.0>")), Kind::Same,
         "only zeros");
}

TEST_CASE("Inputs are chosen so that the results are numbers", "[verify]") {
  const std::string root = replaced(network, "arith.mulf %x, %x", "math.sqrt %x");
  Verifier verifier(*LoadedModule(root));
  expect(verifier, LoadedModule(network), Kind::Failed, "in 16 of 16 elements");

  const std::string nothing = replaced(network, "arith.mulf %x, %x", "arith.constant dense<0x7FC00000>");
  Verifier useless(*LoadedModule(nothing));
  expect(useless, LoadedModule(nothing), Kind::Unverified, "only NaN");
}

TEST_CASE("A schedule is simulated at its addresses, in the orders that it allows", "[verify]") {
  Verifier verifier(*LoadedModule(network));
  expect(verifier, LoadedModule(schedule), Kind::Same, "3 orders");
  expect(verifier, LoadedModule(replaced(schedule, "waits(%done : !VPURT.Barrier)", "")), Kind::Failed, "runs before");
  expect(verifier, LoadedModule(replaced(schedule, "waits(%loaded : !VPURT.Barrier)", "")), Kind::Failed,
         "runs before");
  expect(verifier, LoadedModule(replaced(schedule, "[0] <64>", "[0] <16>")), Kind::Failed, "differs");
  expect(verifier, LoadedModule(replaced(schedule, "Task {", "Task waits(%done : !VPURT.Barrier) {")), Kind::Failed,
         "deadlocks");
}

TEST_CASE("A compiled schedule fails without its first wait", "[verify]") {
  LoadedModule module(readFile(projectFile("resources/samples/conv-block.mlir")));
  Verifier verifier(*module);
  REQUIRE(module.run("npu-prepare,npu-fuse,npu-declare-target,npu-tile,npu-outline-kernels,npu-vectorize,npu-bufferize,"
                     "npu-form-tasks,npu-allocate,npu-insert-barriers,npu-assign-barriers"));
  expect(verifier, module, Kind::Same);
  std::string text = module.text();
  const std::size_t wait = text.find(" waits(");
  expect(verifier, LoadedModule(text.erase(wait, text.find(')', wait) + 1 - wait)), Kind::Failed);
}

} // namespace irscope::test
