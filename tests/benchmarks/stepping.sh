#!/usr/bin/env bash
# Times `irscope run`, which keeps every step, beside mlir-opt printing the module after every pass.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=${IRSCOPE_BENCH_DIR:-${TMPDIR:-/tmp}/irscope-bench}/stepping
mkdir -p "$work"

# functions COUNT LENGTH: COUNT functions, each a chain of LENGTH additions that canonicalize folds one by one.
functions() {
  awk -v count="$1" -v size="$2" 'BEGIN {
    for (f = 0; f < count; f++) {
      printf "func.func @f%d(%%v0: i32, %%m: memref<8xi32>, %%i: index) {\n", f
      for (n = 1; n <= size; n++) {
        printf "  %%c%d = arith.constant %d : i32\n  %%v%d = arith.addi %%v%d, %%c%d : i32\n", n, n % 7 + 1, n, n - 1, n
        if (n % 2 == 0) printf "  memref.store %%v%d, %%m[%%i] : memref<8xi32>\n", n
      }
      print "  return\n}"
    }
  }'
}

# compare LABEL FILE PIPELINE
compare() {
  hyperfine -N --runs "${RUNS:-3}" --export-csv "$work/times.csv" -n ours -n peer \
    "build/bin/irscope run $2 --pipeline '$3' -o $work/ours.mlir" \
    "mlir-opt-22 $2 '--pass-pipeline=builtin.module($3)' -mlir-print-ir-after-all -mlir-print-ir-module-scope \
       -mlir-disable-threading -o $work/peer.mlir" >/dev/null 2>&1
  cmp "$work/ours.mlir" "$work/peer.mlir"
  awk -F, -v label="$1" 'NR == 2 { wall = $2; cpu = $5 + $6 }
    NR == 3 { printf "%-34s %8.2f %8.2f %10.2f %8.2f %7.3f\n", label, wall, cpu, $2, $5 + $6, wall / $2 }' "$work/times.csv"
}

functions 100 10 >"$work/many.mlir"
functions 1 20000 >"$work/one.mlir"
nested='func.func(cse,canonicalize,convert-arith-to-llvm)'

printf '%-34s %8s %8s %10s %8s %7s\n' seconds irscope CPU mlir-opt CPU ratio
compare "100 functions, 300 steps" "$work/many.mlir" "$nested"
compare "1 function of 50,000 ops" "$work/one.mlir" "$nested"
model=../shared/corpus/models/transformer_12l.linalg.mlir
if [[ -f $model ]]; then
  compare "12-layer transformer to LLVM" $model "canonicalize,cse,one-shot-bufferize{bufferize-function-boundaries},\
convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm"
fi

build/tests/app_tests "[stepping][benchmark]"
