#!/usr/bin/env bash
# Checks that the main job runs in a CMake project that fetches this repository's latest commit, and
# from its installation. That is a whole second build of core and the plugins, so .ci/run turns most
# plugins off. Arguments go to CMake.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(git)
install_packages

options=(-G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  -DKILN_URL="file://$PWD" -DKILN_COMMIT="$(git rev-parse HEAD)")
options+=("$(launcher_option)")

checkout=$PWD
enter_scratch_folder
cp -r "$checkout/tests/packages/fetched" project
cp "$checkout/examples/product.c" project

cmake -S project -B build "${options[@]}" "$@"
cmake --build build --target product
build/product cpu

say "the project's installation"
cmake --install build --prefix prefix >/dev/null
if find prefix ! -type d ! -name product ! -name 'libkiln*.so*' | grep .; then
  die "kiln installed more than libkiln and the plugins"
fi
rm -rf build
prefix/bin/product cpu
