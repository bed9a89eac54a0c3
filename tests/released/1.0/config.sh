#!/usr/bin/env bash
# A user's config sets the candidates, their order and their conditions.

# shellcheck source=tests/released/1.0/common.sh
source "$(dirname "$0")/common.sh"

export KILN_CONFIG_PATH=$work/configs
for op in matmul reduce cholesky; do
  "$kiln" explain $op --cases cases/$op.json -b example --json $op.json
done

same "$(fields matmul.json 'results.*.variant')" \
  "stream-b:columns=1,lanes=1 stream-b:columns=1,lanes=1"
same "$(result matmul.json trials.{0,1,2,3}.outcome trials.{1,3}.variant)" \
  "chosen not tried not tried ruled out stream-b:columns=2,lanes=1 stream-c:lanes=1"
same "$(result reduce.json variant origin)" "reduce-split:aligned=0,threads=1 model"
same "$(result cholesky.json variant origin)" "cholesky-serial:threads=1 model"
