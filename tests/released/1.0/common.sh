# shellcheck shell=bash
# What the scripts share. Each takes the command's path, and works in a copy of this folder.

set -euo pipefail

kiln=$1
folder=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$folder/." "$work"
cd "$work"
export KILN_CACHE_DIR=$work/cache
unset KILN_CONFIG_PATH KILN_LOG

fail() {
  echo "${0##*/}:${BASH_LINENO[-2]}: $*" >&2
  exit 1
}
trap 'fail "$BASH_COMMAND failed"' ERR

# same ACTUAL EXPECTED
same() { [[ $1 == "$2" ]] || fail "got '$1', but expected '$2'"; }

# exits STATUS ARGUMENT...: the command must end with that status, a message and no output.
exits() {
  local status=0
  "$kiln" "${@:2}" >out 2>err || status=$?
  same "$status" "$1"
  [[ -s err && ! -s out ]] || fail "expected a message and no output"
}

# fields FILE PATH...: prints the JSON's values at paths such as results.0.case, with spaces between.
# A value that is absent is an error, and a '*' takes each item of a list.
fields() {
  python3 - "$@" <<'END'
import json, sys

def walk(value, keys):
    if not keys:
        return [f"{value:g}" if isinstance(value, float) else json.dumps(value).strip('"')]
    key = int(keys[0]) if keys[0].isdigit() else keys[0]
    return [end for item in (value if key == "*" else [value[key]]) for end in walk(item, keys[1:])]

document = json.load(open(sys.argv[1], encoding="utf-8"))
print(*(end for path in sys.argv[2:] for end in walk(document, path.split("."))))
END
}

# result FILE FIELD...: those fields of the first result.
result() {
  local names=("${@:2}")
  fields "$1" "${names[@]/#/results.0.}"
}
