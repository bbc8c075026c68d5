#!/usr/bin/env bash
# Stands in for Tenstorrent's RISC-V compiler, which is in no package registry. ttnn builds firmware even for a mock
# device, which never runs it, so every output is a copy of firmware that ttnn ships. An op's kernels fail to load.
[[ $1 == --version ]] && exec echo "no compiler"
firmware=("${0%/runtime/sfpi/*}"/tt_metal/pre-compiled/*/brisc/brisc.elf)
while (($#)); do
  case $1 in
    -o) output=$2 ;;
    -MF) dependencies=$2 ;;
  esac
  shift
done
cp "${firmware[0]}" "$output"
[[ -z $dependencies ]] || echo "$output: $0" >"$dependencies"
