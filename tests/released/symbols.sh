#!/usr/bin/env bash
# symbols.sh LIBKILN LIST...: it exports each C function that a release did, and nothing but kiln's.
set -euo pipefail
export LC_ALL=C

exports=$(nm -D --defined-only --demangle "$1" | awk '$2 != "A"' | cut -d ' ' -f 3- | sort)
if grep -Ev '^(kiln_|kiln::|(typeinfo|typeinfo name|vtable) for kiln::Error@)' <<<"$exports"; then
  echo "$1 must not export those"
  exit 1
fi

if sort -u "${@:2}" | comm -23 - <(echo "$exports") | grep .; then
  echo "$1 must still export those"
  exit 1
fi
