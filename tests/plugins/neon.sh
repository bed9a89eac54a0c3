#!/usr/bin/env bash
# neon.sh KILN CLANG: compiles a kernel of each operation for NEON. Their sources need no headers, so
# any Clang can.
set -euo pipefail
kiln=$1 clang=$2 root=$(dirname "$0")/../..
if ! "$clang" --target=aarch64-linux-gnu -fsyntax-only -x c /dev/null; then
  echo "skipped: it needs a Clang that targets AArch64"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

gen() { "$kiln" gen "$@" -b cpu --arch neon -o "$work" >/dev/null; }
gen matmul "$root/examples/operators/p2-tet-m0.mtx"
gen reduce --rows 4 --cols 100000 --op error-norm,max --dtype f16
gen cholesky --order 10 --nrhs 3
gen element "$root/tests/support/mix.kiln"
for source in "$work"/*.c; do
  "$clang" --target=aarch64-linux-gnu -std=gnu11 -O2 -ffp-contract=off -fno-math-errno \
    -Werror=implicit-function-declaration -c "$source" -o "$source.o"
done
"$clang" --target=aarch64-linux-gnu -O2 -S "$work"/*packed.default.c -o "$work/packed.s"
grep -q 'fmla.*\.2d' "$work/packed.s"
