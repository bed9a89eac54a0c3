#!/usr/bin/env bash
# Checks that a product and an element kernel run outside the checkout: from an installation that
# has been moved, and from pip, of this folder and of its last commit's git URL. Then checks the
# packages. Run scripts/test.sh first: this takes what was built in build/.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(git pkg-config python3-dev python3-venv)
wanted+=(dpkg-dev file)
install_packages

checkout=$PWD
enter_scratch_folder
cp -r "$checkout/tests/packages/installed" project
cp "$checkout"/examples/{product.c,product.cpp,stiffness.c} project
install -D {"$checkout"/,}examples/stiffness.kiln

operator=share/kiln/operators/p2-tri-m6.mtx
run_main_job() { "$1/bin/kiln" bench matmul "$1/$operator" --n 64 --tune model; }

# check_packages PREFIX UNPACK: adds one package after another to PREFIX, by `UNPACK NAME`.
check_packages() {
  local prefix=$1 unpack=$2 status=0 name
  $unpack kiln
  [[ ! -e $prefix/include ]] || die "the core's package has headers"
  run_main_job "$prefix" || status=$?
  ((status == 3)) || die "with no plugin, kiln exited with $status, not 3"
  for name in ptx cuda hip opencl cpu; do
    [[ -e $checkout/build/lib/kiln/libkiln_$name.so ]] || continue
    $unpack "kiln-plugin-$name"
    "$prefix/bin/kiln" gen matmul "$prefix/$operator" -b $name --variant stream-c \
      -o "$prefix.$name" >/dev/null
  done
  run_main_job "$prefix"

  $unpack kiln-dev
  local flags libdir
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name kiln.pc)")
  export PKG_CONFIG_PATH
  read -ra flags < <(pkg-config --cflags --libs kiln)
  libdir=$(pkg-config --variable=libdir kiln)
  "${CC:-cc}" -std=c99 -pedantic project/product.c "${flags[@]}" -Wl,-rpath,"$libdir" -o product
  ./product
}

say "an installation that has been moved"
cmake --install "$checkout/build" --prefix "$PWD/first" >/dev/null
mv first "moved here"
if grep -rIlF -e "$checkout/" -e "$PWD/first" "moved here"; then die "these name a fixed path"; fi
dynamic=$(find "moved here" -type f \( -name '*.so*' -o -path '*/bin/*' \) -exec readelf -d {} +)
if grep -F "$checkout/" <<<"$dynamic"; then
  die "a program or library looks for others in the checkout"
fi
run_main_job "moved here"
for language in C CXX; do
  cmake -S project -B $language -G Ninja --log-level=WARNING -DLANGUAGE=$language \
    -DCMAKE_PREFIX_PATH="$PWD/moved here" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON
  cmake --build $language
  $language/product
  $language/elements
done
if has_command gfortran; then
  cp -r "$checkout/tests/packages/fortran" .
  cp "$checkout/examples/product.f90" fortran
  cmake -S fortran -B fortran/build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$PWD/moved here"
  cmake --build fortran/build
  fortran/build/product
else
  say "skipped the project in Fortran, which takes gfortran"
fi

python3 -m venv venv
export PATH=$PWD/venv/bin:$PATH PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# With the compiler and flags of build/, and a folder like it, ccache has all but the Python module.
# With one nanobind for both builds, the second has that too.
pip install --target bindings nanobind --constraint "$checkout/tests/python/requirements.txt"
SKBUILD_CMAKE_ARGS="-DKILN_WERROR=ON;$(launcher_option);-Dnanobind_DIR=$PWD/bindings/nanobind/cmake"
export CXX=${CXX:-c++} SKBUILD_BUILD_DIR=build-wheel SKBUILD_CMAKE_ARGS
check_python_package() {
  python "$checkout/tests/python/installed.py"
  kiln bench matmul "$checkout/examples/operators/p2-tri-m6.mtx" --n 64 --tune model
  kiln-pyfr --help >/dev/null
}

say "pip install"
(
  cd "$checkout"
  pip install .
  rm -r build-wheel
)
check_python_package
pip uninstall --yes kiln-kernels

say "pip install of the git URL"
mkdir clones
TMPDIR=$PWD/clones CCACHE_BASEDIR=$PWD/clones \
  pip install "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
check_python_package

say "the archives"
cpack --config "$checkout/build/CPackConfig.cmake" -B packages -G TGZ >/dev/null
unpack_archive() { mkdir -p archives && tar -xf packages/"$1"-[0-9]*.tar.gz -C archives; }
check_packages "$PWD/archives" unpack_archive

if ! provided dpkg-dev || ! provided file; then
  say "skipped the Debian packages, which take dpkg-dev and file"
  exit
fi
say "the Debian packages"
cpack --config "$checkout/build/CPackConfig.cmake" -B packages -G DEB >/dev/null
unpack_deb() {
  local depends
  depends=$(dpkg-deb --field packages/"$1"_*.deb Depends)
  [[ $1 == kiln && $depends == *libc6* || $depends == *"kiln ("* ]] || die "$1 depends on '$depends'"
  dpkg-deb --extract packages/"$1"_*.deb debs
}
check_packages "$PWD/debs/usr" unpack_deb
