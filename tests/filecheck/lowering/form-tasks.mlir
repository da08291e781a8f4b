// RUN: irscope-opt %s -npu-declare-target=tiles=1 -npu-tile=tile-sizes=8,8,8 -npu-outline-kernels -npu-bufferize -npu-form-tasks -npu-allocate | FileCheck %s
// RUN: irscope-opt %s -npu-declare-target=tiles=1 -npu-tile='tile-sizes=8,8,8 double-buffer=false' -npu-outline-kernels -npu-bufferize -npu-form-tasks -npu-allocate | FileCheck %s --check-prefix=SINGLE
// RUN: irscope-opt %s -npu-declare-target -npu-tile=tile-sizes=8,8,8 -npu-outline-kernels -npu-bufferize -npu-form-tasks -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s --check-prefix=TWO

// The weights are loaded once. The second tile of rows is loaded, elsewhere, before the first is computed.
// CHECK: const.Declare memref<8x8xf32> = dense<2.0
// CHECK: %[[WEIGHTS:.*]] = VPURT.DeclareBuffer <Constant> [0] <0>
// CHECK: NNDMA {{.*}} outputs(%[[FIRST:[0-9]+]] :
// CHECK: NNDMA {{.*}} inputs(%[[WEIGHTS]] : {{.*}} outputs(%[[HELD:[0-9]+]] :
// CHECK: NNDMA {{.*}} outputs(%[[SECOND:[0-9]+]] :
// CHECK-NOT: NNDMA
// CHECK: NCEClusterTask {kernel = @VPU.SW::@matmul_0} {{.*}} input(%[[FIRST]] : {{.*}} weights(%[[HELD]] :
// CHECK-NOT: NNDMA
// CHECK: NCEClusterTask {{.*}} input(%[[SECOND]] : {{.*}} weights(%[[HELD]] :
// CHECK-COUNT-2: NNDMA
// CHECK-NOT: VPURT.Task

// Without double buffering both tiles use one address, in turn.
// SINGLE: <NetworkInput> [0] <0>
// SINGLE-NEXT: <CMX_NN> [0] <[[ROWS:[0-9]+]]>
// SINGLE: <NetworkInput> [0] <256>
// SINGLE-NEXT: <CMX_NN> [0] <[[ROWS]]>
// SINGLE: NCEClusterTask
// SINGLE-COUNT-2: NNDMA
// SINGLE: NCEClusterTask

// TWO: func.func @main({{.*}} attributes {npu.barriers_pending, npu.virtual_addresses}
// TWO: NNDMA <{port = 0 : i64}> {{.*}} -> memref<8x8xf32, [@CMX_NN, 0]> loc("dense")
// TWO: NNDMA <{port = 1 : i64}> {{.*}} -> memref<8x8xf32, [@CMX_NN, 1]> loc("dense")
// TWO: DPUTask {cluster_id = 0 : i64} loc("dense")
// TWO: DPUTask {cluster_id = 1 : i64} loc("dense")
func.func @main(%x: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<2.0> : tensor<8x8xf32>
  %e = tensor.empty() : tensor<16x8xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%e : tensor<16x8xf32>) -> tensor<16x8xf32>
  %1 = linalg.matmul ins(%x, %w : tensor<16x8xf32>, tensor<8x8xf32>) outs(%0 : tensor<16x8xf32>) -> tensor<16x8xf32> loc("dense")
  return %1 : tensor<16x8xf32>
}
