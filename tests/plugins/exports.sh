#!/usr/bin/env bash
# exports.sh PLUGIN: it exports only its entry point, and links neither libkiln nor a vendor's library.
set -euo pipefail

exports=$(nm -D --defined-only "$1" | awk '{print $NF}')
if [[ $exports != kiln_plugin_entry ]]; then
  printf '%s exports:\n%s\n' "$1" "$exports"
  exit 1
fi

dynamic=$(readelf -d "$1")
if grep -E 'NEEDED.*lib(kiln|cuda|nv|amdhip|hip|OpenCL)' <<<"$dynamic"; then
  echo "$1 must not link that"
  exit 1
fi
