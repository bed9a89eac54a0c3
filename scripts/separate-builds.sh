#!/usr/bin/env bash
# Checks that kiln works with no plugin, and that each plugin builds alone against the installation.
# Run scripts/test.sh first: this installs from build/, and takes the plugins that were built there.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

work=$PWD/build/separate
prefix=$work/prefix
kiln=$prefix/bin/kiln
operator=$prefix/share/kiln/operators/p2-tri-m6.mtx
export KILN_CACHE_DIR=$work/cache
unset KILN_PLUGIN_PATH
rm -rf "$work"

# Unoptimised, since this checks the build and not the code.
options=(-G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None -DKILN_WERROR=ON)
options+=("$(launcher_option)")

# build_plugin NAME SOURCE [OPTION...]
build_plugin() {
  local name=$1 source=$2
  shift 2
  say "building $source alone $*"
  cmake -S "$source" -B "$work/$name" "${options[@]}" -DCMAKE_PREFIX_PATH="$prefix" "$@"
  cmake --build "$work/$name"
  cmake --install "$work/$name" --prefix "$prefix"
  tests/plugins/exports.sh "$work/$name/lib/kiln/libkiln_$name.so"
  "$kiln" gen matmul "$operator" -b "$name" --variant stream-c -o "$work/$name/kernels" >/dev/null
}

say "core with no plugin"
cmake -S . -B "$work/core" "${options[@]}" -DKILN_PLUGIN_{PTX,CUDA,HIP,OPENCL,CPU}=OFF
if grep -q backends/ "$work/core/build.ninja"; then die "core's build uses a backend's files"; fi
for component in core devel; do
  cmake --install build --component $component --prefix "$prefix" >/dev/null
done
status=0
"$kiln" bench matmul --n 64 || status=$?
((status == 3)) || die "with no plugin, kiln exited with $status, not 3"

for name in ptx cuda hip opencl cpu; do
  if [[ -e build/lib/kiln/libkiln_$name.so ]]; then build_plugin "$name" "plugins/$name"; fi
done
if [[ -e build/lib/kiln/libkiln_cuda.so && -e build/lib/kiln/libkiln_hip.so ]]; then
  build_plugin hip plugins/hip -DKILN_HIP_PLATFORM=nvidia
  KILN_PLUGIN_PATH=$work/hip/lib/kiln build/bin/kiln_plugin_tests --gtest_filter='Compiles.*' --gtest_brief=1
fi

# A copy, so that it can reach nothing of this tree.
cp -r plugins/example "$work/example-source"
build_plugin example "$work/example-source"
"$prefix/bin/kiln-conformance" --backend=example --gtest_filter='*.FusedSum' --gtest_brief=1

say "programs that link kiln::kiln and kiln::builder"
cmake -S tests/plugins/user -B "$work/user" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/user"
"$work/user/user"
"$work/user/writer"
