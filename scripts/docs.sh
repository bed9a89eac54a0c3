#!/usr/bin/env bash
# Installs what is missing, and builds the manual and the API reference into build/site. A warning
# is an error. The command's reference comes from build/bin/kiln, so build that first.

# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

needed=(doxygen python3-venv)
wanted=()
install_packages
make_venv build/docs-venv scripts/docs/requirements.txt

[[ -x build/bin/kiln ]] || say "leaving out the command's reference, since build/bin/kiln is not built"
export NO_MKDOCS_2_WARNING=1 # The theme otherwise advertises its successor.
build/docs-venv/bin/mkdocs build --strict --config-file scripts/docs/mkdocs.yml >&2
say "the manual is in build/site/index.html"
