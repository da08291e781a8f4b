// A small image classifier in the IE dialect, as Intel's compiler imports a network. The weights are inputs.
module @classifier {
  net.NetworkInfo entryPoint : @main inputsInfo : {
    DataInfo "image" : tensor<1x3x32x32xf32>
    DataInfo "filter" : tensor<16x3x3x3xf32>
    DataInfo "weights" : tensor<10x4096xf32>
  } outputsInfo : {
    DataInfo "scores" : tensor<1x10xf32>
  }
  func.func @main(%image: tensor<1x3x32x32xf32>, %filter: tensor<16x3x3x3xf32>, %weights: tensor<10x4096xf32>) -> tensor<1x10xf32> {
    %bias = const.Declare tensor<1x16x1x1xf32> = dense<1.250000e-01> : tensor<1x16x1x1xf32> loc("conv/bias")
    %0 = IE.Convolution(%image, %filter) {dilations = [1, 1], pads_begin = [1, 1], pads_end = [1, 1], strides = [1, 1]} : tensor<1x3x32x32xf32>, tensor<16x3x3x3xf32> -> tensor<1x16x32x32xf32> loc("conv")
    %1 = IE.Add(%0, %bias) {auto_broadcast = #IE.auto_broadcast_type<NUMPY>} : tensor<1x16x32x32xf32>, tensor<1x16x1x1xf32> -> tensor<1x16x32x32xf32> loc("conv/add")
    %2 = IE.ReLU(%1) : tensor<1x16x32x32xf32> -> tensor<1x16x32x32xf32> loc("relu")
    %3 = IE.MaxPool(%2) {kernel_size = [2, 2], pads_begin = [0, 0], pads_end = [0, 0], rounding_type = #IE.rounding_type<FLOOR>, strides = [2, 2]} : tensor<1x16x32x32xf32> -> tensor<1x16x16x16xf32> loc("pool")
    %4 = IE.Reshape(%3) {shape_value = [1, 4096]} : tensor<1x16x16x16xf32> -> tensor<1x4096xf32> loc("flatten")
    %5 = IE.FullyConnected(%4, %weights) : tensor<1x4096xf32>, tensor<10x4096xf32> -> tensor<1x10xf32> loc("dense")
    %6 = IE.SoftMax(%5) {axisInd = 1 : i64} : tensor<1x10xf32> -> tensor<1x10xf32> loc("softmax")
    return %6 : tensor<1x10xf32> loc("scores")
  }
}
