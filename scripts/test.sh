#!/usr/bin/env bash
# Installs missing packages, builds into build/, and runs the tests. Arguments go to ctest.
# READBENCH_TEST_DATA may name a folder of public topologies and result files to test against as well.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_build_packages "${test_packages[@]}"
build all -DREADBENCH_TESTS=ON ${READBENCH_TEST_DATA:+"-DREADBENCH_TEST_DATA=$(realpath "$READBENCH_TEST_DATA")"}
exec ctest --test-dir "$root/build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
