// Kinds of op and of type that the random networks lack. tests/pass_runner/passes/lowering executes each of them.
// RUN: irscope-opt %s -split-input-file -npu-prepare -npu-fuse -npu-declare-target=cmx-size=8192 -npu-tile -npu-outline-kernels -npu-vectorize -npu-bufferize -npu-form-tasks -npu-allocate | FileCheck %s

// CHECK-LABEL: @quantized
// CHECK: NCEClusterTask
func.func @quantized(%x: tensor<1x14x14x8xi8>, %w: tensor<6x3x3x8xi8>, %b: tensor<6xi32>) -> tensor<1x7x7x6xi32> {
  %xz = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wz = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %b, %xz, %wz {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x14x14x8xi8>, tensor<6x3x3x8xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x7x6xi32>
  return %0 : tensor<1x7x7x6xi32>
}

// -----

// CHECK-LABEL: @depthwise_and_pools
// CHECK: NCEClusterTask {kernel = @VPU.SW::@depthwise
// CHECK: SW.Kernel {{.*}}@pooling_nhwc_sum
// CHECK: SW.Kernel {{.*}}@pooling_nhwc_max
func.func @depthwise_and_pools(%x: tensor<1x20x20x4xf32>, %w: tensor<3x3x4x2xf32>, %b: tensor<8xf32>) -> tensor<1x10x10x8xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 2, 2>, pad = array<i64: 2, 2, 2, 2>, stride = array<i64: 1, 1>}
      : (tensor<1x20x20x4xf32>, tensor<3x3x4x2xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x20x20x8xf32>
  %1 = tosa.avg_pool2d %0, %z, %z {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x20x20x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x20x20x8xf32>
  %2 = tosa.max_pool2d %1 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x20x20x8xf32>) -> tensor<1x10x10x8xf32>
  return %2 : tensor<1x10x10x8xf32>
}

// -----

// A reduction with two results, split because its extent, a prime, does not fit.
// CHECK-LABEL: @argmax
// CHECK: SW.Kernel {resultSegmentSizes = array<i32: 2, 0, 0>}
// CHECK: SW.Kernel.run {attrs = [
func.func @argmax(%x: tensor<3x4999xf32>) -> tensor<3xi32> {
  %0 = tosa.argmax %x {axis = 1 : i32} : (tensor<3x4999xf32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// -----

// CHECK-LABEL: @rearrangements
// CHECK: <NetworkOutput> [0]
func.func @rearrangements(%x: tensor<1x9x5xf16>) -> tensor<1x18x15xf16> {
  %times = tosa.const_shape {values = dense<[1, 1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.reverse %x {axis = 1 : i32} : (tensor<1x9x5xf16>) -> tensor<1x9x5xf16>
  %1 = tosa.concat %0, %x {axis = 1 : i32} : (tensor<1x9x5xf16>, tensor<1x9x5xf16>) -> tensor<1x18x5xf16>
  %2 = tosa.tile %1, %times : (tensor<1x18x5xf16>, !tosa.shape<3>) -> tensor<1x18x15xf16>
  return %2 : tensor<1x18x15xf16>
}

// -----

// CHECK-LABEL: @nothing_to_compute
// CHECK-COUNT-3: NNDMA
func.func @nothing_to_compute(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<3xi1>) {
  %flags = arith.constant dense<[true, false, true]> : tensor<3xi1>
  return %x, %x, %flags : tensor<4xf32>, tensor<4xf32>, tensor<3xi1>
}

// -----

// CHECK-LABEL: @rank_zero
// CHECK: <NetworkOutput> [0] <0> -> memref<f32, @DDR>
func.func @rank_zero(%x: tensor<3000xf32>, %start: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = linalg.dot ins(%x, %x : tensor<3000xf32>, tensor<3000xf32>) outs(%start : tensor<f32>) -> tensor<f32>
  %1 = math.sqrt %0 : tensor<f32>
  return %1, %1 : tensor<f32>, tensor<f32>
}

// -----

// An offset that depends on the data cannot be a DMA's.
// CHECK-LABEL: @computed_offset
// CHECK: SW.Kernel {{.*}}@tensor_insert_slice
func.func @computed_offset(%cache: tensor<8x4xf32>, %row: tensor<4xf32>, %position: tensor<i32>) -> tensor<8x4xf32> {
  %c8 = arith.constant 8 : index
  %0 = tensor.extract %position[] : tensor<i32>
  %1 = arith.index_castui %0 : i32 to index
  %2 = arith.remui %1, %c8 : index
  %3 = tensor.insert_slice %row into %cache[%2, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<8x4xf32>
  return %3 : tensor<8x4xf32>
}

// -----

// CHECK-LABEL: @packed
// CHECK-NOT: linalg_pack
func.func @packed(%x: tensor<37x50xf32>) -> (tensor<5x4x8x16xf32>, tensor<37x50xf32>) {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<5x4x8x16xf32>
  %0 = linalg.pack %x padding_value(%one : f32) inner_dims_pos = [0, 1] inner_tiles = [8, 16] into %e : tensor<37x50xf32> -> tensor<5x4x8x16xf32>
  %1 = math.exp %0 : tensor<5x4x8x16xf32>
  %2 = linalg.unpack %1 inner_dims_pos = [0, 1] inner_tiles = [8, 16] into %x : tensor<5x4x8x16xf32> -> tensor<37x50xf32>
  return %0, %2 : tensor<5x4x8x16xf32>, tensor<37x50xf32>
}

// -----

// CHECK-LABEL: @channels_first
// CHECK: NCEClusterTask {kernel = @VPU.SW::@conv_2d_ngchw_gfchw
func.func @channels_first(%x: tensor<2x3x4x17x17xf32>, %w: tensor<3x5x4x3x3xf32>, %y: tensor<2x3x5x8x8xf32>) -> tensor<2x3x5x8x8xf32> {
  %0 = linalg.conv_2d_ngchw_gfchw {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<2x3x4x17x17xf32>, tensor<3x5x4x3x3xf32>) outs(%y : tensor<2x3x5x8x8xf32>) -> tensor<2x3x5x8x8xf32>
  return %0 : tensor<2x3x5x8x8xf32>
}

// -----

// These reductions are no sums, so vectors must not take their elements out of order.
// CHECK-LABEL: @running_average
// CHECK: SW.Kernel {{.*}}@reduction
func.func @running_average(%x: tensor<2x2000xf32>, %start: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %half = arith.constant 0.5 : f32
  %0 = linalg.reduce ins(%x : tensor<2x2000xf32>) outs(%start : tensor<2xf32>) dimensions = [1] (%in: f32, %average: f32) {
    %sum = arith.addf %in, %average : f32
    %next = arith.mulf %sum, %half : f32
    linalg.yield %next : f32
  }
  %1 = linalg.reduce ins(%x : tensor<2x2000xf32>) outs(%start : tensor<2xf32>) dimensions = [1] (%in: f32, %rest: f32) {
    %next = arith.subf %in, %rest : f32
    linalg.yield %next : f32
  }
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
