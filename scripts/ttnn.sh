#!/usr/bin/env bash
# Runs the real ttnn without a card, on 32 mock devices. It needs micromamba, and 1.6 GB in ~/.cache/readbench-ttnn.
#   scripts/ttnn.sh                 builds, and runs the tests that need ttnn
#   scripts/ttnn.sh speed [ROW...]  builds, and times readbench.to_torch against ttnn's
#   scripts/ttnn.sh python ARG...   starts a Python that has ttnn, torch, pytest and build/'s readbench
#   scripts/ttnn.sh install         only installs
# READBENCH_TTNN_VERSION chooses another release of ttnn.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

version=${READBENCH_TTNN_VERSION:-0.81.1}
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/readbench-ttnn/$version

install_ttnn() {
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is needed, for a Python that ttnn supports and a torch without CUDA" >&2
    exit 4
  fi
  echo "installing ttnn $version into $prefix" >&2
  rm -rf "$prefix"
  run_quietly micromamba create -y -q -p "$prefix" -c conda-forge python=3.12 'pytorch=*=cpu_generic*' pip pytest
  run_quietly "$prefix/bin/python" -m pip install --no-compile "ttnn==$version"
  touch "$prefix/.done"
}

# ttnn writes logs and firmware as it starts, and the inspector that is switched off here would listen on a port.
with_ttnn() {
  [[ -e $prefix/.done ]] || install_ttnn
  local compiler=$prefix/lib/python3.12/site-packages/ttnn/runtime/sfpi/compiler/bin/riscv-tt-elf-g++
  install -C -D "$root/scripts/ttnn/no-compiler.sh" "$compiler"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  "$prefix/bin/python" "$root/scripts/ttnn/mock_cluster.py" >"$scratch/cluster.yaml"
  TT_METAL_MOCK_CLUSTER_DESC_PATH=${TT_METAL_MOCK_CLUSTER_DESC_PATH:-$scratch/cluster.yaml} \
    TT_METAL_CACHE=$scratch TT_METAL_LOGS_PATH=$scratch TT_METAL_INSPECTOR=0 OMPI_MCA_btl=self \
    TT_LOGGER_LEVEL=error LOGURU_LEVEL=WARNING PYTHONPATH=$root/build/python READBENCH_BUILD=$root/build \
    "$prefix/bin/python" -X pycache_prefix="$prefix/pycache" "$@"
}

case ${1:-test} in
  test)
    install_build_packages
    build readbench
    build readbench_python
    # The tests skip themselves without ttnn, which here would hide a broken installation.
    with_ttnn -c 'import sys, pytest, torch, ttnn; sys.exit(pytest.main())' -q -rs -p no:cacheprovider \
      "$root"/tests/*/test_real_ttnn*.py
    ;;
  speed)
    install_build_packages
    build readbench_python
    with_ttnn "$root/scripts/ttnn/speed.py" "${@:2}"
    ;;
  python) with_ttnn "${@:2}" ;;
  install) [[ -e $prefix/.done ]] || install_ttnn ;;
  *)
    echo "usage: scripts/ttnn.sh [test | speed [ROW...] | python ARG... | install]" >&2
    exit 2
    ;;
esac
