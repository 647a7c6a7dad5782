# shellcheck shell=bash
# What --trace and --check cost on the CPU device, and what tracing costs on a GPU if there is one.

cp "${root:?}"/tests/bench/data/cpu/{kernels.cu,kernels.cuh,*.h} "$root/tests/stages/runtime/tracer/data/launches.cu" .

# pass OPTION... -- WORK:SIZE:PASSES: the best seconds of one launch, as the program measured it.
pass() { cudastages kernels.cu -O2 --device cpu --quiet "$@" 2>last.log | cut -d' ' -f2; }

# cost WHAT WORK:SIZE:PASSES. The modes take turns, so that a slow minute costs all alike.
cost() {
  local what=$1 plain=() traced=() checked=() round
  shift
  for ((round = 0; round < ${rounds:?}; ++round)); do
    plain+=("$(pass --no-check -- "$@")") traced+=("$(pass --no-check --trace -- "$@")") checked+=("$(pass --check -- "$@")")
  done
  local base mine
  base=$(median "${plain[@]}")
  mine=$(median "${traced[@]}")
  report "--trace, $what" "$(awk "BEGIN { print $mine / $base }")" x 2 "($mine s against $base s)"
  mine=$(median "${checked[@]}")
  report "--check, $what" "$(awk "BEGIN { print $mine / $base }")" x 6 "($mine s against $base s)"
}
cost "stencil 2048²" stencil:2048:9
cost "tiled product 512³" product:512:5

# The program's own peak, which it prints last.
megabytes=$(cudastages launches.cu --device cpu --no-check --trace --quiet -- 1000000 2>last.log | awk 'END { print $1 }')
report "memory of a million traced launches" "$megabytes" " MB" 50

if cudastages launches.cu --device gpu --quiet --out gpu -- 1 >last.log 2>&1; then
  loop() { cudastages launches.cu --device gpu --quiet --out gpu "$@" -- 10000 2>last.log | awk 'NR == 1 { print $4 }'; }
  bare=() traced=()
  for ((round = 0; round < rounds; ++round)); do
    bare+=("$(loop --run-with env)") traced+=("$(loop --trace)") # --run-with loads no tracer
  done
  mine=$(median "${traced[@]}") base=$(median "${bare[@]}")
  report "--trace on the GPU, 10,000 launches" "$(awk "BEGIN { print $mine / $base }")" x 1.5 \
    "($mine s against $base s)"
fi
