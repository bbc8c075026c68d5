#!/usr/bin/env bash
# Holds our ceiling against Debian's likwid-bench and mbw, and prints a table.
# It takes about ten minutes. Arguments go to peers.py; try --help.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_build_packages likwid:likwid-bench mbw:mbw python3:python3
build readbench_programs
exec python3 -B "$root/scripts/peers.py" "$@"
