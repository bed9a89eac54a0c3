#!/usr/bin/env bash
# results.json is what `bench` measured of the lists in cases/. It can be shown, compared and resumed.

# shellcheck source=tests/released/1.0/common.sh
source "$(dirname "$0")/common.sh"

"$kiln" report results.json --html page.html -o report.txt
for name in $(fields results.json 'results.*.case'); do
  grep -qF -- "$name" report.txt || fail "the report lacks $name"
  grep -qF -- "$name" page.html || fail "the page lacks $name"
done

# A case that was measured again would have another time, or be there twice.
sorted_times() { fields "$1" 'results.*.time_us' | tr ' ' '\n' | grep -v null | sort; }
cp results.json resumed.json
for op in matmul reduce cholesky; do
  "$kiln" bench $op --cases cases/$op.json -b example --json resumed.json --resume
done
same "$(sorted_times resumed.json)" "$(sorted_times results.json)"

"$kiln" report resumed.json --baseline results.json --max-slowdown 0
sed -E 's/"time_us": [0-9.e+-]+/"time_us": 1e9/' results.json >slow.json
status=0
"$kiln" report slow.json --baseline results.json --max-slowdown 5 || status=$?
same $status 1
