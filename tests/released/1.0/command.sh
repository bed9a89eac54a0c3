#!/usr/bin/env bash
# A user's script, which relies on the command's flags, output, exit statuses and JSON.

# shellcheck source=tests/released/1.0/common.sh
source "$(dirname "$0")/common.sh"

# run OP ARGUMENT...: the shape and then the values, column by column, that `kiln run` prints.
run() {
  "$kiln" run "$@" -b example >answer
  same "$(head -n 1 answer)" "%%MatrixMarket matrix array real general"
  grep -v '^%' answer | xargs
}

cp cases/a.mtx cases/a2.mtx .
printf '1 2\n3 4\n5 6\n' >b.txt
printf '1 -1\n' >b2.txt
printf '10, 20\n30, 40\n' >c.csv
printf '4 2\n2 5\n' >k.txt
printf '8\n12\n' >f.txt
printf '1 2\n2 0\n' >indefinite.txt

[[ $("$kiln" --version) =~ ^kiln\ [0-9]+\.[0-9]+\.[0-9]+ ]] || fail "no version"
"$kiln" --help >/dev/null

"$kiln" backends --json -o backends.json
same "$(fields backends.json schema)" 1
read -ra names <<<"$(fields backends.json 'backends.*.name')"
for ((i = 0; i < ${#names[@]}; ++i)); do
  if [[ ${names[i]} == example ]]; then ours=backends.$i; fi
done
same "$(fields backends.json "$ours".{available,reason})" "true null"
same "$(fields backends.json "$ours".devices.0.{index,name,architecture,driver,is_cpu,has_f64})" \
  "0 one core of the host host example true true"
[[ -f $(fields backends.json "$ours.path") ]] || fail "the plugin's path is no file"
(($(fields backends.json "$ours.devices.0.memory_bytes") > 0))

same "$(run matmul a.mtx b.txt)" "2 2 11 -6.5 14 -9"
same "$(run matmul a.mtx b.txt a2.mtx b2.txt --alpha 2 --beta 0.5 --c c.csv --dtype f32)" \
  "2 2 35 0 30 4"
"$kiln" run matmul a.mtx b.txt --backend example:0 --tune model --variant stream-c:lanes=1 \
  --output product.npy
same "$(head -c 6 product.npy | tail -c 5)" NUMPY

same "$(run reduce product.npy --op sum)" "2 1 25 -15.5"
same "$(run reduce b.txt --op sum-squares --all --dtype f16)" "1 1 91"
same "$(run reduce f.txt f.txt --op error-norm --atol 0 --rtol 0.5 --all)" "1 1 8"

same "$(run cholesky - <k.txt)" "2 2 2 1 0 2"
same "$(run cholesky k.txt --rhs f.txt)" "2 1 1 2"
same "$(run cholesky indefinite.txt --min-pivot 0.25)" "2 2 1 2 0 0.5"

exits 1 run cholesky indefinite.txt -b example
exits 2 run matmul a.mtx a.mtx -b example
exits 2 run matmul a.mtx absent.mtx -b example
exits 2 run matmul a.mtx b.txt --no-such-flag
exits 3 run matmul a.mtx b.txt -b absent

# gen prints the path of each source, whose launch data lies beside it.
source=$("$kiln" gen matmul a.mtx -b example --arch host --variant stream-c:lanes=1 --compile -o gen)
data=${source%.*}.json
same "$(fields "$data" schema op case dtype m k nnz alpha beta backend architecture variant source)" \
  "1 matmul a f64 2 3 4 1 0 example host stream-c:lanes=1 ${source#gen/}"
grep -qF "$(fields "$data" entries.0)" "$source"
[[ -s gen/$(fields "$data" binary) ]] || fail "no binary"
fields "$data" tables alignment column_multiple layout registers {spill,shared,local}_bytes >/dev/null
same "$("$kiln" gen reduce --rows 4 --cols 8 --op min,max,max-abs,dot -b example -o gen | wc -l)" 4
[[ -s $("$kiln" gen cholesky --order 4 -b example -o gen) ]] || fail "no source"

"$kiln" tune matmul a.mtx --n 256 --alignment 64 --jobs 1 -b example --json tune.json -o tune.txt
same "$(fields tune.json schema device)" "1 one core of the host"
same "$(result tune.json op case dtype backend status reason n alignment origin)" \
  "matmul a f64 example ok null 256 64 tuned"
result tune.json plan_s fallback \
  trials.0.{variant,outcome,reason,time_us,registers,spill_bytes,shared_bytes,local_bytes} >/dev/null
"$kiln" explain matmul a.mtx --n 256 --alignment 64 -b example --json - >explain.json
same "$(result explain.json origin variant)" "stored $(result tune.json variant)"

# bench OP ARGUMENT...
bench() {
  "$kiln" bench "$@" --json bench.json
  same "$(fields bench.json schema device)" "1 one core of the host"
  fields bench.json copy_gb_s versions.kiln >/dev/null
  same "$(result bench.json op backend status)" "$1 example ok"
  result bench.json variant time_us spread floor_us error plan_s >/dev/null
}

bench matmul a.mtx a2.mtx --sum --alpha 2 --beta 0.5 --dtype f32 --n 256 --tune model -j 1 \
  --gemm-tflops 1,2 -b example,absent --html page.html
same "$(result bench.json case dtype m k nnz n alpha beta)" "a+a2 f32 2 4 6 256 2 0.5"
same "$(fields bench.json results.1.{backend,status,time_us})" "absent unavailable null"
grep -qF a+a2 page.html
bench reduce --rows 4 --cols 8 --op sum --tune model -b example
same "$(result bench.json case rows cols reduction all)" "4x8-sum 4 8 sum false"
bench cholesky --order 2 --batch 8 --nrhs 0,1 --tune model -b example
same "$(fields bench.json 'results.*.'{case,order,batch,nrhs})" "2x8-factor 2x8-solve 2 2 8 8 0 1"
"$kiln" bench launch --json bench.json
same "$(result bench.json op status)" "launch ok"
same "$(fields bench.json 'results.*.case' | tr ' ' '\n' | sort -u | xargs)" "bound fresh-config graph"

"$kiln" cache info --json >cache.json
same "$(fields cache.json schema folder tuning_records)" "1 $KILN_CACHE_DIR 1"
(($(fields cache.json binaries) > 0 && $(fields cache.json binary_bytes) > 0))
"$kiln" cache clear
"$kiln" cache info --json >cache.json
same "$(fields cache.json binaries tuning_records)" "0 1"
