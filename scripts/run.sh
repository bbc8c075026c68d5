#!/usr/bin/env bash
# Installs missing packages, builds into build/, and runs `readbench ARGS`. With no arguments, it runs `diagnose`.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# shellcheck disable=SC2119
install_build_packages
if (($# > 0)); then
  build readbench_programs
  exec "$root/build/bin/readbench" "$@"
fi

# The first answer needs neither the device plug-ins nor the other programs, so they follow it.
build readbench
stage "measuring"
"$root/build/bin/readbench" diagnose
build readbench_programs
