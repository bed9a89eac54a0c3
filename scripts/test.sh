#!/usr/bin/env bash
# test.sh [--all] [ARGUMENT...]: installs what is missing, builds kiln with its tests, and runs the
# quick ones. --all adds those of tests/long.txt, and those that are slow to build. The other
# arguments go to ctest.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

all=OFF
options=()
for argument; do
  if [[ $argument == --all ]]; then all=ON; else options+=("$argument"); fi
done

needed+=(libgtest-dev libgmock-dev openmpi-bin python3-dev python3-venv)
wanted+=(clang gfortran libamdhip64-dev liblapack3 libopenmpi-dev oclgrind pkg-config
  pocl-opencl-icd)
install_packages
make_venv build/venv tests/python/requirements.txt
build -DKILN_BUILD_TESTS=ON -DKILN_BUILD_LONG_TESTS=$all -DKILN_WERROR=ON \
  -DKILN_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python"

if [[ $all == OFF ]]; then
  options=(--exclude-regex "^($(grep '^[^#]' tests/long.txt | paste -sd '|'))" "${options[@]}")
  trap 'say "left out the long tests, which scripts/test.sh --all runs too"' EXIT
fi
ctest --preset default --no-tests=error -j "$(nproc)" "${options[@]}"
