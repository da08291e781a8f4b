#!/usr/bin/env bash
# Times the window: launch to first text, stalls of the GUI thread, stepping and scrolling. Needs ../shared.
# Arguments name the inputs to run; by default, all.
source "$(dirname "$0")/common"
model=$corpus/models/transformer_12l.linalg.mlir

# Prints the path of an input, making it first if need be.
input() {
  local path=$work/$1
  case $1 in
  gru) path=$corpus/../samples/gru-schedule.mlir ;;
  functions | modules | large-dumps | tiny-50000)
    path=$work/../logs/$1.log
    [[ -f $path ]] || "$root/tests/benchmarks/logs.sh" "$1" >/dev/null
    ;;
  steps) # A module of over 10,000 ops that every pass changes.
    [[ -f $path ]] || mlir-opt-22 "$model" -one-shot-bufferize=bufferize-function-boundaries \
      -convert-linalg-to-affine-loops -lower-affine |
      mlir-opt-22 -o /dev/null -mlir-print-ir-after-all -mlir-print-ir-after-change -mlir-print-ir-module-scope \
        -mlir-disable-threading -expand-strided-metadata -lower-affine -convert-scf-to-cf -convert-math-to-llvm \
        -convert-ub-to-llvm -sccp -canonicalize -cse 2>"$path"
    ;;
  long-line) # A constant of 20 MB between two short runs of ops.
    [[ -f $path ]] || {
      seq -f '%%a%g = arith.constant 1 : i32' 100
      printf '%%w = arith.constant dense<"0x%s"> : tensor<10000000xi8>\n' "$(head -c 20000000 /dev/zero | tr '\0' A)"
      seq -f '%%b%g = arith.constant 2 : i32' 100
    } >"$path"
    ;;
  million-ops)
    [[ -f $path ]] || awk 'BEGIN { print "func.func @f(%0: f32) {"
      for (i = 1; i <= 1000000; i++) print "  %" i " = arith.negf %" i - 1 " : f32"
      print "  return\n}" }' >"$path"
    ;;
  *) path=$1 ;;
  esac
  echo "$path"
}

for name in ${@:-gru functions modules large-dumps tiny-50000 steps long-line million-ops}; do
  path=$(input "$name")
  echo "$name, $(($(stat -c %s "$path") / 1000000)) MB"
  cat "$path" >/dev/null
  IRSCOPE_BENCH_INPUT=$path IRSCOPE_BENCH_LAUNCH=$(date +%s%3N) \
    "$root/build/tests/app_tests" '[benchmark][window]' | grep '^  '
done
