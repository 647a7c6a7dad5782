# shellcheck shell=bash
# What the benchmarks measure with. A command is one word: a function of the benchmark's.

rounds=${ROUNDS:-7}

# seconds COMMAND: its wall time. Its output is shown only if it fails.
seconds() {
  local start=${EPOCHREALTIME/[.,]/}
  "$@" >last.log 2>&1 || { cat last.log >&2 && return 1; }
  awk "BEGIN { print (${EPOCHREALTIME/[.,]/} - $start) / 1e6 }"
}

# first_output_seconds COMMAND: the wall time until its first line on stdout.
first_output_seconds() {
  local start=${EPOCHREALTIME/[.,]/} end
  end=$("$@" 2>last.log | { read -r && echo "${EPOCHREALTIME/[.,]/}" && cat >/dev/null; }) ||
    { cat last.log >&2 && return 1; }
  awk "BEGIN { print ($end - $start) / 1e6 }"
}

median() { printf '%s\n' "$@" | sort -g | sed -n "$((($# + 1) / 2))p"; }

# report WHAT VALUE UNIT LIMIT [DETAIL]
report() {
  awk -v what="$1" -v value="$2" -v unit="$3" -v limit="$4" -v detail="${5:-}" 'BEGIN {
    printf "  %-46s %8.2f%-3s  target %s%s: %s  %s\n", what, value, unit, limit, unit,
           value + 0 <= limit + 0 ? "met" : "MISSED", detail }'
}

# timed WHAT LIMIT COMMAND: the median time, after one run to warm the caches.
timed() {
  local times=() round
  seconds "$3" >/dev/null
  for ((round = 0; round < rounds; ++round)); do times+=("$(seconds "$3")"); done
  report "$1" "$(median "${times[@]}")" " s" "$2"
}

# versus WHAT LIMIT COMMAND BASELINE [CLOCK]: the ratio of their median times. They take turns, so
# that a slow minute on the machine costs both alike.
versus() {
  local ours=() theirs=() round a b clock=${5:-seconds}
  seconds "$3" >/dev/null && seconds "$4" >/dev/null
  for ((round = 0; round < rounds; ++round)); do
    ours+=("$("$clock" "$3")") theirs+=("$("$clock" "$4")")
  done
  a=$(median "${ours[@]}") b=$(median "${theirs[@]}")
  report "$1" "$(awk "BEGIN { print $a / $b }")" x "$2" "($a s against $b s)"
}

# own_megabytes PROGRAM ARGUMENT...: the peak resident memory of that process, without its children.
own_megabytes() {
  "$@" >last.log 2>&1 &
  local pid=$! peak=0 now
  while now=$(awk '/^VmHWM/ { print $2; found = 1 } END { exit !found }' "/proc/$pid/status" 2>/dev/null); do
    peak=$now
  done
  wait "$pid" || { cat last.log >&2 && return 1; }
  awk "BEGIN { print $peak * 1024 / 1e6 }"
}
