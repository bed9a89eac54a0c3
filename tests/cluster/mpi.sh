#!/usr/bin/env bash
# mpi.sh MPIEXEC EXAMPLE: two ranks take a PoCL device each, and run the variant that one has tuned.
set -euo pipefail

skip() {
  echo "skipped: $*"
  exit 77
}
(($# == 2)) || skip "MPI was not found"
icd=$(grep -Rls pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}" | head -n 1) || skip "PoCL was not found"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/vendors" "$work/opencl"
cp "$icd" "$work/vendors"
echo 'matmul: [{family: stream-c}, {family: stream-b}]' >"$work/opencl/default.yaml"
unset OCL_ICD_FILENAMES
export OCL_ICD_VENDORS=$work/vendors/ POCL_DEVICES='pthread pthread'
export KILN_CACHE_DIR=$work/cache KILN_CONFIG_PATH=$work KILN_LOG=1

# Open MPI's settings: run as root, on any number of cores, and by shared memory and loopback alone.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

"$1" -n 2 --bind-to none "$2" opencl 2>&1 | tee "$work/output"

variant=$(sed -n 's/^kiln: chose \(.*\) (tuned)$/\1/p' "$work/output")
diff <(grep '^rank' "$work/output" | sort) - <<EOF
rank 0 on opencl:0 ran $variant
rank 1 on opencl:1 ran $variant
EOF
