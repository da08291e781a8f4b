#!/usr/bin/env bash
# Times `irscope export` of large schedules beside `dot` on the same barrier graph at 1,000 tasks, then the window.
source "$(dirname "$0")/common"
sizes=(1000 100000 1000000)

for tasks in "${sizes[@]}"; do
  [ -f "$tasks.mlir" ] || "$root/build/tests/make-schedule" "$tasks" >"$tasks.mlir"
done
# What engineers feed to dot today: a node for each task and barrier, an edge for each wait and update.
awk 'function barriersIn(clause) {
       if (!match($0, clause "\\([^:]*")) return "{}"
       names = substr($0, RSTART + length(clause) + 1, RLENGTH - length(clause) - 1)
       gsub(/[%,]/, " ", names)
       return "{" names "}" }
     BEGIN { print "digraph {" }
     /VPURT.Task/ { print barriersIn("waits") " -> task" NR " -> " barriersIn("updates") }
     END { print "}" }' 1000.mlir >1000.dot
peer=$(seconds "dot -Tsvg 1000.dot -o dot.svg")

printf '%-9s %8s %9s %9s %s\n' view tasks time memory "of dot's ${peer} s for 1,000 tasks"
for tasks in "${sizes[@]}"; do
  for view in barriers cmx; do
    command=("$irscope" export "$tasks.mlir" --view "$view" -o out.svg)
    time=$(RUNS=$((tasks > 100000 ? 1 : 5)) seconds "${command[*]}")
    printf '%-9s %8d %7.3f s %6d MB %5.2f\n' "$view" "$tasks" "$time" "$(megabytes "${command[@]}")" "$(ratio "$time" "$peer")"
  done
done

"$root/build/tests/app_tests" "[schedule-frames]" | grep -E ' ms'
