// RUN: not irscope-opt %s -split-input-file -npu-declare-target -npu-tile 2>&1 | FileCheck %s
// RUN: not irscope-opt %s -split-input-file -npu-tile 2>&1 | FileCheck %s --check-prefix=NO-TARGET
// RUN: not irscope-opt %s -split-input-file -npu-bufferize 2>&1 | FileCheck %s --check-prefix=NOT-TILED
// RUN: not irscope-opt %s -split-input-file -npu-declare-target -npu-form-tasks 2>&1 | FileCheck %s --check-prefix=TENSORS
// RUN: not irscope-opt %s -split-input-file -npu-declare-target -npu-allocate 2>&1 | FileCheck %s --check-prefix=NO-TASKS

// NO-TARGET: run npu-declare-target first
// NOT-TILED: run npu-tile first
// TENSORS: run npu-bufferize first
// NO-TASKS: npu-allocate runs once, between npu-form-tasks and npu-insert-barriers

func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK: :[[@LINE+1]]:8: error: cannot schedule 'linalg.exp': 'tensor<?xf32>' has a dynamic shape
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @buffers(%x: memref<4xf32>) {
  // CHECK: cannot schedule 'linalg.exp': it works on 'memref<4xf32>', and the pipeline starts from tensors
  linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  return
}

// -----

func.func private @elsewhere(tensor<4xf32>) -> tensor<4xf32>
func.func @external_call(%x: tensor<4xf32>) -> tensor<4xf32> {
  // CHECK: cannot schedule 'func.call': @elsewhere is not inlined
  %0 = call @elsewhere(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK: its inputs and outputs must be tensors, but one is 'f32'
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}

// -----

// CHECK: it branches, and a schedule has no control flow
func.func @branches(%x: tensor<4xf32>) -> tensor<4xf32> {
  cf.br ^next
^next:
  return %x : tensor<4xf32>
}
