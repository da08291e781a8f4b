// RUN: irscope-opt %s -npu-declare-target -npu-tile -npu-outline-kernels -npu-bufferize -npu-form-tasks -npu-allocate 2>&1 | FileCheck %s

// An op that nothing here models is one software task with its true operands, and keeps its attributes.
// CHECK: remark: 'IE.Mystery' cannot be tiled; it becomes one software task on DDR
// CHECK: module @VPU.SW
// CHECK: func.func private @IE_Mystery_0
// CHECK: IE.Mystery(%{{.*}}, %{{.*}}) {mode = 3 : i64}
// CHECK: func.func @main
// CHECK-DAG: %[[A:.*]] = VPURT.DeclareBuffer <NetworkInput> [0] <0>
// CHECK-DAG: %[[B:.*]] = VPURT.DeclareBuffer <NetworkInput> [1] <0>
// CHECK-DAG: %[[OUT:.*]] = VPURT.DeclareBuffer <NetworkOutput> [0] <0>
// CHECK: VPUIP.SW.Kernel {{.*}} @VPU.SW::@IE_Mystery_0 inputs(%[[A]] as {{.*}}, %[[B]] as {{.*}}) outputs(%[[OUT]] as
// CHECK-NOT: VPURT.Task
func.func @main(%a: tensor<4xf32>, %b: tensor<2xf16>) -> tensor<8xf32> {
  %0 = IE.Mystery(%a, %b) {mode = 3 : i64} : tensor<4xf32>, tensor<2xf16> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
