#!/usr/bin/env bash
# check-rocm.sh [INCLUDE_DIR...]: has the hip plugin in build/ compile each operation's kernels for
# gfx942 with hiprtc 6, which comes from conda-forge through micromamba. It needs no GPU. It first
# checks what the plugin assumes of HIP against the headers in each INCLUDE_DIR.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

for headers; do
  say "checking the headers in $headers"
  [[ -e $headers/hip/hip_runtime_api.h ]] || die "there is no hip/hip_runtime_api.h in $headers"
  "${CXX:-c++}" -std=c++20 -fsyntax-only -D__HIP_PLATFORM_AMD__ -I backends -isystem "$headers" \
    backends/hip/amd/abi.cpp
done

[[ -e build/lib/kiln/libkiln_hip.so ]] || die "build/ has no hip plugin: run scripts/test.sh first"
rocm=$PWD/build/rocm6
if [[ ! -e $rocm/lib/libhiprtc.so.6 ]]; then
  has_command micromamba || die "this takes micromamba, which is not on the PATH"
  micromamba create --quiet --yes --prefix "$rocm" --override-channels --channel conda-forge \
    hip-runtime-amd=6.3.3
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# try ARCHITECTURE OPERATION ARGUMENT...
try() {
  # This ROCm needs a newer C++ library than the system may have.
  ROCM_PATH=$rocm LD_PRELOAD=$rocm/lib/libstdc++.so.6 KILN_CACHE_DIR=$work/cache \
    build/bin/kiln gen "${@:2}" -b hip --arch "$1" --compile -o "$work/kernels" >"$work/log" 2>&1
}

gen() {
  say "hiprtc 6 on gfx942: $*"
  try gfx942 "$@" || die "$(<"$work/log")"
}

operator=examples/operators/p2-tet-m0.mtx
gen matmul "$operator"
gen matmul "$operator" --layout packed --dtype f32
gen matmul "$operator" --variant panel-async:default
gen reduce --rows 4 --cols 100000 --op error-norm --dtype f16
gen reduce --rows 1000 --cols 8
gen cholesky --order 10,70 --nrhs 3
gen element tests/support/mix.kiln
gen element examples/stiffness.kiln --layout u=restricted,v=atomic
grep -q mfma_f64 "$work"/kernels/*.hip || die "no kernel uses the matrix cores"

say "hiprtc 6 on an architecture that is newer than it"
if try gfx950 matmul "$operator" || ! grep -q 'cannot compile for gfx950' "$work/log"; then
  die "gfx950 was not refused: $(<"$work/log")"
fi
