#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: builds the fuzz targets with libFuzzer, and runs each for that long:
# by default all of them, for a minute each. The corpus grows in build/fuzz/corpus. An input that
# breaks a target is left in build/fuzz/found: once that is mended, add it to tests/fuzz/seeds.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

seeds=tests/fuzz/seeds
seconds=${1:-60}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(ls $seeds)
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "'$seconds' is no number of seconds: write fuzz.sh 60 config"
for target in "${targets[@]}"; do
  [[ -d $seeds/$target ]] || die "no target '$target': choose from the folders in $seeds"
done

needed+=(libgtest-dev libgmock-dev clang-22 libclang-rt-22-dev)
install_packages
cmake --preset fuzz "$(launcher_option)" >&2
cmake --build build/fuzz --target kiln-fuzz >&2

# AddressSanitizer's usual quarantine would take a quarter of the memory limit.
export ASAN_OPTIONS=quarantine_size_mb=32 UBSAN_OPTIONS=print_stacktrace=1
failed=()
for target in "${targets[@]}"; do
  say "fuzzing $target for $seconds s"
  mkdir -p "build/fuzz/corpus/$target" build/fuzz/found
  KILN_FUZZ_TARGET=$target build/fuzz/bin/kiln-fuzz -max_total_time="$seconds" -timeout=20 \
    -rss_limit_mb=1024 -print_final_stats=1 -artifact_prefix="build/fuzz/found/$target-" \
    "build/fuzz/corpus/$target" "$seeds/$target" || failed+=("$target")
done
((${#failed[@]} == 0)) || die "these found faults: ${failed[*]}"
