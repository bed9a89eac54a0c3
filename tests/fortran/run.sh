#!/usr/bin/env bash
# run.sh LIBDIR: builds solver_test.f90 with the module, as standard Fortran, and runs it.
set -euo pipefail

if ! command -v gfortran >/dev/null; then
  echo "skipped: this machine has no gfortran"
  exit 3
fi
here=$(realpath "$(dirname "$0")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

gfortran -std=f2018 -pedantic -Wall -Werror -fcheck=bounds -J "$scratch" -o "$scratch/solver" \
  "$here/../../core/include/kiln/kiln.f90" "$here/solver_test.f90" -L"$1" -lkiln -Wl,-rpath,"$1"
"$scratch/solver" "$here/../support/mix.kiln"
