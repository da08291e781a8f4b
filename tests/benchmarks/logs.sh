#!/usr/bin/env bash
# Times `steps` beside `wc -l`, and `find --op` beside `grep -c`, on 1 GB pass logs. Needs ../shared and 3.2 GB of disk.
source "$(dirname "$0")/common"
model=$corpus/models/transformer_12l.linalg.mlir

lowering='func.func(canonicalize,cse,linalg-generalize-named-ops,linalg-fuse-elementwise-ops,canonicalize,cse),'
lowering+='one-shot-bufferize{bufferize-function-boundaries},func.func(canonicalize,convert-linalg-to-affine-loops,'
lowering+='lower-affine,loop-invariant-code-motion,cse),inline,symbol-dce,func.func(expand-strided-metadata,lower-affine,'
lowering+='convert-scf-to-cf,canonicalize),convert-to-llvm,reconcile-unrealized-casts,canonicalize,cse'

# Writes the log of one real run to NAME.log as many times as it takes to reach a size. Each copy has its own
# function names, since equal dumps would be compared and searched only once.
make_log() { # NAME BYTES INPUT PIPELINE [FLAG...]
  local log=$1.log size=$2 input=$3 pipeline=$4
  shift 4
  [[ -f $log ]] && return
  mlir-opt-22 "$input" -pass-pipeline="builtin.module($pipeline)" -mlir-print-ir-after-all "$@" -o /dev/null 2>"$log.once"
  local once
  once=$(stat -c %s "$log.once")
  for ((written = 0; written < size; written += once)); do LC_ALL=C sed "s/@main/@main$written/; s/_main/_main$written/" "$log.once"; done >"$log.part"
  mv "$log.part" "$log"
  rm "$log.once"
}

make_log functions 1000000000 "$model" "$lowering"
make_log modules 1000000000 "$model" "$lowering" -mlir-print-ir-module-scope -mlir-disable-threading -mlir-print-debuginfo
if [[ ! -f large-dumps.log ]]; then
  mlir-opt-22 "$model" -pass-pipeline="builtin.module($lowering)" -o lowered.mlir
  {
    echo 'module {'
    for copy in $(seq $((57000000 / $(stat -c %s lowered.mlir)))); do
      sed -n -E "/^  /{s/@/@copy${copy}_/g;p}" lowered.mlir
    done
    echo '}'
  } >large.mlir
  make_log large-dumps 1000000000 large.mlir 'symbol-dce,llvm.func(cse),reconcile-unrealized-casts'
fi
for count in 12500 50000; do
  [[ -f tiny-$count.log ]] && continue
  for ((index = 0; index < count / 2; ++index)); do
    echo "func.func @f$index(%a: i32) -> i32 { %0 = arith.addi %a, %a : i32 %1 = arith.addi %a, %a : i32 return %1 : i32 }"
  done >tiny.mlir
  make_log "tiny-$count" 1 tiny.mlir 'func.func(cse,canonicalize)'
done

RUNS=${RUNS:-3}
printf '%-12s %6s %6s | %7s %7s %6s %7s | %7s %7s %6s\n' log MB steps 'wc -l' steps ratio 'peak MB' 'grep -c' find ratio
for name in ${1:-functions modules large-dumps tiny-12500 tiny-50000}; do
  log=$name.log
  op=$([[ $name == tiny* ]] && echo arith.addi || echo llvm.load)
  wc=$(seconds "wc -l $log")
  steps=$(seconds "$irscope steps $log")
  # Writing to /dev/null, as hyperfine arranges, grep would stop at the first match.
  grep=$(seconds "sh -c 'grep -c $op $log | cat'")
  find=$(seconds "$irscope find $log --op $op")
  printf '%-12s %6d %6d | %7.3f %7.3f %6.1f %7d | %7.3f %7.3f %6.1f\n' "$name" $(($(stat -c %s "$log") / 1000000)) \
    "$("$irscope" steps "$log" | grep -c -E '^ *[0-9]+ ')" "$wc" "$steps" "$(ratio "$steps" "$wc")" \
    "$(megabytes "$irscope" steps "$log")" "$grep" "$find" "$(ratio "$find" "$grep")"
done

if [[ $# == 0 ]]; then IRSCOPE_BENCH_LOGS=$work "$root/build/tests/app_tests" '[benchmark][steps]'; fi
