// Attention over 256 tokens in TOSA: scores, softmax, and the weighted sum of the values.
module @attention {
  func.func @main(%queries: tensor<4x256x64xf32> loc("queries"), %keys: tensor<4x256x64xf32> loc("keys"),
                  %values: tensor<4x256x64xf32> loc("values")) -> tensor<4x256x64xf32> {
    %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32> loc("zero")
    %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8> loc("zero")
    %scale = "tosa.const"() <{values = dense<0.125> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32> loc("scale")

    %0 = tosa.transpose %keys {perms = array<i32: 0, 2, 1>} : (tensor<4x256x64xf32>) -> tensor<4x64x256xf32> loc("scores")
    %1 = tosa.matmul %queries, %0, %zero, %zero
        : (tensor<4x256x64xf32>, tensor<4x64x256xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4x256x256xf32> loc("scores")
    %2 = tosa.mul %1, %scale, %shift
        : (tensor<4x256x256xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<4x256x256xf32> loc("scale")

    %3 = tosa.reduce_max %2 {axis = 2 : i32} : (tensor<4x256x256xf32>) -> tensor<4x256x1xf32> loc("softmax/max")
    %4 = tosa.sub %2, %3 : (tensor<4x256x256xf32>, tensor<4x256x1xf32>) -> tensor<4x256x256xf32> loc("softmax/exp")
    %5 = tosa.exp %4 : (tensor<4x256x256xf32>) -> tensor<4x256x256xf32> loc("softmax/exp")
    %6 = tosa.reduce_sum %5 {axis = 2 : i32} : (tensor<4x256x256xf32>) -> tensor<4x256x1xf32> loc("softmax/sum")
    %7 = tosa.reciprocal %6 : (tensor<4x256x1xf32>) -> tensor<4x256x1xf32> loc("softmax/divide")
    %8 = tosa.mul %5, %7, %shift
        : (tensor<4x256x256xf32>, tensor<4x256x1xf32>, tensor<1xi8>) -> tensor<4x256x256xf32> loc("softmax/divide")

    %9 = tosa.matmul %8, %values, %zero, %zero
        : (tensor<4x256x256xf32>, tensor<4x256x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4x256x64xf32> loc("context")
    return %9 : tensor<4x256x64xf32> loc("output")
  } loc("main")
} loc("attention")
