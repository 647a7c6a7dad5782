# shellcheck shell=bash
# PoCL, an OpenCL implementation for CPUs, is the peer of the CPU device. It needs another version of
# LLVM than ours, so it has a conda environment of its own.

pocl_key=$(sha256sum <"${root:?}/setup/pocl.txt")
pocl=${cache:?}/pocl-${pocl_key:0:16}

install_pocl() {
  [[ -e $pocl/.complete ]] && return
  local conda
  find_conda
  echo "cudastages: installing PoCL in $pocl (once)"
  rm -rf "$pocl" # what an interrupted attempt left
  "$conda" create --yes --quiet --prefix "$pocl" --override-channels --channel conda-forge \
    --file "$root/setup/pocl.txt" || fail "${conda##*/} could not install PoCL; run this again to retry"
  touch "$pocl/.complete"
}

# build_with_pocl SOURCE PROGRAM
build_with_pocl() {
  locked "$pocl.lock" "installing PoCL" install_pocl
  g++ -O2 -std=c++20 "$1" -o "$2" -isystem "$pocl/include" "$pocl/lib/libOpenCL.so" "-Wl,--disable-new-dtags,-rpath,$pocl/lib"
}

# on_pocl COMMAND...: with one worker thread. PoCL counts the machine's cores, not the allowed ones.
on_pocl() {
  OCL_ICD_VENDORS=$pocl/etc/OpenCL/vendors POCL_CACHE_DIR=$PWD/pocl-cache POCL_CPU_MAX_CU_COUNT=1 "$@"
}
