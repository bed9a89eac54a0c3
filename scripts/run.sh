#!/usr/bin/env bash
# Installs what is missing, builds kiln, and checks and times the example operators on the best
# backend present. Arguments go to `kiln bench matmul`.

caller=$PWD
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages
build -DKILN_BUILD_TESTS=OFF -DKILN_WERROR="${KILN_WERROR:-OFF}"

kiln=$PWD/build/bin/kiln
cd "$caller"
exec "$kiln" bench matmul "$@"
