// A 3x3 convolution, then a matrix product with bias and ReLU. The activations (2.4 MB) are larger than CMX.
#all = affine_map<(row, column) -> (row, column)>
#column = affine_map<(row, column) -> (column)>
module @conv_block {
  func.func @main(%image: tensor<1x96x96x16xf32> loc("image"), %filter: tensor<3x3x16x64xf32> loc("conv/filter"),
                  %weights: tensor<64x32xf32> loc("dense/weights"), %bias: tensor<32xf32> loc("dense/bias"))
      -> tensor<9216x32xf32> {
    %zero = arith.constant 0.0 : f32 loc("zero")

    %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%n: index, %h: index, %w: index, %c: index):
      tensor.yield %zero : f32 loc("conv/pad")
    } : tensor<1x96x96x16xf32> to tensor<1x98x98x16xf32> loc("conv/pad")
    %0 = tensor.empty() : tensor<1x96x96x64xf32> loc("conv")
    %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<1x96x96x64xf32>) -> tensor<1x96x96x64xf32> loc("conv")
    %conv = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
        ins(%padded, %filter : tensor<1x98x98x16xf32>, tensor<3x3x16x64xf32>)
        outs(%1 : tensor<1x96x96x64xf32>) -> tensor<1x96x96x64xf32> loc("conv")

    %pixels = tensor.collapse_shape %conv [[0, 1, 2], [3]]
        : tensor<1x96x96x64xf32> into tensor<9216x64xf32> loc("flatten")
    %2 = tensor.empty() : tensor<9216x32xf32> loc("dense/matmul")
    %3 = linalg.fill ins(%zero : f32) outs(%2 : tensor<9216x32xf32>) -> tensor<9216x32xf32> loc("dense/matmul")
    %product = linalg.matmul ins(%pixels, %weights : tensor<9216x64xf32>, tensor<64x32xf32>)
        outs(%3 : tensor<9216x32xf32>) -> tensor<9216x32xf32> loc("dense/matmul")

    %biased = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
        ins(%product, %bias : tensor<9216x32xf32>, tensor<32xf32>) outs(%2 : tensor<9216x32xf32>) {
    ^bb0(%x: f32, %b: f32, %out: f32):
      %sum = arith.addf %x, %b : f32 loc("dense/add")
      linalg.yield %sum : f32 loc("dense/add")
    } -> tensor<9216x32xf32> loc("dense/add")

    %relu = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
        ins(%biased : tensor<9216x32xf32>) outs(%2 : tensor<9216x32xf32>) {
    ^bb0(%x: f32, %out: f32):
      %positive = arith.maximumf %x, %zero : f32 loc("relu")
      linalg.yield %positive : f32 loc("relu")
    } -> tensor<9216x32xf32> loc("relu")
    return %relu : tensor<9216x32xf32> loc("output")
  } loc("main")
} loc("conv_block")
