#!/usr/bin/env bash
# Installs what is missing, builds kiln with its tests, and runs them. Arguments go to ctest.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(libgtest-dev libgmock-dev)
wanted+=(libamdhip64-dev oclgrind)
install_packages
build -DKILN_BUILD_TESTS=ON -DKILN_WERROR=ON

exec ctest --preset default --no-tests=error -j "$(nproc)" "$@"
