#!/usr/bin/env bash
# Plans take the records in store/, and leave them as they are.

# shellcheck source=tests/released/1.0/common.sh
source "$(dirname "$0")/common.sh"

# choices OP MODE: the origins and then the variants of the operation's cases.
choices() {
  "$kiln" explain "$1" --cases "cases/$1.json" -b example --tune "$2" --json choices.json >/dev/null
  fields choices.json 'results.*.origin' 'results.*.variant'
}

# No config lists these variants, so they can only have come from the records.
export KILN_CACHE_DIR=$work/store
for mode in stored cached; do
  same "$(choices matmul $mode)" "stored stored stream-b:columns=1,lanes=1 stream-b:columns=1,lanes=1"
  same "$(choices reduce $mode)" "stored reduce-split:aligned=0,threads=1"
  same "$(choices cholesky $mode)" "stored cholesky-serial:threads=1"
done

"$kiln" cache clear
diff -r "$folder/store/tuning" store/tuning

"$kiln" cache clear --all
[[ $(choices cholesky stored) == "model "* ]] || fail "a choice outlived its record"
