# shellcheck shell=bash
# A build with every artifact saved, against plain nvcc.

cp "${root:?}/examples/hello.cu" "$root/tests/bench/data/thrust_sort.cu" .
three=("-gencode=arch=compute_75,code=sm_75" "-gencode=arch=compute_80,code=sm_80"
  "-gencode=arch=compute_90,code=sm_90")

plain() { nvcc hello.cu -arch=sm_75 -o plain; }
cold() { rm -rf cold && cudastages hello.cu --no-run --out cold; }
plain_three() { nvcc hello.cu "${three[@]}" -o plain; }
cold_three() { rm -rf cold && cudastages hello.cu "${three[@]}" --no-run --out cold; }
plain_thrust() { nvcc thrust_sort.cu -arch=sm_75 -o plain; }
cold_thrust() { rm -rf cold && cudastages thrust_sort.cu --no-run --out cold; }
unchanged() { cudastages hello.cu --no-run; }

# Each edit changes both the kernel and the host code. The host prints first, with or without a GPU.
edit() { sed "s/x \* x/x * x + $RANDOM/" hello.cu >edited.cu; }
edit_and_run() { edit && cudastages edited.cu --quiet; }
plain_edit_and_run() { edit && nvcc edited.cu -arch=sm_75 && { ./a.out || true; }; }

versus "cold hello.cu" 0.9 cold plain
versus "cold hello.cu, three architectures" 0.9 cold_three plain_three
versus "cold Thrust sort" 0.9 cold_thrust plain_thrust
versus "from an edit to the first output" 0.9 edit_and_run plain_edit_and_run first_output_seconds
versus "unchanged rebuild" 0.1 unchanged plain
report "our own memory, Thrust sort with --explain" \
  "$(own_megabytes cudastages thrust_sort.cu --explain --no-run)" " MB" 100

launcher() { "$root/cudastages" --version; }
direct() { cudastages --version; }
times=()
for _ in {1..21}; do times+=("$(awk "BEGIN { print ($(seconds launcher) - $(seconds direct)) * 1e3 }")"); done
report "time that the launcher adds" "$(median "${times[@]}")" " ms" 30
