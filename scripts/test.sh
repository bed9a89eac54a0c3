#!/usr/bin/env bash
# Installs what is missing, builds kiln with its tests, and runs them. Arguments go to ctest.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(libgtest-dev libgmock-dev openmpi-bin python3-dev python3-venv)
wanted+=(clang gfortran libamdhip64-dev liblapack3 libopenmpi-dev oclgrind pkg-config
  pocl-opencl-icd)
install_packages
make_venv build/venv tests/python/requirements.txt
build -DKILN_BUILD_TESTS=ON -DKILN_WERROR=ON \
  -DKILN_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python"

exec ctest --preset default --no-tests=error -j "$(nproc)" "$@"
