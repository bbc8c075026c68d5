#!/usr/bin/env bash
# In a bundle, this is ./run.sh. It tests each device, measures the first of each back end in every way, and
# gathers all that was written in one archive. It ends within 8 minutes, and a failed step stops no other.
set -uo pipefail

usage() {
  echo "usage: run.sh [--out FOLDER] [--time SECONDS] [DEVICE...]"
  echo "  DEVICE          such as cuda:1 or cuda:all (default: each of cuda:0, hip:0 and opencl:0 that exists)"
  echo "  --out FOLDER    where the results go (default: the current folder)"
  echo "  --time SECONDS  for each question (default: 10, or less with three back ends)"
}

refuse() {
  echo "error: $1" >&2
  usage >&2
  exit 2
}

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
deadline_s=450
step_limit_s=120
out=.
question_s=
devices=()
while (($# > 0)); do
  case $1 in
    -h | --help)
      usage
      exit 0
      ;;
    --out | --time)
      [[ -n ${2:-} ]] || refuse "$1 needs a value"
      if [[ $1 == --out ]]; then out=$2; else question_s=$2; fi
      shift
      ;;
    *)
      [[ $1 =~ ^(cuda|hip|opencl):([0-9]+|all)$ ]] || refuse "'$1' is not a device, such as cuda:0"
      devices+=("$1")
      ;;
  esac
  shift
done
[[ $question_s =~ ^([0-9]*\.?[0-9]+)?$ ]] || refuse "--time takes a number of seconds"
named=${#devices[@]}
((named > 0)) || devices=(cuda:0 hip:0 opencl:0)

mkdir -p "$out" || refuse "cannot write to $out"
results=$(mktemp -d "$out/readbench-$(date -u +%Y%m%dT%H%M%SZ)-XXX") || refuse "cannot write to $out"
failures=0

say() { printf '%-34s %s\n' "$1" "$2" | tee -a "$results/summary.txt"; }

# step NAME PROGRAM ARGUMENTS... keeps the output in NAME.txt, and returns the program's status.
step() {
  local name=$1 program=$2 started=$SECONDS status=124 left=$((deadline_s - SECONDS))
  shift 2
  if ((left > 0)); then
    BUNDLE_PROGRAM=$program timeout --foreground -k 5 $((left < step_limit_s ? left : step_limit_s)) \
      "$here/readbench" "$@" &>"$results/$name.txt"
    status=$?
  fi
  case $status in
    0) say "$name" "ok, $((SECONDS - started)) s" ;;
    77) say "$name" "$(tail -1 "$results/$name.txt")" ;;
    124) say "$name" "FAILED: out of time" ;;
    *) say "$name" "FAILED with exit $status: see $name.txt" ;;
  esac
  ((status == 0 || status == 77)) || failures=$((failures + 1))
  return $status
}

# ask DEVICE NAME COMMAND ARGUMENTS...
ask() {
  local device=$1 first=${1%%,*}
  local name=${first/:/-}-$2
  shift 2
  step "$name" readbench "$@" --device "$device" --out "$results" --name "$name"
}

# measure DEVICES, which are those of one back end as a list. The others differ from the first only in where
# they are plugged in, so they take part only in `ceiling`, which measures each alone and all together.
measure() {
  local device=${1%%,*} question timer
  device=${device/all/0}
  local rows=(--shape 2048x750 --dtype f32 --layout dense --pitch 4096 --reads 2048 --time "$question_s")
  ask "$1" ceiling ceiling --time "$question_s"
  for question in sweep diagnose padding; do
    ask "$device" "$question" "$question" --time "$question_s"
  done
  ask "$device" sweep-upload sweep --direction to-device --time "$question_s"
  ask "$device" latency run dispatch/latency --bytes 4 --case-time 0.5
  ask "$device" launch run dispatch/launch --set arguments=0,8,64 --set depth=1,16,256 --set mode=per-core,graph \
    --case-time 0.2
  ask "$device" acquire run hugepage/acquire --bytes 256MiB --threads "1,$(($(nproc) < 4 ? $(nproc) : 4))" --case-time 0.2
  ask "$device" link run dispatch/link --set bytes=21626880 --set offset=0,1 --set engine=copy,kernel --case-time 0.2
  ask "$device" modes run dispatch/readback --set cores=64,4096 --set direction=to-host,to-device \
    --set host-memory=pageable,pinned --set bytes=21626880 --case-time 0.2
  ask "$device" rows diagnose "${rows[@]}" --dest reused
  ask "$device" upload diagnose "${rows[@]}" --direction to-device
  if [[ $device == cuda:* && -x $here/bin/bare_copy ]]; then
    step "${device/:/-}-bare-copy" bare_copy "${device#*:}"
  fi
  # The questions above used the event timer. The conformance tests begin by listing the device's timers.
  for timer in host activity; do
    grep -q "^timers:.* $timer" "$results/${device/:/-}-conformance.txt" || continue
    ask "$device" "diagnose-$timer" diagnose --time "$question_s" --timing "$timer"
  done
}

step doctor readbench doctor
present=0
declare -A present_of=()
for device in "${devices[@]}"; do
  first=${device/all/0}
  backend=${device%:*}
  # The whole suite would find nothing new on a second device.
  filter='*'
  [[ -z ${present_of[$backend]:-} ]] || filter='Conformance.Delivers*'
  step "${first/:/-}-conformance" devices_test "--gtest_filter=$filter" "$first"
  (($? == 77)) && continue
  present=$((present + 1))
  present_of[$backend]+=,$device
done

: "${question_s:=$((${#present_of[@]} > 2 ? 5 : 10))}"
for backend in cuda hip opencl; do
  [[ -z ${present_of[$backend]:-} ]] || measure "${present_of[$backend]#,}"
done

tar -czf "$results.tar.gz" -C "$out" "$(basename "$results")" || failures=$((failures + 1))
echo "after $SECONDS s, the results are in $results and in $results.tar.gz"
((failures == 0)) || exit 3
if ((present == 0 || present < named)); then
  echo "error: a device is missing; doctor.txt says why" >&2
  exit 4
fi
