// RUN: irscope-opt %s -split-input-file -npu-declare-target=target=NPU50XX | FileCheck %s
// RUN: irscope-opt %s -split-input-file -npu-declare-target='cmx-size=4096 tiles=1' 2>&1 | FileCheck %s --check-prefix=SET
// RUN: not irscope-opt %s -split-input-file -npu-declare-target=target=NPU99 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK: config.arch = #config.arch_kind<NPU50XX>
// CHECK: config.Resources 3 of @NCE
// CHECK: config.MemoryResource 1473536 bytes of @CMX_NN
// CHECK: config.ExecutorResource 2 of @DMA_NN
// SET-DAG: NPU37XX (the default): tiles 1, CMX 4096 bytes each
// UNKNOWN: error: {{.*}}NPU99
module {
}

// -----

// What is declared wins over the target, but not over cmx-size and tiles.
// CHECK: config.arch = #config.arch_kind<NPU40XX>
// CHECK: config.Resources 4 of @NCE at 1.700000e+03 MHz
// CHECK: config.MemoryResource 64 bytes of @CMX_NN offset 0
// CHECK: config.MemoryResource 100000 bytes of @CMX_NN
// CHECK-NOT: @NCE
// SET-DAG: NPU40XX: tiles 1, CMX 4096 bytes each
module attributes {config.arch = #config.arch_kind<NPU40XX>} {
  config.Resources 4 of @NCE at 1.700000e+03 MHz {
    builtin.module @ReservedMemory {
      module @DmaProfilingReservedMemory {
        config.MemoryResource 64 bytes of @CMX_NN offset 0
      }
    }
    config.MemoryResource 100000 bytes of @CMX_NN
  }
}
