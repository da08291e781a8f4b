// RUN: irscope-opt %s -npu-declare-target=tiles=1 -npu-tile -npu-outline-kernels | FileCheck %s
// RUN: irscope-opt %s -npu-declare-target=tiles=1 -npu-tile -npu-outline-kernels -npu-bufferize | FileCheck %s --check-prefix=BUFFERS

// Equal layers share a kernel, which starts with the fill. A gather leaves its table in DDR.
// CHECK-LABEL: func.func @main
// CHECK: call @[[GATHER:elementwise_[0-9]+]](%arg0,
// CHECK: call @[[PRODUCT:matmul_[0-9]+]](
// CHECK: call @[[PRODUCT]](
// CHECK: func.func private @[[PRODUCT]]({{.*}} {npu.output}) {{.*}} {npu.engine = "DPU"}
// CHECK: linalg.fill
// CHECK-NEXT: linalg.matmul
// CHECK: func.func private @[[GATHER]](%arg0: tensor<8x8xf32> {npu.in_ddr}, {{.*}} {npu.engine = "SHAVE"}

// BUFFERS-LABEL: func.func @main
// BUFFERS: call @elementwise_{{.*}}(%arg0, %[[ROWS:.*]]) : (memref<8x8xf32>, memref<8x8xf32, "CMX_NN">) -> ()
// BUFFERS: memref.copy %[[ROWS]], %[[WHOLE:.*]] : memref<8x8xf32, "CMX_NN"> to memref<8x8xf32>
// BUFFERS: memref.copy %[[WHOLE]], %[[LEFT:.*]] : memref<8x8xf32> to memref<8x8xf32, "CMX_NN">
// BUFFERS: memref.copy %arg1, %[[RIGHT:.*]] : memref<8x8xf32> to memref<8x8xf32, "CMX_NN">
// BUFFERS: call @matmul_{{.*}}(%[[LEFT]], %[[RIGHT]],
// BUFFERS: func.func private @matmul_
// BUFFERS-NOT: memref.{{alloc|copy}}
func.func @main(%table: tensor<8x8xf32>, %w: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<8x8xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%e : tensor<8x8xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %element = tensor.extract %table[%i, %i] : tensor<8x8xf32>
    linalg.yield %element : f32
  } -> tensor<8x8xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = linalg.matmul ins(%rows, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%0 : tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = linalg.matmul ins(%1, %w : tensor<8x8xf32>, tensor<8x8xf32>) outs(%0 : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %2 : tensor<8x8xf32>
}
