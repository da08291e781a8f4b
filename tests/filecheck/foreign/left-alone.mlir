// RUN: irscope-opt %s -canonicalize -cse -symbol-dce | FileCheck %s
// RUN: irscope-opt %s | irscope-opt -canonicalize -cse -symbol-dce | FileCheck %s

// CHECK: #NHWC = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
#NHWC = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>

// Only a foreign op names this function.
// CHECK: func.func private @kernel()
func.func private @kernel()
// CHECK-NOT: @unused
func.func private @unused()

// CHECK: func.func @main(%arg0: memref<1x2x3x4xf16, {order = #NHWC}, [@CMX_NN, 0]>, %arg1: i32)
func.func @main(%buffer: memref<1x2x3x4xf16, {order = #NHWC}, [@CMX_NN, 0]>, %n: i32) {
  // CHECK-NEXT: %0 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
  // CHECK-NEXT: %1 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
  %0 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
  %1 = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
  %zero = arith.constant 0 : i32
  %same = arith.addi %n, %zero : i32
  // CHECK-NEXT: other.launch @kernel [%arg1] on %arg0 {order = #NHWC}
  other.launch @kernel [%same] on %buffer {order = #NHWC}
  return
}
