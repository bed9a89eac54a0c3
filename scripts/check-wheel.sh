#!/usr/bin/env bash
# Checks that the last commit works outside the checkout, from `pip install` of its wheel and of its
# git URL. It builds kiln twice more, so it is not part of CI. The wheel is left in build/wheel.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(git python3-dev python3-venv)
install_packages

root=$PWD
enter_scratch_folder
unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1

# With the same relative paths in both builds, ccache spares most of the second.
export TMPDIR=$PWD CCACHE_BASEDIR=$PWD SKBUILD_BUILD_DIR=build
if has_command ccache; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi

# check_main_job VENV
check_main_job() {
  "$1/bin/python" "$root/tests/python/installed.py"
  "$1/bin/kiln" bench matmul "$root/examples/operators/p2-tri-m6.mtx" --n 4096 --tune model
}

say "the wheel"
git clone --quiet "file://$root" source
python3 -m venv from-wheel
from-wheel/bin/pip wheel --quiet --no-deps --wheel-dir wheel ./source
rm -rf source "$root/build/wheel"
mkdir -p "$root/build"
cp -r wheel "$root/build/"
from-wheel/bin/pip install --quiet wheel/kiln_kernels-*.whl
check_main_job from-wheel

say "the package, moved"
mkdir "moved here"
mv from-wheel/lib/python*/site-packages/kiln "moved here"
PYTHONPATH="moved here" check_main_job from-wheel

say "the git URL"
python3 -m venv from-git
from-git/bin/pip install --quiet "git+file://$root@$(git -C "$root" rev-parse HEAD)"
check_main_job from-git
