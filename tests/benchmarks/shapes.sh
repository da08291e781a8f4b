#!/usr/bin/env bash
# Times every command, and the window, on inputs of awkward shapes at three sizes, to show work that grows faster than its input.
# Arguments name the shapes to run; by default, all.
source "$(dirname "$0")/common"
sizes=(2000 20000 200000)

# Prints a module of about $2 ops in the shape $1. Every hundredth addition has a twin for cse to remove.
module() {
  awk -v shape="$1" -v n="$2" '
    function additions(count,   last) {
      for (last = "%x"; count-- > 0; last = "%v" v) {
        print "%v" ++v " = arith.addi " last ", %x : i32"
        if (v % 100 == 1) print "%t" v " = arith.addi " last ", %x : i32\nmemref.store %t" v ", %m[] : memref<i32>"
      }
      print "memref.store " last ", %m[] : memref<i32>"
    }
    function begin() { print "func.func @f" ++f "(%x: i32, %c: i1, %m: memref<i32>) {" }
    function end() { print "return\n}" }
    BEGIN {
      if (shape == "functions") for (i = 0; i < n / 20; i++) { begin(); v = 0; additions(15); end() }
      else begin()
      if (shape == "block" || shape == "steps") additions(shape == "block" ? n : 20)
      if (shape == "blocks") for (i = 0; i < n / 4; i++) {
        additions(2); print "cf.cond_br %c, ^b" i ", ^b" int(i / 2) "\n^b" i ":" }
      if (shape == "nesting") for (nest = 0; nest < n / 1000; nest++) {
        for (i = 0; i < 200; i++) { print "scf.if %c {"; additions(3) }
        for (i = 0; i < 200; i++) print "}" }
      if (shape == "constant") {
        printf "%%w = arith.constant dense<\"0x"
        for (i = 0; i < 50 * n; i++) printf "%08X", i
        print "\"> : tensor<" 50 * n "xi32>\n%s = bufferization.to_buffer %w : tensor<" 50 * n "xi32> to memref<" 50 * n "xi32>"
        print "memref.dealloc %s : memref<" 50 * n "xi32>"; additions(20) }
      if (shape != "functions") end()
    }'
}

# Makes NAME.mlir, NAME.log, and NAME-other.log of a run that differs only in its last pass.
make_inputs() { # SHAPE SIZE
  local name=$1-$2 passes=cse,convert-arith-to-llvm
  [[ -f $name-other.log ]] && return
  [[ $1 == steps ]] && passes=$(printf 'cse,%.0s' $(seq $(($2 / 20))))convert-arith-to-llvm
  module "$1" "$2" | mlir-opt-22 -o "$name.mlir"
  echo "builtin.module(func.func($passes))" >"$name.passes"
  log() { mlir-opt-22 "$name.mlir" "-pass-pipeline=builtin.module(func.func($1))" -mlir-print-ir-after-all -o "$2"; }
  log "$passes" "$name-after.mlir" 2>"$name.log"
  log "${passes%,*},convert-arith-to-emitc" /dev/null 2>"$name-other.log"
}

commands=(
  'info @.mlir' 'steps @.log' 'show @.log' 'find @.log --op arith.addi' 'check @.log' 'diff @.mlir @-after.mlir'
  'diff @.log' 'diff @.log @-other.log' 'run @.mlir --pipeline PASSES' 'export @.mlir --view dataflow -o out.svg'
  'export @.mlir --view cfg -o out.svg' 'export @.log --view diff -o out.svg' 'report @.log -o out.html'
)
for shape in ${@:-functions block blocks nesting constant steps}; do
  printf '%-44s %8d %8d %8d %7s\n' "$shape" "${sizes[@]}" growth
  for size in "${sizes[@]}"; do make_inputs "$shape" "$size"; done
  for command in "${commands[@]}"; do
    times=()
    for size in "${sizes[@]}"; do
      line=${command//@/$shape-$size}
      times+=("$(RUNS=1 WARMUP=0 seconds "timeout 120 $irscope ${line/PASSES/\'$(<"$shape-$size.passes")\'}")")
    done
    printf '  %-42s %8s %8s %8s %7.1f\n' "${command//@/x}" "${times[@]}" "$(ratio "${times[2]}" "${times[1]}")"
  done
  for size in "${sizes[@]}"; do "$root/tests/benchmarks/window.sh" "$work/$shape-$size.log" >"window-$size.txt"; done
  for figure in 'first text' 'next step.*worst' 'longest stall'; do
    mapfile -t times < <(for size in "${sizes[@]}"; do awk "/$figure/ { print \$(NF - 1) / 1000 }" "window-$size.txt"; done)
    printf '  %-42s %8.3f %8.3f %8.3f %7.1f\n' "window: ${figure/.\*/, }" "${times[@]}" "$(ratio "${times[2]}" "${times[1]}")"
  done
done
