// RUN: irscope-opt %s -npu-declare-target=cmx-size=65536 -npu-tile=tile-sizes=16,32,64 | FileCheck %s
// RUN: irscope-opt %s -npu-declare-target=cmx-size=4096 -npu-tile -o /dev/null 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: not irscope-opt %s -npu-declare-target=cmx-size=4096 -npu-tile=tile-sizes=16,32,64 2>&1 | FileCheck %s --check-prefix=MISFIT

// The partial sum and the activation stay with their tile, and the last 8 rows get static code of their own.
// CHECK-LABEL: @dense
// CHECK: scf.for %{{.*}} = %c0 to %c32 step %c16
// CHECK:   %[[START:.*]] = linalg.fill {{.*}} -> tensor<16x32xf32>
// CHECK:   %[[SUM:.*]] = scf.for %{{.*}} = %c0 to %c256 step %c64 iter_args(%[[PARTIAL:.*]] = %[[START]])
// CHECK:     linalg.matmul ins({{.*}} : tensor<16x64xf32>, tensor<64x32xf32>) outs(%[[PARTIAL]] :
// CHECK:   linalg.tanh ins(%[[SUM]] :
// CHECK:   tensor.insert_slice
// CHECK: linalg.matmul ins({{.*}} : tensor<8x64xf32>, tensor<64x32xf32>)
// SMALL: @dense: layers 1, split reductions 1
// MISFIT: error: cannot schedule 'linalg.matmul': its smallest tiles with these tile-sizes need 36864 bytes
func.func @dense(%x: tensor<40x256xf32>, %w: tensor<256x32xf32>) -> tensor<40x32xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<40x32xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%e : tensor<40x32xf32>) -> tensor<40x32xf32>
  %1 = linalg.matmul ins(%x, %w : tensor<40x256xf32>, tensor<256x32xf32>) outs(%0 : tensor<40x32xf32>) -> tensor<40x32xf32>
  %2 = linalg.tanh ins(%1 : tensor<40x32xf32>) outs(%e : tensor<40x32xf32>) -> tensor<40x32xf32>
  return %2 : tensor<40x32xf32>
}

// CHECK-LABEL: @padding_is_done_in_the_tile
// CHECK-NOT: tensor.pad
// CHECK: scf.for
// CHECK:   %[[BORDER:.*]] = linalg.fill {{.*}} -> tensor<18xf32>
// CHECK:   %[[TILE:.*]] = tensor.insert_slice %{{.*}} into %[[BORDER]]
// CHECK:   linalg.conv_1d ins(%[[TILE]],
func.func @padding_is_done_in_the_tile(%x: tensor<64xf32>, %w: tensor<3xf32>, %y: tensor<64xf32>) -> tensor<64xf32> {
  %0 = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    %zero = arith.constant 0.0 : f32
    tensor.yield %zero : f32
  } : tensor<64xf32> to tensor<66xf32>
  %1 = linalg.conv_1d ins(%0, %w : tensor<66xf32>, tensor<3xf32>) outs(%y : tensor<64xf32>) -> tensor<64xf32>
  return %1 : tensor<64xf32>
}
