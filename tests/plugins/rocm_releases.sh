#!/usr/bin/env bash
# rocm_releases.sh KILN MOCKS: checks which ROCm the hip plugin opens. MOCKS has a ROCm for each
# major release.
set -euo pipefail
kiln=$1 mocks=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset ROCM_PATH KILN_HIP_LIBRARY KILN_HIPRTC_LIBRARY
export OCL_ICD_VENDORS=libabsent-driver.so

# expect PATTERN VARIABLE=VALUE...
expect() {
  local pattern=$1
  shift
  env "$@" "$kiln" backends >"$work/listing"
  if ! grep -q -- "$pattern" "$work/listing"; then
    echo "with $*, nothing matches '$pattern' in:"
    cat "$work/listing"
    exit 1
  fi
}

for release in 5 6 7; do
  expect "hip:0.*Mock GPU.*gfx942.*HIP $release\.1" ROCM_PATH="$mocks/$release"
done
expect 'HIP 7\.1' LD_LIBRARY_PATH="$mocks/5/lib:$mocks/6/lib:$mocks/7/lib"
expect 'HIP 6\.1' LD_LIBRARY_PATH="$mocks/7/lib" ROCM_PATH="$mocks/6"
expect 'HIP 5\.1' KILN_HIP_LIBRARY="$mocks/5/lib/libamdhip64.so.5" ROCM_PATH="$mocks/7"
if ! ldd "$kiln" | grep -q 'lib[at]san'; then # A sanitiser's library has to come first.
  expect 'HIP 6\.1' LD_PRELOAD="$mocks/6/lib/libamdhip64.so.6" ROCM_PATH="$mocks/7"
fi

# Empty files hide this machine's own libraries from the loader.
mkdir "$work/lib"
touch "$work"/lib/libamdhip64.so.{5,6,7}
expect "$work/lib/libamdhip64.so.7: file too short" ROCM_PATH="$work" LD_LIBRARY_PATH="$mocks/6/lib"
if [[ ! -e /opt/rocm ]]; then
  names='libamdhip64.so.7, libamdhip64.so.6, libamdhip64.so.5'
  expect "found none of $names in /absent/lib, the loader's path, /opt/rocm/lib" \
    ROCM_PATH=/absent LD_LIBRARY_PATH="$work/lib"
fi
