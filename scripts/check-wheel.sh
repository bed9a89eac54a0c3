#!/usr/bin/env bash
# Builds the manylinux wheel for this python3, and checks that it works outside the checkout with no
# compiler on the PATH. That is one more whole build, so it is not part of CI.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(pocl-opencl-icd python3-venv)
install_packages
scripts/build-wheel.sh

checkout=$PWD
enter_scratch_folder
unset PYTHONPATH LD_LIBRARY_PATH
python3 -m venv venv
tag=cp$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("py_version_nodot"))')
wheels=("$checkout"/build/wheels/*-"$tag"-*.whl)
venv/bin/pip install --quiet --disable-pip-version-check "${wheels[-1]}[cuda13]"

mkdir commands
ln -s "$(command -v ld)" commands # PoCL links each kernel.
check_package() {
  local run=(env PATH="$PWD/commands" venv/bin/python)
  "${run[@]}" "$checkout/tests/python/installed.py"
  "${run[@]}" -m kiln bench matmul --n 4096 --tune model
}

say "the wheel"
check_package

say "NVIDIA's compilers"
for backend in ptx cuda; do
  venv/bin/kiln gen matmul "$checkout/examples/operators/p2-tri-m6.mtx" -b $backend \
    --variant stream-c --compile -o $backend >/dev/null
done

say "the package, moved"
mkdir "moved here"
mv venv/lib/python*/site-packages/kiln "moved here"
PYTHONPATH="$PWD/moved here" check_package
