#!/usr/bin/env bash
# Times the `npu` pipeline on whole networks, with their DDR traffic beside its lower bound, then on ever deeper
# transformers. The peer is mlir-opt, which only fuses and bufferizes the same input.
source "$(dirname "$0")/common"
opt=$root/build/bin/irscope-opt

passes() {
  sed -n 's/^ *"\(npu-[a-z-]*\)",\?$/\1/p' "$root/resources/pipelines/npu.json" | paste -sd, |
    sed "s/npu-declare-target/&{$1}/"
}

# 120 layers: each of ten runs of the model takes its tokens from the one before.
if [[ ! -f transformer_120l.mlir ]]; then
  mlir-opt-22 "$corpus/models/transformer_12l.linalg.mlir" | awk '
    /func.func public @main/ {
      signature = $0; sub(/.*@main/, "", signature); sub(/ *{$/, "", signature); gsub(/ *{[^}]*}/, "", signature)
      split(signature, side, " -> "); result = side[2]; gsub(/[()]/, "", result)
      types = side[1]; gsub(/%arg[0-9]+: /, "", types)
      values = side[1]; gsub(/: tensor<[^>]*>/, "", values)
      match(side[1], /%arg[0-9]+: tensor<2x32xi32>/); split(substr(side[1], RSTART, RLENGTH), tokens, ": ")
      print "func.func @main" side[1] " -> " result " {"
      for (run = 0; run < 10; run++) {
        arguments = values
        if (run > 0) {
          print "%s" run " = tensor.extract_slice %r" run - 1 "[0, 0, 0] [2, 32, 1] [1, 1, 1] : " result " to tensor<2x32xf32>"
          print "%t" run " = arith.fptosi %s" run " : tensor<2x32xf32> to " tokens[2]
          sub(tokens[1], "%t" run, arguments)
        }
        print "%r" run " = call @model" arguments " : " types " -> " result
      }
      print "return %r9 : " result "\n}"
      sub(/public @main/, "private @model")
    }
    { print }' >transformer_120l.mlir
fi

# Prints one row for a network and the options of npu-declare-target.
compile() {
  local pipeline="builtin.module($(passes "$2"))"
  "$opt" "$1" "-pass-pipeline=$pipeline" -o schedule.mlir 2>remarks.txt
  local figures time
  figures=$(sed -n 's/.*tasks \([0-9]*\),.*DDR traffic \([0-9]*\) .* are \([0-9]*\)), CMX peak.*/\1 \2 \3/p' remarks.txt)
  time=$(RUNS=3 seconds "$opt $1 '-pass-pipeline=$pipeline' -o /dev/null")
  awk -v name="$(basename "$1" .mlir)" -v target="$2" -v time="$time" -v barriers="$(grep -c ConfigureBarrier schedule.mlir)" \
    '{ printf "%-24s %-16s %7s %7d %8d %9.2f %9.2f %6.2f\n", name, target, time, $1, barriers, $2 / 1e6, $3 / 1e6, $2 / $3 }' \
    <<<"$figures"
}

printf '%-24s %-16s %7s %7s %8s %9s %9s %6s\n' network target seconds tasks barriers 'DDR MB' 'bound MB' ratio
for target in target=NPU37XX target=NPU40XX target=NPU50XX cmx-size=262144; do
  compile "$corpus/models/resnet18.linalg.mlir" $target
done
for model in "$corpus"/models/transformer_{2,12}l.linalg.mlir transformer_120l.mlir; do
  compile "$model" target=NPU37XX
done

echo "(The 120 layers use one set of 12 layers' weights ten times, which their bound counts once.)"

resnet=$corpus/models/resnet18.linalg.mlir
echo "ResNet-18 through irscope run, which keeps every step: $(RUNS=3 seconds "$irscope run $resnet --pipeline npu") s"
echo "ResNet-18 through mlir-opt's fusion and bufferization alone:" \
  "$(RUNS=3 seconds "mlir-opt-22 $resnet -linalg-fuse-elementwise-ops -one-shot-bufferize -o /dev/null") s"
