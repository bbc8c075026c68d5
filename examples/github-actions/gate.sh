#!/usr/bin/env bash
# Gates a benchmark on two builds, and gathers the evidence. Copy it to .github/readbench/gate.sh.
#
# Usage: gate.sh 'OLD COMMAND' 'NEW COMMAND'    Each command writes its results to {out}.
#
#   GATE_OUT        a new folder for everything to upload (gate-results)
#   GATE_SECONDS    the time for all rounds (300)
#   GATE_THRESHOLD  the least slowdown that counts (5%)
#   GATE_LABELS     the pull request's labels as a JSON list; the label `trace` asks for a trace
#   GATE_BRANCH     the branch on which every push is traced (main)
#   GATE_TRACE      the command that writes a trace to the file "$1"
#
# The exit code is that of `readbench compare`. A report or trace that fails is only a warning.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 'OLD COMMAND' 'NEW COMMAND'" >&2
  exit 2
fi
out=${GATE_OUT:-gate-results}
summary=${GITHUB_STEP_SUMMARY:-/dev/null}
# shellcheck disable=SC2016  # expanded by the shell that runs it
trace_command=${GATE_TRACE:-'readbench diagnose --trace "$1" --out "$(dirname "$1")" --name traced'}

wants_trace() {
  case ${GITHUB_EVENT_NAME:-} in
    pull_request) [[ ${GATE_LABELS:-} == *'"trace"'* ]] ;;
    *) [[ ${GITHUB_REF:-} == "refs/heads/${GATE_BRANCH:-main}" ]] ;;
  esac
}

# The upload refuses a colon, and a run's default name holds two.
remove_colons() {
  local path name
  while IFS= read -r -d '' path; do
    name=${path##*/}
    mv -- "$path" "${path%/*}/${name//:/-}"
  done < <(find "$out" -mindepth 1 -depth -name '*:*' -print0)
}

mkdir -p "$out"
code=0
readbench compare --exec "$1" "$2" --markdown --out "$out" \
  --time "${GATE_SECONDS:-300}" --threshold "${GATE_THRESHOLD:-5%}" >"$out/verdict.md" || code=$?
if ((code > 1)); then
  echo "The comparison did not finish (exit $code). The job's log has the cause." >>"$out/verdict.md"
fi
cat "$out/verdict.md"
{
  printf '## Benchmark gate\n\n'
  cat "$out/verdict.md"
} >>"$summary"

if ((code <= 1)); then
  olds=("$out"/old/*)
  news=("$out"/new/*)
  readbench report "${olds[-1]}" "${news[-1]}" -o "$out/report.html" ||
    echo "::warning::the report could not be written"
fi

# After the rounds, so that no judged figure comes from traced code.
if wants_trace; then
  bash -c "$trace_command" trace "$out/trace.json" || echo "::warning::the trace could not be written"
fi

remove_colons
exit "$code"
