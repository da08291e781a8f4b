// RUN: irscope-opt %s -npu-vectorize=vector-width=8 2>&1 | FileCheck %s
// RUN: not irscope-opt %s -npu-vectorize=vector-width=0 2>&1 | FileCheck %s --check-prefix=WIDTH

// WIDTH: vector-width must be from 1 to 1024
// CHECK: remark: 1 of 3 linalg ops stay scalar

// The sum stays in a vector across the reduction, and the last three columns get a shorter one.
// CHECK-LABEL: func.func @matmul
// CHECK: scf.for {{.*}} -> (vector<8xf32>)
// CHECK:   arith.mulf {{.*}} : vector<8xf32>
// CHECK: scf.for {{.*}} -> (vector<3xf32>)
// CHECK-NOT: linalg.
func.func @matmul(%a: tensor<4x5xf32>, %b: tensor<5x19xf32>, %c: tensor<4x19xf32>) -> tensor<4x19xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x5xf32>, tensor<5x19xf32>) outs(%c : tensor<4x19xf32>) -> tensor<4x19xf32>
  return %0 : tensor<4x19xf32>
}

// CHECK-LABEL: func.func @vectors_follow_the_rows
// CHECK: vector.reduction <add>, {{.*}} : vector<8xf32> into f32
func.func @vectors_follow_the_rows(%a: tensor<16x64xf32>, %x: tensor<64xf32>, %y: tensor<16xf32>) -> tensor<16xf32> {
  %0 = linalg.matvec ins(%a, %x : tensor<16x64xf32>, tensor<64xf32>) outs(%y : tensor<16xf32>) -> tensor<16xf32>
  return %0 : tensor<16xf32>
}

// CHECK-LABEL: func.func @booleans_are_not_packed
// CHECK: linalg.copy
func.func @booleans_are_not_packed(%x: tensor<16xi1>, %y: tensor<16xi1>) -> tensor<16xi1> {
  %0 = linalg.copy ins(%x : tensor<16xi1>) outs(%y : tensor<16xi1>) -> tensor<16xi1>
  return %0 : tensor<16xi1>
}
