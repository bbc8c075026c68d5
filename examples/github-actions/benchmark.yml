# Fails a pull request that makes your benchmark slower. Copy this file to .github/workflows/, and gate.sh to
# .github/readbench/. Then edit the lines that say EDIT.
name: Benchmark

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - name: Check out the change
        uses: actions/checkout@v4
        with:
          path: new
          persist-credentials: false

      - name: Check out what it is compared with
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.before }}
          path: old
          persist-credentials: false

      - name: Check out readbench
        uses: actions/checkout@v4
        with:
          repository: OWNER/readbench # EDIT: where you get readbench from, and pin it with `ref`
          path: readbench
          persist-credentials: false

      - name: Build readbench
        run: |
          readbench/scripts/run.sh --version
          echo "$PWD/readbench/build/bin" >>"$GITHUB_PATH"

      - name: Build both sides # EDIT: your own build
        run: |
          for side in old new; do
            cmake -S "$side" -B "$side/build" -DCMAKE_BUILD_TYPE=Release
            cmake --build "$side/build" --parallel "$(nproc)"
          done

      - name: Compare # EDIT: your own benchmark; a second or less a run leaves time for many rounds
        env:
          GATE_LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}
        run: |
          new/.github/readbench/gate.sh \
            'old/build/my_benchmark --benchmark_out={out}' \
            'new/build/my_benchmark --benchmark_out={out}'

      - name: Upload the results, the report and any trace
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: benchmark
          path: gate-results
