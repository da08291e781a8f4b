// RUN: irscope-opt %s -npu-import-ie -split-input-file -verify-diagnostics -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @keeps_layer_names
// CHECK-NOT: tensor<2xi64>
// CHECK: tensor.collapse_shape {{.*}} loc("flatten")
// CHECK: linalg.generic
// CHECK: arith.maximumf {{.*}} : f32 loc("relu")
// CHECK: } -> tensor<1x6xf16> loc("relu")
func.func @keeps_layer_names(%x: tensor<1x2x3xf16>) -> tensor<1x6xf16> {
  %shape = const.Declare tensor<2xsi64> = dense<[1, 6]> : tensor<2xsi64>
  %0 = IE.Reshape(%x, %shape) : tensor<1x2x3xf16>, tensor<2xsi64> -> tensor<1x6xf16> loc("flatten")
  %1 = IE.ReLU(%0) : tensor<1x6xf16> -> tensor<1x6xf16> loc("relu")
  return %1 : tensor<1x6xf16>
}

// -----

#NC = affine_map<(d0, d1) -> (d0, d1)>

// CHECK-LABEL: func.func @opaque
// CHECK: IE.Gather(%arg0, %arg1) {axis_value = 0 : i64} : tensor<4x2xf32>, tensor<3xi32> -> tensor<3x2xf32>
// CHECK: IE.Add(%0, %0) {post_op = #IE.Relu<>}
// CHECK: IE.Reshape(%1)
func.func @opaque(%x: tensor<4x2xf32, {order = #NC}>, %at: tensor<3xsi32>) -> tensor<7xf32> {
  // expected-remark @below {{'IE.Gather' stays opaque}}
  %0 = IE.Gather(%x, %at) {axis_value = 0 : i64} : tensor<4x2xf32, {order = #NC}>, tensor<3xsi32> -> tensor<3x2xf32>
  // expected-remark @below {{its attribute 'post_op' is not modelled}}
  %1 = IE.Add(%0, %0) {post_op = #IE.Relu<>} : tensor<3x2xf32>, tensor<3x2xf32> -> tensor<3x2xf32>
  // expected-remark @below {{its shapes and attributes do not agree}}
  %2 = IE.Reshape(%1) {shape_value = [7]} : tensor<3x2xf32> -> tensor<7xf32>
  return %2 : tensor<7xf32>
}

// -----

func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-remark @below {{tensor<?xf32> is not a statically shaped tensor}}
  %0 = IE.ReLU(%x) : tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func.func @resources
// CHECK: arith.constant dense_resource<elided> : tensor<2xf16>
// CHECK: arith.constant dense_resource<elided_1> : tensor<2xf16>
// CHECK: arith.constant dense<[2.000000e+00, 3.000000e+00]> : tensor<2xf16>
func.func @resources() -> (tensor<2xf16>, tensor<2xf16>, tensor<2xf16>) {
  %a = const.Declare tensor<2xf16> = dense_resource<__elided__> : tensor<2xf32>, [#const.CastElemType<f16>]
  %b = const.Declare tensor<2xf16> = dense_resource<__elided__> : tensor<2xf32>, [#const.CastElemType<f16>]
  %c = const.Declare tensor<2xf16> = dense_resource<weights> : tensor<2xf32>, [#const.Add<1.0>, #const.CastElemType<f16>]
  return %a, %b, %c : tensor<2xf16>, tensor<2xf16>, tensor<2xf16>
}

{-# dialect_resources: {builtin: {weights: "0x040000000000803F00000040"}} #-}
