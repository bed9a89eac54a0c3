#!/usr/bin/env bash
# The scripts must recognise each package that they name once it is installed, or they would call apt
# on every run. What a removed package leaves behind must not pass for it.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"

for library in libpocl-removed.so.2 /nonexistent/libpocl.so.2; do
  (
    enter_scratch_folder
    echo $library >pocl.icd
    ! OCL_ICD_VENDORS=$PWD provided pocl-opencl-icd
  ) || die "an .icd file that names the missing $library passes for PoCL"
done

(
  enter_scratch_folder
  mkdir vendors
  touch libpocl.so.2
  echo "$PWD/libpocl.so.2" >pocl.icd
  ln -s ../pocl.icd vendors/
  OCL_ICD_VENDORS=$PWD/vendors provided pocl-opencl-icd
) || die "an .icd file that is a symbolic link is missed"

if ! has_command dpkg-query; then
  say "skipped: this machine has no dpkg"
  exit 77
fi

installed=()
for package in $(grep -hozP '\b(needed|wanted)\+?=\(\K[^)]*' scripts/*.sh | tr '\0' ' '); do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) || continue
  if [[ $status == installed ]]; then installed+=("$package"); fi
done
((${#installed[@]} > 0)) || die "found no installed package that a script names"
unseen=$(missing "${installed[@]}")
[[ -z $unseen ]] || die "these are installed, but 'provided' does not see them: $unseen"
say "recognised ${installed[*]}"
