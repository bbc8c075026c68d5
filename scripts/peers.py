"""Compares the kernel `auto` with memcpy, our other kernels, likwid-bench and mbw, on one pinned core."""

import argparse
import re
import subprocess
from statistics import median

from measuring import doctor, print_header, print_row, readbench, times_by_arm

NOT_KERNELS = {"auto", "control", "library", "read", "write"}
LARGE = [21626880, 256 << 20]
EVERY_SIZE = [4 << 10, 16 << 10, 64 << 10, 256 << 10, 675840, 4 << 20, 21626880]


def pinned(cpu: int, *command: str) -> str:
    return subprocess.run(["taskset", "-c", str(cpu), *command], capture_output=True, text=True).stdout


def likwid_rates(cpu: int, size: int) -> dict[str, float]:
    """GB/s by kernel. Its working set holds both arrays, and it counts each byte twice."""
    rates = {}
    for kernel in re.findall(r"^(copy\w*) ", pinned(cpu, "likwid-bench", "-a"), re.MULTILINE):
        passes = str(max(4, 10**9 // size))
        text = pinned(cpu, "likwid-bench", "-t", kernel, "-i", passes, "-w", f"N:{2 * size}B:1")
        # A kernel that this CPU lacks prints no rate.
        if found := re.search(r"MByte/s:\s+([\d.]+)", text):
            rates[kernel] = float(found[1]) / 2e3
    return rates


def mbw_rates(cpu: int, size: int) -> dict[str, float]:
    """GB/s by method. MCBLOCK is left out: it reads one cached block over and over, so it is no copy."""
    text = pinned(cpu, "mbw", "-q", "-n", "10", "-t0", "-t1", str(round(size / 2**20)))
    found = re.findall(r"AVG\s+Method: (\w+).*Copy: ([\d.]+) MiB/s", text)
    return {method: float(rate) * 2**20 / 1e9 for method, rate in found}


def ceiling(cpu: int, size: int, seconds: float, cache: str = "cold") -> dict[str, float]:
    return times_by_arm(readbench("ceiling", "--bytes", size, "--cache", cache, "--no-conditions",
                                  "--cpus", cpu, "--time", seconds))


def least_lead(leads: list[dict[str, float]]) -> float:
    """The speed of auto over its strongest rival, where each rival counts by its median over the runs.

    Taking each run's luckiest rival instead would turn noise into a deficit.
    """
    return min(median(run[name] for run in leads) for name in leads[0])


def lead_over_our_kernels(runs: list[dict[str, float]]) -> float:
    return least_lead([{name: time / times["auto"] for name, time in times.items() if name not in NOT_KERNELS}
                       for times in runs])


def against_peers(cpu: int, size: int, runs: int) -> None:
    cold, warm, likwid, mbw = [], [], [], []
    for _ in range(runs):
        likwid.append(likwid_rates(cpu, size))
        cold.append(ceiling(cpu, size, 5))
        mbw.append(mbw_rates(cpu, size))
        # The peers loop over their buffers, so a source that fits in the last cache is warm for them.
        warm.append(ceiling(cpu, size, 3, "warm") if size < 128 << 20 else cold[-1])
        if not likwid[-1] or not mbw[-1]:
            raise SystemExit("error: likwid-bench or mbw printed no rate; run them by hand to see why")

    def lead(ours: list[dict[str, float]], theirs: list[dict[str, float]]) -> float:
        return least_lead([{name: size / times["auto"] / 1e9 / rate for name, rate in rates.items()}
                           for times, rates in zip(ours, theirs)])

    print_row(f"{size:,}", median(size / times["auto"] / 1e9 for times in cold),
              median(times["memcpy"] / times["auto"] for times in cold),
              median((times["read"] + times["write"]) / times["auto"] for times in cold),
              lead(cold, likwid), lead(warm, likwid), lead(cold, mbw), lead_over_our_kernels(cold),
              median(times["auto"] / times["library"] for times in cold))


def against_our_own(cpu: int, size: int, runs: int) -> None:
    cells = []
    for cache in ("cold", "warm"):
        all_times = [ceiling(cpu, size, 3, cache) for _ in range(runs)]
        cells += [lead_over_our_kernels(all_times), median(times["memcpy"] / times["auto"] for times in all_times)]
    print_row(f"{size:,}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    parser.add_argument("--peers", type=int, nargs="*", default=LARGE, help="sizes to hold against the peers")
    parser.add_argument("--sizes", type=int, nargs="*", default=EVERY_SIZE, help="sizes, warm and cold")
    options = parser.parse_args()
    host = doctor()
    cpu = host["plan"]["reader_cpus"][0]
    print(f"{host['host']['cpu_model']}; the speed of auto over each other's, the median of {options.runs} runs")

    print_header("bytes", "auto, GB/s", "memcpy", "read, then write", "likwid's best", "the same, both warm",
                 "mbw's best", "our best kernel", "library over auto")
    for size in options.peers:
        against_peers(cpu, size, options.runs)
    print_header("bytes", "our best, cold", "memcpy, cold", "our best, warm", "memcpy, warm")
    for size in options.sizes:
        against_our_own(cpu, size, options.runs)


if __name__ == "__main__":
    main()
