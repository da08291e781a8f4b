#!/usr/bin/env bash
# Times `irscope run`, which keeps every step, beside mlir-opt printing the module after every pass.
source "$(dirname "$0")/common"

# functions COUNT LENGTH: COUNT functions, each a chain of LENGTH additions that canonicalize merges one by one.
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
  local ours peer
  ours=$(seconds "$irscope run $2 --pipeline '$3' -o ours.mlir")
  peer=$(seconds "mlir-opt-22 $2 '--pass-pipeline=builtin.module($3)' -mlir-print-ir-after-all \
    -mlir-print-ir-module-scope -mlir-disable-threading -o peer.mlir")
  cmp ours.mlir peer.mlir
  printf '%-32s %8.2f %9.2f %6.2f\n' "$1" "$ours" "$peer" "$(ratio "$ours" "$peer")"
}

functions 60 10 >many.mlir
functions 1 12000 >one.mlir
if [[ ! -f weights.mlir ]]; then
  for n in $(seq 8); do
    printf 'func.func @f%d(%%x: tensor<2000000xf32>) -> tensor<2000000xf32> {\n  %%w = arith.constant dense<"0x' "$n"
    head -c 8000000 /dev/urandom | basenc --base16 -w 0
    printf '"> : tensor<2000000xf32>\n  %%0 = arith.addf %%x, %%w : tensor<2000000xf32>\n'
    printf '  return %%0 : tensor<2000000xf32>\n}\n'
  done >weights.mlir
fi
nested='func.func(cse,canonicalize,convert-arith-to-llvm)'

printf '%-32s %8s %9s %6s\n' seconds irscope mlir-opt ratio
compare "60 functions, 180 steps" many.mlir "$nested"
compare "1 function of 30,000 ops" one.mlir "$nested"
compare "128 MB of weights, 4 steps" weights.mlir convert-elementwise-to-linalg,canonicalize,cse,one-shot-bufferize
model=$corpus/models/transformer_12l.linalg.mlir
if [[ -f $model ]]; then
  compare "12-layer transformer to LLVM" "$model" "canonicalize,cse,one-shot-bufferize{bufferize-function-boundaries},\
convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm"
fi
"$root/build/tests/app_tests" "[stepping][benchmark]"
