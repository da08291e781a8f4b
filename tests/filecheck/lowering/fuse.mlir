// RUN: irscope-opt %s -npu-fuse -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @chain
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<4x8xf32>, tensor<8xf32>)
// CHECK: arith.addf
// CHECK: arith.maximumf
// CHECK: } -> tensor<4x8xf32> loc(fused["bias", "relu"])
// CHECK-NEXT: return
func.func @chain(%x: tensor<4x8xf32>, %bias: tensor<8xf32>) -> tensor<4x8xf32> {
  %e = tensor.empty() : tensor<4x8xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x8xf32>
  %0 = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%e : tensor<4x8xf32>) dimensions = [0]
  %1 = linalg.add ins(%x, %0 : tensor<4x8xf32>, tensor<4x8xf32>) outs(%e : tensor<4x8xf32>) -> tensor<4x8xf32> loc("bias")
  %2 = linalg.max ins(%1, %zeros : tensor<4x8xf32>, tensor<4x8xf32>) outs(%e : tensor<4x8xf32>) -> tensor<4x8xf32> loc("relu")
  return %2 : tensor<4x8xf32>
}

// A contraction takes in a transpose, but neither arithmetic nor uniform weights. It starts from a fill.
// CHECK-LABEL: @contractions_stay_pure
// CHECK: %[[ONES:.*]] = arith.constant dense<1.0
// CHECK: math.exp
// CHECK: linalg.fill
// CHECK: linalg.generic {{.*}} ins(%{{.*}}, %arg1 :
// CHECK-NOT: math.exp
// CHECK: linalg.matmul ins(%{{.*}}, %[[ONES]] :
func.func @contractions_stay_pure(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %e = tensor.empty() : tensor<4x4xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x4xf32>
  %ones = arith.constant dense<1.0> : tensor<4x4xf32>
  %0 = linalg.exp ins(%x : tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.transpose ins(%w : tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) permutation = [1, 0]
  %2 = linalg.matmul ins(%0, %1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %3 = linalg.matmul ins(%2, %ones : tensor<4x4xf32>, tensor<4x4xf32>) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %3 : tensor<4x4xf32>
}

// CHECK-LABEL: @arithmetic_is_not_repeated
// CHECK: math.exp
// CHECK: } -> tensor<8xf32>
// CHECK: } -> tensor<4x8xf32>
func.func @arithmetic_is_not_repeated(%x: tensor<8xf32>, %e: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %1 = linalg.broadcast ins(%0 : tensor<8xf32>) outs(%e : tensor<4x8xf32>) dimensions = [0]
  return %1 : tensor<4x8xf32>
}
