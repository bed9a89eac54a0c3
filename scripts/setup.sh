# shellcheck shell=bash
# What the scripts share: finding or installing dependencies, and building. Source this file.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# Builds in sibling folders then share their objects, even under Python, which may set LC_CTYPE.
export CCACHE_BASEDIR=$PWD CCACHE_SLOPPINESS=locale
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf 'kiln: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

# Looks where CMake and the compiler would, so that it does not matter how a library was installed.
has_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -n $prefix && -e $prefix/include/$1 ]] && return
  done
  "${CXX:-c++}" -x c++ -E - <<<"#include <$1>" &>/dev/null
}

has_library() { [[ $("${CXX:-c++}" -print-file-name="$1" 2>/dev/null) == /* ]]; }

# Removing PoCL without purging it leaves its .icd file, so look for the library that this names.
has_pocl() {
  local library
  while read -r library; do
    if [[ $library == /* ]]; then [[ -e $library ]]; else has_library "$library"; fi && return
  done < <(grep -Rhs pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}")
  return 1
}

# Whether this machine has what the named Debian package provides: by default, a command so named.
provided() {
  case $1 in
    dpkg-dev) has_command dpkg-shlibdeps ;;
    g++) has_command "${CXX:-c++}" ;;
    ninja-build) has_command ninja ;;
    libamdhip64-dev) has_header hip/hiprtc.h || [[ -e ${ROCM_PATH:-/opt/rocm}/include/hip/hiprtc.h ]] ;;
    libboost-dev) has_header boost/dll.hpp ;;
    libclang-rt-22-dev) CXX=clang++-22 has_library "libclang_rt.fuzzer-$(uname -m).a" ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    libfmt-dev) has_header fmt/core.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    liblapack3) has_library liblapack.so.3 || has_library libopenblas.so.0 ;;
    libopenmpi-dev) has_command mpicxx && mpicxx -x c++ -E - <<<'#include <mpi.h>' &>/dev/null ;;
    libyaml-cpp-dev) has_header yaml-cpp/yaml.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    ocl-icd-opencl-dev) has_library libOpenCL.so ;;
    opencl-headers) has_header CL/cl.h ;;
    openmpi-bin) has_command mpirun ;;
    pocl-opencl-icd) has_pocl ;;
    python3-dev)
      has_command python3 &&
        [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]]
      ;;
    python3-venv) python3 -c 'import ensurepip' &>/dev/null ;;
    *) has_command "$1" ;;
  esac
}

# Prints those of the named packages that are not provided.
missing() {
  local package
  for package; do provided "$package" || echo "$package"; done
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  has_command apt-get || return
  if ((EUID == 0)); then
    say "installing $*"
  else
    has_command sudo || return
    say "installing $*, through sudo"
    apt=(sudo "${apt[@]}")
  fi
  # One unreachable repository fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || say "could not update every package list"
  # Not every release has every package, and one unknown name would stop the rest.
  local package known=()
  for package; do
    if apt-cache show "$package" &>/dev/null; then known+=("$package"); fi
  done
  "${apt[@]}" install -y --no-install-recommends "${known[@]}" >&2 && ((${#known[@]} == $#))
}

# kiln builds without the `wanted` packages, but slower or with less in it. Scripts add to both.
needed=(g++ cmake ninja-build libboost-dev libyaml-cpp-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev)
wanted=(ccache ocl-icd-opencl-dev opencl-headers)

install_packages() {
  local absent
  mapfile -t absent < <(missing "${needed[@]}" "${wanted[@]}")
  if ((${#absent[@]} == 0)) || apt_install "${absent[@]}"; then return; fi

  say "cannot install these Debian packages, which takes apt and root or sudo: ${absent[*]}"
  mapfile -t absent < <(missing "${needed[@]}")
  if ((${#absent[@]} > 0)); then
    say "install at least these or their equivalents, and run this again: ${absent[*]}"
    exit 1
  fi
  say "going on without them"
}

# make_venv FOLDER REQUIREMENTS
make_venv() {
  [[ -x $1/bin/pip ]] || python3 -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile --disable-pip-version-check -r "$2" >&2
}

# Moves to an empty folder outside the checkout, which holds kiln's cache and is removed at exit.
enter_scratch_folder() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  export KILN_CACHE_DIR=$scratch/cache
  unset KILN_PLUGIN_PATH KILN_CONFIG_PATH
}

launcher_option() { echo "-DCMAKE_CXX_COMPILER_LAUNCHER=$(has_command ccache && echo ccache)"; }

# Configures build/ with the given CMake options.
configure() { cmake --preset default "$(launcher_option)" "$@" >&2; }

# Configures and builds, then repeats which plugins were left out, since that has scrolled away.
build() {
  configure "$@"
  cmake --build --preset default >&2
  cat build/left-out.txt >&2
}
