#!/usr/bin/env bash
# Installs the linters if they are missing, and runs them all, even after one has found something.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(libgtest-dev libgmock-dev clang-format-19 clang-tidy-22 git python3-venv shellcheck)
install_packages
configure -DKILN_BUILD_TESTS=ON -DKILN_BUILD_LONG_TESTS=ON

venv=build/lint-venv
make_venv "$venv" scripts/lint-requirements.txt

failed=()

# check TOOL... -- PATHSPEC...: runs a tool on the files that match, committed or not.
check() {
  local tool=()
  while [[ $1 != -- ]]; do
    tool+=("$1")
    shift
  done
  say "${tool[*]}"
  git ls-files -z --cached --others --exclude-standard "$@" | xargs -0 -r "${tool[@]}" ||
    failed+=("${tool[0]##*/}")
}

check clang-format-19 --dry-run --Werror -- '*.cpp' '*.hpp' '*.c' '*.h' '*.cu'
check shellcheck -- '*.sh' .ci/run
check "$venv/bin/ruff" check -- '*.py' '*.pyi'
check "$venv/bin/ruff" format --check -- '*.py' '*.pyi'
check "$venv/bin/mypy" -- '*.py' ':!tests/' ':!*/tests/*'

say clang-tidy-22 # Earlier ones spend two thirds of their time in system headers.
run-clang-tidy-22 -p build -quiet -j "$(nproc)" || failed+=(clang-tidy-22)

if ((${#failed[@]} > 0)); then
  say "these found faults: ${failed[*]}"
  exit 1
fi
