#!/usr/bin/env bash
# Times `irscope report` on the schedules of real models, and gives the size of each page. Needs ../shared.
source "$(dirname "$0")/common"

printf '%-28s %8s %8s\n' input seconds 'page, MB'
for model in resnet18 transformer_12l; do
  [[ -f $model.irscope ]] || "$irscope" run "$corpus/models/$model.linalg.mlir" --pipeline npu --target NPU40XX \
    -o "$model.mlir" --save "$model.irscope" >/dev/null 2>&1
  for input in "$model.mlir" "$model.irscope"; do
    rm -f report.html
    time=$(seconds "$irscope report $input -o report.html")
    stat -c %s report.html | awk -v name="$input" -v time="$time" '{ printf "%-28s %8s %8.1f\n", name, time, $1 / 1e6 }'
  done
done
