#!/usr/bin/env bash
# Replaces the reference results: the four questions, the whole suite, and their report. Use an idle machine.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/run.sh --version

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
export PATH=$PWD/build/bin:$PATH
(
  cd "$fresh"
  for question in diagnose ceiling padding sweep; do
    readbench "$question" --observed 2GB/s --out . --name "$question" | tee "$question.txt"
  done
  readbench run --out . --name suite >/dev/null
  readbench report run_{suite,sweep,padding,ceiling,diagnose}.csv -o report.html
)
cp "$fresh"/* results/reference/
