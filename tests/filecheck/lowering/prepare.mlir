// RUN: irscope-opt %s -split-input-file -npu-prepare -verify-diagnostics | FileCheck %s

// CHECK-NOT: @twice
// CHECK-LABEL: @calls_and_tosa
// CHECK-NOT: call
// CHECK-COUNT-2: linalg.generic
// CHECK-NOT: tosa
func.func private @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @calls_and_tosa(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @twice(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = call @twice(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @composites
// CHECK-COUNT-2: tensor.insert_slice
// CHECK: tensor.collapse_shape
// CHECK: tensor.expand_shape
// CHECK: math.exp
// CHECK-NOT: linalg.softmax
func.func @composites(%x: tensor<2x3xf32>) -> tensor<3x4xf32> {
  %shape = arith.constant dense<[3, 4]> : tensor<2xi64>
  %0 = tensor.concat dim(0) %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %1 = tensor.reshape %0(%shape) : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<3x4xf32>
  %e = tensor.empty() : tensor<3x4xf32>
  %2 = linalg.softmax dimension(1) ins(%1 : tensor<3x4xf32>) outs(%e : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @loop_over_layers
// CHECK-NOT: scf.for
// CHECK-COUNT-3: linalg.matmul
func.func @loop_over_layers(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<4x4xf32> {
    %1 = linalg.matmul ins(%h, %w : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
    scf.yield %1 : tensor<4x4xf32>
  }
  return %0 : tensor<4x4xf32>
}

// -----

// expected-error @+1 {{@forever calls itself}}
func.func @forever(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @forever(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
