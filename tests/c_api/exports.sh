#!/usr/bin/env bash
# exports.sh LIBKILN: it exports only kiln's own symbols, so it cannot clash with a program's libraries.
set -euo pipefail
export LC_ALL=C

exports=$(nm -D --defined-only --demangle "$1" | awk '$2 != "A"' | cut -d ' ' -f 3-)
if grep -Ev '^(kiln_|kiln::|(typeinfo|typeinfo name|vtable) for kiln::Error\b)' <<<"$exports"; then
  echo "$1 must not export those"
  exit 1
fi
