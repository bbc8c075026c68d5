#!/usr/bin/env bash
# Prints the figures of docs/library.md, in about a minute. Given a git revision, it holds readbench::strip
# against that revision's. build/bin/library_speed can then measure one part, such as `join`.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "usage: $0 [REVISION]" >&2
  exit 2
fi
install_build_packages "${test_packages[@]}"
build library_speed -DREADBENCH_TESTS=ON
if (($# == 0)); then exec "$root/build/bin/library_speed"; fi

earlier=$(mktemp -d)
trap 'rm -rf "$earlier"' EXIT
git -C "$root" archive "$1" | tar -x -C "$earlier"
run_quietly cmake -S "$earlier" -B "$earlier/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DREADBENCH_SUITE=OFF
run_quietly cmake --build "$earlier/build" --target readbench_kernels
c++ -shared -o "$earlier/earlier.so" -Wl,-Bsymbolic,--whole-archive "$earlier/build/src/kernels/libreadbench_kernels.a" \
  -Wl,--no-whole-archive
"$root/build/bin/library_speed" "$earlier/earlier.so"
