#!/usr/bin/env bash
# Times `irscope diff` beside `git diff --no-index`, whole process, output discarded.
source "$(dirname "$0")/common"
model=$corpus/models/transformer_12l.linalg.mlir

if [ ! -f complete ]; then
  to_cf=(-expand-strided-metadata -lower-affine -convert-scf-to-cf)
  to_llvm=(-convert-to-llvm -reconcile-unrealized-casts)
  mlir-opt-22 "$model" -one-shot-bufferize=bufferize-function-boundaries -convert-linalg-to-affine-loops -o loops.mlir

  # Two ops at the top of one long function, so that every value is renumbered.
  mlir-opt-22 loops.mlir -pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=3}))' |
    mlir-opt-22 "${to_cf[@]}" "${to_llvm[@]}" -o long.mlir
  sed '/llvm.func @main/a %p = llvm.mlir.constant(7 : i32) : i32\n%q = llvm.add %p, %p : i32' long.mlir |
    mlir-opt-22 -o long-plus-two.mlir

  # Nine copies of the model, then the same with nearly every op replaced, or with every index type changed.
  mlir-opt-22 loops.mlir "${to_cf[@]}" -o one.mlir
  for copy in $(seq 9); do sed "1,/^module/s/^module @[a-z_]*/module @copy$copy/" one.mlir; done | mlir-opt-22 -o cf.mlir
  mlir-opt-22 cf.mlir "${to_llvm[@]}" -o llvm.mlir
  sed 's/\bindex\b/i64/g; s/f32/f16/g' cf.mlir >retyped.mlir

  for size in 100000 400000; do
    awk -v n=$size 'BEGIN { print "func.func @f(%0: f32) {"
      for (i = 1; i <= n; i++) print "  %" i " = arith.negf %" i - 1 " : f32"
      print "  return\n}" }' >same$size.mlir
    awk 'NR % 1000 == 0 { print "  %x" NR " = arith.negf %0 : f32" } { print }' same$size.mlir >same$size-plus.mlir
  done
  touch complete
fi

row() {
  hyperfine -N -i --warmup 1 --runs "${RUNS:-5}" --export-csv times.csv \
    "$irscope diff $2 $3" "git diff --no-index $2 $3" >/dev/null 2>&1
  local found
  found=$("$irscope" diff --summary "$2" "$3" | cut -d: -f1) || true
  awk -F, -v name="$1" -v lines="$(wc -l <"$2")" -v found="$found" '
    NR == 2 { ours = $4; cpu = $5 + $6 }
    NR == 3 { printf "%-18s %8d %7.3f s %7.3f s %7.3f s %6.2f  %s\n", name, lines, ours, cpu, $4, ours / $4, found }' times.csv
}

printf '%-18s %8s %9s %9s %9s %6s  %s\n' case lines irscope "its CPU" git ratio found
row "two ops added" long.mlir long-plus-two.mlir
row "converted to LLVM" cf.mlir llvm.mlir
row "retyped" cf.mlir retyped.mlir
row "identical ops" same100000.mlir same100000-plus.mlir
row "identical ops" same400000.mlir same400000-plus.mlir

"$root/build/tests/app_tests" "[benchmark][diff]"
