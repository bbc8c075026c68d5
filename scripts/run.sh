#!/usr/bin/env bash
# Installs missing packages, builds into build/, and runs `readbench ARGS`. With no arguments, it runs `diagnose`.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# shellcheck disable=SC2119
install_build_packages
build readbench_programs
exec "$root/build/bin/readbench" "${@:-diagnose}"
