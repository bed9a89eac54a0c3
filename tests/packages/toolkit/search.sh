#!/usr/bin/env bash
# search.sh PROBE MOCK: puts a library in each place, and takes the copies away as they are found.
set -euo pipefail

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
probe=$root/packages/kiln/lib/kiln/probe
install -D "$1" "$probe"
touch "$root/packages/kiln/__init__.py"
export CUDA_HOME=$root/home CUDA_PATH=$root/path CONDA_PREFIX=$root/conda
export LD_LIBRARY_PATH=$root/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

cuda13=("$root"/{loader,packages/nvidia/cu13/lib,{home,path,conda}/{lib64,lib}}/libmock.so.13)
cuda12=("$root"/{loader,packages/nvidia/nvjitlink/lib,{home,path,conda}/{lib64,lib}}/libmock.so.12)
for file in "${cuda13[@]}" "${cuda12[@]}" "$root/named.so"; do install -D "$2" "$file"; done

# expect DRIVER TEXT
expect() {
  local found
  found=$(DRIVER=$1 "$probe") || true
  [[ $found == "$2"* ]] && return
  echo "with the driver $1, expected '$2', but got '$found'" >&2
  exit 1
}

expect 12080 "${cuda12[0]}"
expect 14000 "${cuda13[0]}"
expect none "${cuda13[0]}"
MOCK_LIBRARY=$root/named.so expect 13000 "$root/named.so"
MOCK_LIBRARY=$root/absent.so expect 13000 "$root/absent.so: cannot open"
for file in "${cuda13[@]}" "${cuda12[@]}"; do
  expect 13000 "$file"
  rm "$file"
done
expect 13000 "found no libmock of CUDA 12 to 13: set CUDA_HOME"
