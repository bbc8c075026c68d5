#!/usr/bin/env bash
# Shows, reserves and releases hugepage pools. It is installed as readbench-pool.
set -euo pipefail

nodes=${READBENCH_NODES_DIR:-/sys/devices/system/node}

usage() {
  cat <<END
usage: ${0##*/} show
       ${0##*/} reserve 2m|1g COUNT [NODE]   grow the pool until COUNT pages are free (node 0 by default)
       ${0##*/} release 2m|1g [COUNT [NODE]] give back COUNT free pages, or all of them
Pages in use are never touched. On a host with cards, free 1 GiB pages belong to them, so releasing
those needs a COUNT.
END
}

fail() {
  local code=$1
  echo "error: $2" >&2
  shift 2
  (($# == 0)) || printf '  %s\n' "$@" >&2
  exit "$code"
}

show() {
  local pool node
  printf '%-5s %-10s %8s %8s\n' node page total free
  for pool in "$nodes"/node*/hugepages/hugepages-*kB; do
    [[ -d $pool ]] || continue
    node=${pool#"$nodes"/node}
    printf '%-5s %-10s %8s %8s\n' "${node%%/*}" "${pool##*-}" "$(<"$pool/nr_hugepages")" "$(<"$pool/free_hugepages")"
  done
  echo "transparent: $(cat /sys/kernel/mm/transparent_hugepage/enabled 2>/dev/null || echo none)"
}

# Sets pool, total and free for a page size and a node.
open_pool() {
  local size
  case $1 in
    2m) size=2048 ;;
    1g) size=1048576 ;;
    *) fail 2 "unknown page size '$1'" "choose from: 2m, 1g" ;;
  esac
  pool=$nodes/node$2/hugepages/hugepages-${size}kB
  [[ -d $pool ]] || fail 4 "node $2 has no pool of $1 pages" "see what there is:  ${0##*/} show"
  total=$(<"$pool/nr_hugepages")
  free=$(<"$pool/free_hugepages")
}

resize() {
  [[ -w $pool/nr_hugepages ]] || fail 4 "only root may change a pool, and only where /sys is writable" "run this with sudo, on the host"
  echo "$1" >"$pool/nr_hugepages"
}

action=${1:-show}
count=${3:-}
node=${4:-0}
[[ $count$node =~ ^[0-9]+$ && ${#count} -le 9 ]] || fail 2 "COUNT and NODE must be whole numbers" "for example: ${0##*/} reserve 2m 64"
[[ -z $count ]] || count=$((10#$count))

case $action:$# in
  show:[01]) ;;
  reserve:[34])
    open_pool "$2" "$node"
    if ((free < count)); then
      wanted=$((total + count - free))
      resize "$wanted"
      got=$(<"$pool/nr_hugepages")
      if ((got < wanted)); then
        resize "$total"
        fail 4 "the kernel found only $((got - total)) of $((wanted - total)) more pages, so the pool is as it was" \
          "compact the memory and try again:  echo 1 | sudo tee /proc/sys/vm/compact_memory"
      fi
    fi
    ;;
  release:[234])
    open_pool "$2" "$node"
    [[ $2 != 1g || -n $count || ! -d /dev/tenstorrent ]] ||
      fail 2 "this host has cards, and free 1 GiB pages belong to them" "say how many you reserved:  ${0##*/} release 1g COUNT"
    count=${count:-$free}
    ((count == 0 || free == 0)) || resize $((total - (count < free ? count : free)))
    ;;
  -h:1 | --help:1)
    usage
    exit
    ;;
  *)
    usage >&2
    exit 2
    ;;
esac
show
