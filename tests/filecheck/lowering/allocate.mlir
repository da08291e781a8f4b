// RUN: irscope-opt %s -npu-allocate 2>&1 | FileCheck %s
// RUN: irscope-opt %s -npu-allocate=keep-in-cmx=false 2>&1 | FileCheck %s --check-prefix=SPILL
// RUN: not irscope-opt %s -npu-declare-target=cmx-size=400 -npu-allocate 2>&1 | FileCheck %s --check-prefix=FULL

// The result between the two kernels stays where it was computed, and the third buffer reuses the first's addresses.
// All lie above the reserved bytes.
// CHECK: tasks 4, DMA bytes 512, DDR traffic 512 bytes {{.*}} CMX peak 576 of 1024 bytes, results kept in CMX 1 of 1
// CHECK: attributes {npu.barriers_pending}
// CHECK: <CMX_NN> [0] <64>
// CHECK-NEXT: <CMX_NN> [0] <320>
// CHECK-NEXT: <CMX_NN> [0] <320>
// CHECK-NEXT: <CMX_NN> [0] <64>
// CHECK-NOT: <DDR>

// SPILL: tasks 6, DMA bytes 1024, DDR traffic 1024 bytes
// SPILL: DeclareBuffer <DDR> <0>

// FULL: error: no room for a buffer of 256 bytes in the 400 bytes of CMX on tile 0
!tile = memref<64xf32, [@CMX_NN, 0]>
!ddr = memref<64xf32, @DDR>
module attributes {config.arch = #config.arch_kind<NPU37XX>} {
  config.Resources 1 of @NCE {
    builtin.module @ReservedMemory {
      module @DmaProfilingReservedMemory {
        config.MemoryResource 64 bytes of @CMX_NN offset 0
      }
    }
    config.MemoryResource 1024 bytes of @CMX_NN
  }
  func.func @main(%arg0: !ddr, %arg1: !ddr) -> !ddr attributes {npu.barriers_pending, npu.virtual_addresses} {
    %in = VPURT.DeclareBuffer <NetworkInput> [0] <0> -> !ddr
    %out = VPURT.DeclareBuffer <NetworkOutput> [0] <0> -> !ddr
    %between = VPURT.DeclareBuffer <DDR> <4096> -> !ddr
    %a = VPURT.DeclareBuffer <CMX_NN> [0] <0> -> !tile
    %b = VPURT.DeclareBuffer <CMX_NN> [0] <1024> -> !tile
    %c = VPURT.DeclareBuffer <CMX_NN> [0] <2048> -> !tile
    %d = VPURT.DeclareBuffer <CMX_NN> [0] <3072> -> !tile
    VPURT.Task {
      %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%in : !ddr) outputs(%a : !tile) -> !tile
    }
    VPURT.Task {
      %0 = VPUIP.SW.Kernel @VPU.SW::@relu inputs(%a as %x: !tile) outputs(%b as %y: !tile) on tile 0 -> !tile {
        VPUIP.SW.Kernel.run(%x, %y) : !tile, !tile
      }
    }
    VPURT.Task {
      %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%b : !tile) outputs(%between : !ddr) -> !ddr
    }
    VPURT.Task {
      %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%between : !ddr) outputs(%c : !tile) -> !tile
    }
    VPURT.Task {
      %0 = VPUIP.SW.Kernel @VPU.SW::@relu inputs(%c as %x: !tile) outputs(%d as %y: !tile) on tile 0 -> !tile {
        VPUIP.SW.Kernel.run(%x, %y) : !tile, !tile
      }
    }
    VPURT.Task {
      %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%d : !tile) outputs(%out : !ddr) -> !ddr
    }
    return %arg1 : !ddr
  }
}
