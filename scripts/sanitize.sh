#!/usr/bin/env bash
# Builds the core's tests with AddressSanitizer and UBSan, in build/sanitize, and runs them. Any
# finding or leak fails its test. Arguments go to ctest.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed+=(libgtest-dev libgmock-dev)
wanted+=(liblapack3 pocl-opencl-icd)
install_packages

work=build/sanitize
cmake --preset sanitize "$(launcher_option)" >&2
was_found() { ! grep -q "the $1 plugin" $work/left-out.txt; }
targets=(kiln_{api,builder,cli,unit}_tests kiln-{c,launch}-tests kiln-conformance kiln-fuzz)
for plugin in cpu cuda opencl ptx; do
  if was_found $plugin; then targets+=("kiln_$plugin"); fi
done
if was_found opencl; then targets+=(kiln-c-opencl-test); fi
cmake --build $work --target "${targets[@]}" >&2

# Kernels that scripts/test.sh has compiled are still generated here, but not compiled again.
rm -rf $work/test-cache
if [[ -d build/test-cache/binaries ]]; then
  install -d -m 700 $work/test-cache
  cp -a build/test-cache/binaries $work/test-cache
fi

# No test takes an abort for the failure that it expects. NVIDIA's driver maps the shadow gap.
export ASAN_OPTIONS=abort_on_error=1:detect_stack_use_after_return=1:protect_shadow_gap=0
export UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1
export LSAN_OPTIONS="suppressions='$PWD/scripts/leaks.supp':print_suppressions=0"

tests=(api builder c launch seeds unit opencl.Property
  cli.{BadInput,MatrixMarket,Npy,OtherFormats,PlainText,Report,Usage})
# A memory cap leaves no room for the shadow memory. The other two are not built.
exec ctest --test-dir $work --output-on-failure --no-tests=error -j "$(nproc)" \
  -R "^($(IFS='|' && echo "${tests[*]}"))\." -E 'MemoryCap|launch\.threads|c\.in-cuda-program' "$@"
