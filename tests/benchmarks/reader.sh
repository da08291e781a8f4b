#!/usr/bin/env bash
# Times `irscope info`, whole process, beside the parser alone of mlir-opt, then on awkward shapes at two sizes.
source "$(dirname "$0")/common"

if [[ ! -f complete ]]; then
  mlir-opt-22 "$corpus/models/transformer_12l.linalg.mlir" -one-shot-bufferize=bufferize-function-boundaries \
    -convert-linalg-to-loops -expand-strided-metadata -lower-affine -convert-scf-to-cf -convert-to-llvm \
    -reconcile-unrealized-casts -o one.mlir
  copies=$((57000000 / $(stat -c %s one.mlir) + 1))
  for copy in $(seq $copies); do sed "1,/^module/s/^module @/module @copy$copy/" one.mlir; done >module.mlir
  for n in 100000 1000000; do
    awk -v n=$n 'BEGIN { print "func.func @f(%0: f32) {"
      for (i = 1; i <= n; i++) print "  %" i " = arith.negf %" i - 1 " : f32"
      print "  return\n}" }' >chain-$n.mlir
    awk -v n=$n 'BEGIN { for (i = 0; i < n / 2; i++) print "func.func @f" i "(%a: f32) -> f32 {\n  return %a : f32\n}" }' >functions-$n.mlir
    awk -v n=$n 'BEGIN { for (nest = 0; nest < n / 1000; nest++) {
      for (i = 0; i < 1000; i++) print "x.nest {"
      for (i = 0; i < 1000; i++) print "}" } }' >nesting-$n.mlir
    awk -v n=$n 'BEGIN { printf "%%0 = arith.constant dense<[0.0"
      for (i = 1; i < 5 * n; i++) printf ", 1.250000e+00"
      print "]> : tensor<" 5 * n "xf32>" }' >constant-$n.mlir
  done
  touch complete
fi

parser=$(for _ in 1 2 3; do
  mlir-opt-22 module.mlir -mlir-timing -o /dev/null 2>&1 | awk '/ Parser$/ { print $1 }'
done | sort -n | sed -n 2p)
ours=$(seconds "$irscope info module.mlir")
echo "A module of $(($(stat -c %s module.mlir) / 1000000)) MB and $(wc -l <module.mlir) lines"
echo "  irscope info       $ours s  $(megabytes "$irscope" info module.mlir) MB"
echo "  mlir-opt's parser  $parser s  $(megabytes mlir-opt-22 module.mlir -o /dev/null) MB"
awk -v a="$parser" -v b="$ours" 'BEGIN { printf "  %.1f times faster\n", a / b }'

printf '%-10s %18s %18s\n' shape "small" "ten times that"
for shape in chain functions nesting constant; do
  printf '%-10s' $shape
  for n in 100000 1000000; do
    printf ' %8s s %4s MB' "$(seconds "$irscope info $shape-$n.mlir")" "$(megabytes "$irscope" info $shape-$n.mlir)"
  done
  echo
done
