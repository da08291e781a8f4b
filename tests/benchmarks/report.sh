#!/usr/bin/env bash
# Times `irscope report` on the schedules of real models, and gives the size of each page. Needs ../shared.
set -euo pipefail
cd "$(dirname "$0")/../.."
irscope=$PWD/build/bin/irscope
inputs=${IRSCOPE_BENCH_DIR:-${TMPDIR:-/tmp}/irscope-bench}/report
mkdir -p "$inputs"

printf '%-28s %8s %8s %8s %8s\n' input 'in, MB' 'wall, s' 'CPU, s' 'page, MB'
for model in resnet18 transformer_12l; do
  [[ -f $inputs/$model.irscope ]] || "$irscope" run "../shared/corpus/models/$model.linalg.mlir" --pipeline npu \
    --target NPU40XX -o "$inputs/$model.mlir" --save "$inputs/$model.irscope" >/dev/null 2>&1
  for input in "$model.mlir" "$model.irscope"; do
    hyperfine -N --warmup 1 --runs 3 --export-csv "$inputs/times.csv" \
      "$irscope report $inputs/$input -o $inputs/report.html" >/dev/null 2>&1
    awk -F, -v name="$input" -v input="$(stat -c %s "$inputs/$input")" -v page="$(stat -c %s "$inputs/report.html")" \
      'NR == 2 { printf "%-28s %8.1f %8.2f %8.2f %8.1f\n", name, input / 1e6, $2, $5 + $6, page / 1e6 }' "$inputs/times.csv"
  done
done
