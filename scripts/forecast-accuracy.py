"""Holds inspect's forecast against what examples/readback_loop wins from the fix that inspect advises.

Build with the tests, which build the example, and run this on an idle machine with an OpenCL device.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from statistics import median

from measuring import BIN, output_of, print_header, print_row

PROGRAM = BIN / "readback_loop"
FIXES = {"sync": "defer-wait", "commands": "one-read", "destination": "keep-buffer", "link": "half-bytes",
         "none": "defer-wait"}
LOOPS = [
    "--kernel 4000 --host 4000 --steps 30",
    "--kernel 300 --host 8000 --steps 30",
    "--kernel 2000 --host 6000 --steps 30",
    "--kernel 6000 --host 2000 --steps 30",
    "--kernel 8000 --host 300 --steps 30",
    "--kernel 3000 --host 3000 --steps 30 --queues 2",
    "--kernel 1000 --host 6000 --steps 20 --bytes 33554432",
    "--kernel 500 --host 500 --steps 15 --reads 1000 --bytes 4",
    "--kernel 6000 --host 500 --steps 15 --reads 256 --bytes 4096",
    "--kernel 2000 --host 1000 --steps 10 --bytes 33554432 --new-buffer 1",
    "--kernel 12000 --host 1000 --steps 10 --bytes 16777216 --new-buffer 1",
    "--kernel 500 --host 200 --steps 20 --bytes 134217728",
    "--kernel 4000 --host 200 --steps 20 --bytes 134217728 --queues 2",
]


def forecast(flags: list[str]) -> tuple[str, float]:
    """The cause, and the gain as a share of the loop, which leaves out the program's start."""
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/trace.json"
        seconds = float(output_of(BIN / "readbench", "record", "--quiet", "--recorder", "opencl", "-o", trace, "--",
                                  PROGRAM, *flags))
        found = json.loads(output_of(BIN / "readbench", "inspect", trace, "--json"))
    return found["verdict"]["bottleneck"], found["readbacks"]["gain_s"] / seconds


def real_gain(flags: list[str], fix: str) -> float:
    """Neither run is recorded."""
    return 1 - float(output_of(PROGRAM, *flags, "--fix", fix)) / float(output_of(PROGRAM, *flags))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of recordings and of pairs; the medians count")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="these loops, counted from 1")
    options = parser.parse_args()
    # PoCL's device is the CPU. With one thread, on the first core, it leaves the host a core as a GPU does.
    os.environ.setdefault("POCL_AFFINITY", "1")
    os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "1")

    print_header("Loop", "Cause", "Forecast, %", "The fix won, %", "Off by")
    worst = 0.0
    for number in options.only or range(1, len(LOOPS) + 1):
        flags = LOOPS[number - 1].split()
        forecasts = [forecast(flags) for _ in range(options.rounds)]
        cause = Counter(cause for cause, _ in forecasts).most_common(1)[0][0]
        said = 100 * median(gain for named, gain in forecasts if named == cause)
        won = 100 * median(real_gain(flags, FIXES[cause]) for _ in range(options.rounds))
        print_row(" ".join(flags), cause, f"{said:.1f}", f"{won:.1f}", f"{said - won:+.1f}")
        worst = max(worst, abs(said - won))
    print(f"\nThe worst is {worst:.1f} points off.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
