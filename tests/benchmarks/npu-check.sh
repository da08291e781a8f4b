#!/usr/bin/env bash
# Times `irscope check`, whole process, beside dot's layout of 1,000 tasks, then on awkward shapes at two sizes.
source "$(dirname "$0")/common"

# Prints a schedule of $2 tasks in the shape $1.
awkward() {
  awk -v shape="$1" -v n="$2" '
    function buffer(name, place, type) { print "%" name " = VPURT.DeclareBuffer " place " -> " type }
    function barriers(clause, name) { return " " clause "(%" name " : !VPURT.Barrier)" }
    function kernel(clauses, from, to) {
      print "VPURT.Task" clauses " {\nVPUIP.SW.Kernel @k inputs(%" from " : !T) outputs(%" to " : !T) on tile 0\n}"
    }
    BEGIN {
      srand(1)
      print "!T = memref<4xui8>\nmodule attributes {config.arch = #config.arch_kind<NPU37XX>} {\nfunc.func @main() {"
      stripe = shape == "stripes" ? "memref<8x4xui8, {strides = [" 4 * n ", 1]}>" : "!T"
      for (i = 0; i < n; i++) buffer(i, "<DDR> <" 4 * i ">", stripe)
      for (i = 0; i < (shape == "tangle" ? n : 1); i++) print "%b" i " = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier"
      for (i = 0; i < n; i++) {
        earlier = i - 1 - int(rand() * 1000)
        if (shape == "stripes") print "VPURT.Task {\nVPUIP.NNDMA {port = " i % 2 "} outputs(%" i " : !T)\n}"
        else if (shape == "fan") kernel(barriers(i < n / 2 ? "updates" : "waits", "b0"), i % (n / 2), i)
        else if (earlier < 0) kernel(barriers("updates", "b" i), i, i)
        else kernel(barriers("waits", "b" earlier) barriers("updates", "b" i), earlier, i)
      }
      print "return\n}\n}"
    }'
}

if [[ ! -f complete ]]; then
  for n in 1000 100000 1000000; do "$root/build/tests/make-schedule" $n >network-$n.mlir; done
  for n in 10000 100000; do
    "$root/build/tests/make-schedule" $n 100 >100-races-$n.mlir
    sed 's/ waits([^)]*)//' 100-races-$n.mlir >no-waits-$n.mlir
    for shape in stripes fan tangle; do awkward $shape $n >$shape-$n.mlir; done
  done
  # The graph that a patched compiler would dump: tasks, barriers, and the order within each queue.
  awk 'function barrier(clause) { return match($0, clause "\\(%b[0-9]+") ? substr($0, RSTART + length(clause) + 2, RLENGTH - length(clause) - 2) : "" }
    function follow(queue) { if (queue in last) print last[queue] " -> t" task; last[queue] = "t" task }
    BEGIN { print "digraph {" }
    /VPURT.Task/ { task++; if (b = barrier("waits")) print b " -> t" task; if (b = barrier("updates")) print "t" task " -> " b }
    match($0, /port = [0-9]|cluster_id = [0-9]|on tile [0-9]/) { follow(substr($0, RSTART, RLENGTH)) }
    END { print "}" }' network-1000.mlir >network-1000.dot
  touch complete
fi

printf '%-42s %7s s\n' "dot, 1,000 tasks" "$(RUNS=3 seconds "dot -Tplain network-1000.dot")"
for n in 1000 100000 1000000; do
  printf '%-42s %7s s %5s MB\n' "irscope check, $n tasks, $(($(stat -c %s network-$n.mlir) / 1000000)) MB" \
    "$(RUNS=$((n > 100000 ? 1 : 5)) seconds "$irscope check network-$n.mlir")" "$(megabytes "$irscope" check network-$n.mlir)"
done

printf '%-10s %18s %18s\n' shape "10,000 tasks" "100,000 tasks"
for shape in 100-races no-waits stripes fan tangle; do
  printf '%-10s' $shape
  for n in 10000 100000; do
    printf ' %8s s %4s MB' "$(RUNS=1 seconds "$irscope check $shape-$n.mlir")" "$(megabytes "$irscope" check $shape-$n.mlir)"
  done
  echo
done
