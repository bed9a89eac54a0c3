#!/usr/bin/env bash
# build-wheel.sh [PYTHON_VERSION...]: builds wheels with every plugin, for any x86-64 Linux with
# glibc 2.28 or later, into build/wheels. The default is this python3's version. The compiler and
# the libraries come from conda-forge, through micromamba, and HIP's headers from this machine.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

(($# > 0)) || set -- "$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')"
for version; do
  [[ $version =~ ^3\.[0-9]+$ ]] || die "'$version' is no version of Python: write build-wheel.sh 3.12"
done
has_command micromamba || die "this takes micromamba, which is not on the PATH"
provided libamdhip64-dev || apt_install libamdhip64-dev ||
  die "HIP's headers were not found: set ROCM_PATH, or install libamdhip64-dev"

work=$PWD/build/manylinux
tools=$work/tools
if ! cmp -s packaging/manylinux.yml "$tools/made-from.yml"; then
  rm -rf "$work"
  micromamba create --quiet --yes --prefix "$tools" --file packaging/manylinux.yml
  rm "$tools"/lib/gcc/*/*/specs # All that it adds is this folder, to every file's search path.
  cp packaging/manylinux.yml "$tools/made-from.yml"
fi

# They may lie among this machine's C library's headers, which the compiler must not see.
for prefix in "${ROCM_PATH:-/opt/rocm}" /usr/local /usr; do
  if [[ -e $prefix/include/hip/hiprtc.h ]]; then
    ln -sfn "$prefix/include/hip" "$tools/include/hip"
    break
  fi
done

# Those systems' libstdc++ predates C++20, so each file has a private copy of what it uses.
export LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL,--gc-sections"
export CXX=$tools/bin/x86_64-conda-linux-gnu-g++ CXXFLAGS="" PATH=$tools/bin:$PATH
unset CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH

for version; do
  python=$work/python$version/bin/python
  [[ -x $python ]] || micromamba create --quiet --yes --prefix "$work/python$version" \
    --override-channels --channel conda-forge "python=$version" pip
  "$python" -m pip install --quiet -r packaging/requirements.txt

  say "building for Python $version"
  rm -rf "$work/unchecked"
  "$python" -m pip wheel . --verbose --no-deps --no-build-isolation --wheel-dir "$work/unchecked" \
    -C build-dir="$work/build$version" \
    -C cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -C cmake.define.CMAKE_PREFIX_PATH="$tools;$tools/targets/x86_64-linux" \
    -C cmake.define.CUDAToolkit_ROOT="$tools" \
    -C cmake.define.KILN_CUDA_LIBRARY_DIR= \
    -C cmake.define.KILN_HIP_INCLUDE_DIR="$tools/include"
  if grep . "$work/build$version/left-out.txt" >&2; then die "a wheel must have every plugin"; fi
  "$python" -m auditwheel repair --plat manylinux_2_28_x86_64 --only-plat \
    --wheel-dir build/wheels "$work"/unchecked/*.whl
done
