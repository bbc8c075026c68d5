#!/usr/bin/env bash
# Replaces the reference results: the answers that the manual shows. It needs an idle machine and an OpenCL device.
# `readbench report results/reference/run_*.csv` makes a page of them.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/run.sh --version

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
ln -s "$PWD/examples" "$fresh"
export PATH=$PWD/build/bin:$PATH
(
  cd "$fresh"
  ask() { readbench "${@:2}" --name "$1" | tee "$1.txt"; }
  ask diagnose diagnose
  ask logits diagnose --tensor @examples/ttnn/logits.txt
  ask ceiling ceiling
  ask link ceiling --device opencl:0
  ask sweep sweep --device opencl:0
)
cp "$fresh"/*.txt "$fresh"/results/* results/reference/
