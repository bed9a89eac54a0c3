#!/usr/bin/env bash
# oclgrind.sh RUNTIME CONFORMANCE: the suite's small cases in a simulator that finds races and stray
# accesses. It reports them without failing, so any report fails this script.
set -euo pipefail

if [[ ! -e $1 ]]; then
  echo "Oclgrind was not found"
  exit 77
fi

# A cache of its own, since the key knows nothing of the build options below.
cache=$(mktemp -d)
reports=$cache/reports
trap 'cat "$reports" >&2; rm -r "$cache"' EXIT
export KILN_CACHE_DIR=$cache

# Oclgrind crashes if two threads compile at once. On one core, kiln and the suite use one.
core=$(awk -F '[^0-9]+' '/^Cpus_allowed_list/ {print $2}' /proc/self/status)

# Optimised, a switch on four passes reaches its unreachable default in the simulator.
export OCLGRIND_BUILD_OPTIONS=-cl-opt-disable

# Not OCLGRIND_LOG, since each test's context would overwrite the reports of the one before.
KILN_OPENCL_LIBRARY=$1 OCLGRIND_DATA_RACES=1 OCLGRIND_MAX_ERRORS=10 OCLGRIND_NUM_THREADS=1 \
  taskset -c "$core" "$2" --backend=opencl --also-config=gpu \
  --gtest_filter='Built.Teams*:Built.ABarrier*:*.FusedSum:*.EmptyRows*:*.NonFinite*:*.SmallCaseOfEachFamily:ElementKernels.*' 2>"$reports" || exit 1
[[ ! -s $reports ]]
