#!/usr/bin/env bash
# Holds the link's peak against Debian's clpeak, and prints the table of docs/devices.md.
# Arguments go to link-peer.py; try --help.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_build_packages clpeak:clpeak python3:python3
build readbench_programs
exec python3 -B "$root/scripts/link-peer.py" "$@"
