#!/usr/bin/env bash
# Times the first dataflow graph in the window, on the corpus models and on graphs of awkward shapes.
source "$(dirname "$0")/common"
"$root/build/tests/app_tests" "[benchmark][dataflow]"
