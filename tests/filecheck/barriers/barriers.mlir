// RUN: irscope-opt %s -npu-insert-barriers=target=NPU37XX | FileCheck %s --check-prefix=INSERT
// RUN: irscope-opt %s -npu-optimize-barriers=target=NPU37XX | FileCheck %s --check-prefix=OPTIMIZE
// RUN: irscope-opt %s -npu-assign-barriers=target=NPU37XX | FileCheck %s --check-prefix=ASSIGN
// RUN: irscope-opt %s -mlir-print-op-generic | irscope-opt -npu-insert-barriers=target=NPU37XX | FileCheck %s --check-prefix=INSERT
// RUN: not irscope-opt %s -npu-assign-barriers=target=NPU99XX 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// The second task waits for the one before it in its queue, which is needless. The third races with the second.
!ddr = memref<16xf16, @DDR>
!cmx = memref<16xf16, [@CMX_NN, 0]>
func.func @main() {
  %loaded = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier
  %end = VPURT.DeclareVirtualBarrier <{isFinalBarrier}> -> !VPURT.Barrier
  %in = VPURT.DeclareBuffer <NetworkInput> [0] <0> -> !ddr
  %out = VPURT.DeclareBuffer <NetworkOutput> [0] <0> -> !ddr
  %a = VPURT.DeclareBuffer <CMX_NN> [0] <0> -> !cmx
  %b = VPURT.DeclareBuffer <CMX_NN> [0] <64> -> !cmx
  VPURT.Task updates(%loaded : !VPURT.Barrier) {
    %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%in : !ddr) outputs(%a : !cmx) -> !cmx
  }
  VPURT.Task waits(%loaded : !VPURT.Barrier) attributes {note = "kept"} {
    %0 = VPUIP.NNDMA <{port = 0 : i64}> inputs(%a : !cmx) outputs(%b : !cmx) -> !cmx
  }
  VPURT.Task updates(%end : !VPURT.Barrier) {
    %0 = VPUIP.NNDMA <{port = 1 : i64}> inputs(%b : !cmx) outputs(%out : !ddr) -> !ddr
  }
  return
}

// INSERT: VPURT.Task waits(%loaded : !VPURT.Barrier) updates([[NEW:%[0-9]+]] : !VPURT.Barrier) attributes {note = "kept"} {
// INSERT: VPURT.Task waits([[NEW]] : !VPURT.Barrier) updates(%end : !VPURT.Barrier) {

// OPTIMIZE-NOT: %loaded
// OPTIMIZE: VPURT.Task attributes {note = "kept"} {
// OPTIMIZE: VPURT.Task updates(%end : !VPURT.Barrier) {

// ASSIGN: [[LOADED:%.+]] = VPURT.ConfigureBarrier<0> -> !VPURT.Barrier
// ASSIGN: [[END:%.+]] = VPURT.ConfigureBarrier<1> <{isFinalBarrier}> -> !VPURT.Barrier
// ASSIGN: VPURT.Task waits([[LOADED]] : !VPURT.Barrier) attributes {note = "kept"} {
// ASSIGN: VPURT.Task updates([[END]] : !VPURT.Barrier) {

// UNKNOWN: error: {{.*}}NPU99XX
