#!/usr/bin/env python3
"""How much longer the OpenCL example's frame takes under `readbench record`, for docs/recording.md."""

import argparse
import json
import random
import statistics

from measuring import BIN, doctor, output_of, print_header, print_row

READS: dict[str, list[str]] = {
    "2,048 reads of 3,000 B that block": [],
    "The same reads, not blocking": ["--fix", "async-reads"],
    "One read of 6 MB": ["--fix", "one-2d-copy"],
}
RECORD = [BIN / "readbench", "record", "--quiet", "--recorder", "opencl", "-o", "/dev/null", "--"]


def frame_seconds(options: list[str], recorded: bool) -> float:
    command = [*(RECORD if recorded else []), BIN / "slow_readback_opencl", "--frames", 10, *options]
    return float(json.loads(output_of(*command))["median_frame_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=25, help="of a plain and a recorded run, in random order")
    pairs = parser.parse_args().pairs
    print(doctor()["host"]["cpu_model"])
    print_header("A frame of", "Plain, ms", "Recorded over plain", "Lower quartile", "Upper quartile")
    for name, options in READS.items():
        times = [{recorded: frame_seconds(options, recorded) for recorded in random.sample([False, True], 2)}
                 for _ in range(pairs)]
        low, middle, high = statistics.quantiles(pair[True] / pair[False] for pair in times)
        print_row(name, 1e3 * statistics.median(pair[False] for pair in times), middle, low, high)


if __name__ == "__main__":
    main()
