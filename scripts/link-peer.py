"""Compares the peak of dispatch/link with `clpeak --transfer-bandwidth`, run in turn on one OpenCL device."""

import argparse
import re
import subprocess
from statistics import median

from measuring import doctor, print_header, print_row, readbench

DIRECTIONS = {"to-host": "Read", "to-device": "Write"}


def clpeak_rates(platform: int, index: int) -> dict[str, float]:
    """GB/s by direction: the better of its blocking and its non-blocking copies."""
    rates: dict[str, list[float]] = {"Read": [], "Write": []}
    command = ["clpeak", "--transfer-bandwidth", "--platform", str(platform), "--device", str(index)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as clpeak:
        for line in clpeak.stdout or []:
            if found := re.search(r"enqueue(Read|Write)Buffer.*: *([\d.]+)", line):
                rates[found[1]].append(float(found[2]))
            # Its tests of mapping follow, which copy nothing over a link.
            if len(rates["Read"]) == 2:
                clpeak.terminate()
                break
    if not all(rates.values()):
        raise SystemExit(f"error: no rate came from `{' '.join(command)}`; run it by hand to see why")
    return {direction: max(rates[word]) for direction, word in DIRECTIONS.items()}


def our_rates(device: str, size: str) -> dict[str, float]:
    """GB/s by case. A kernel is left out, since clpeak has only the copy engine."""
    output = readbench("run", "dispatch/link.*direction:to-", "--device", device, "--bytes", size)
    return {case["name"]: case["moved(GB/s)"] for case in output["benchmarks"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    parser.add_argument("--bytes", default="512MiB", help="of our copy; the default is the size of clpeak's")
    parser.add_argument("--device", default="opencl:0", help="as readbench names it")
    parser.add_argument("--clpeak", type=int, nargs=2, default=[0, 0], metavar=("PLATFORM", "DEVICE"),
                        help="the same device, as clpeak numbers it")
    options = parser.parse_args()
    runs = [(our_rates(options.device, options.bytes), clpeak_rates(*options.clpeak)) for _ in range(options.runs)]
    print(f"{doctor()['host']['cpu_model']}; {options.device}, the median of {options.runs} runs")

    print_header("direction", "our best memory", "ours, GB/s", "clpeak, GB/s", "ours over clpeak's")
    for direction in DIRECTIONS:
        # Taking each run's luckiest kind of memory would turn noise into a lead.
        rates = {name: median(ours[name] for ours, _ in runs) for name in runs[0][0] if direction in name}
        best = max(rates, key=rates.__getitem__)
        print_row(direction, best.split("host-memory:")[1].split("/")[0], rates[best],
                  median(theirs[direction] for _, theirs in runs),
                  median(ours[best] / theirs[direction] for ours, theirs in runs))


if __name__ == "__main__":
    main()
