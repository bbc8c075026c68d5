"""Holds what diagnose promises against what programs gain from the same fix, and prints docs/accuracy.md's tables.

diagnose is told the tensor and nothing else. Build with the tests, which build examples/slow_readback, and run this
on an idle machine. It takes about 20 minutes, or 6 with --repeat 1 --rounds 5.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import Any

from measuring import BIN, ROOT, doctor, output_of, print_header, print_row, readbench, times_by_arm

DESTINATION_FIXES = {"reuse-destination", "huge-destination", "pool-destination"}
HOST_FIXES = DESTINATION_FIXES | {"remove-padding", "strip-fused", "convert-fused", "tune-copy"}
OPENCL_FIXES = DESTINATION_FIXES | {"remove-padding", "strip-fused", "async-reads", "one-2d-copy", "batch-commands",
                                    "pin-destination"}

PROGRAM_MILLISECONDS = 40

HOST_PROGRAMS = {
    "Vectors": ["slow_readback"],
    "By rows": ["slow_readback_by_rows"],
    "Bare loop": ["slow_readback", "--weights", "0"],
}


@dataclass
class Workload:
    """One readback, as diagnose is told of it and as a program is."""

    flags: str
    program_flags: str


def tensor(rows: int, columns: int, dtype: str, layout: str, shard: tuple[int, int] | None = None,
           more: str = "") -> Workload:
    shared = f"--dtype {dtype} --layout {layout} {more}"
    shard_rows, shard_columns = shard or (0, 0)
    sharding = "" if layout == "dense" else "--shard interleaved"
    if shard:
        kind = "height" if shard_columns >= columns else "width" if shard_rows >= rows else "block"
        sharding = f"--shard {kind} --shard-shape {shard_rows}x{shard_columns}"
    return Workload(f"--shape {rows}x{columns} {sharding} {shared}",
                    f"--rows {rows} --columns {columns} --shard-rows {shard_rows} --shard-columns {shard_columns} "
                    + shared)


def image(rows: int, row_bytes: int, pitch: int, reads: int) -> Workload:
    shared = f"--pitch {pitch} --reads {reads}"
    return Workload(f"--shape {rows}x{row_bytes} --dtype u8 --layout dense {shared}",
                    f"--rows {rows} --row-bytes {row_bytes} {shared}")


TENSORS = {
    "unet": tensor(337920, 1, "bf16", "tile", (5280, 32)),
    "rgb-tiles": tensor(50176, 3, "bf16", "tile", (800, 32)),
    "logits": tensor(32, 128256, "bf16", "tile", (32, 2016)),
    "small-tiles": tensor(500, 500, "bf16", "tile", (64, 64)),
    "large-tiles": tensor(4096, 2560, "f32", "tile"),
    "narrow-rows": tensor(200000, 3, "bf16", "row", (3125, 3)),
    "nv12": tensor(1620, 1920, "u8", "row", more="--align 256"),
    "dense-22mb": tensor(5280, 4096, "u8", "dense"),
    "dense-43mb": tensor(5280, 2048, "f32", "dense"),
    "bfloat8-logits": tensor(32, 128256, "bfloat8_b", "tile", (32, 2016), "--to f32"),
    "bfloat4": tensor(1024, 1024, "bfloat4_b", "tile", more="--to f32"),
    "bf16-to-f32": tensor(1000, 1000, "bf16", "tile", more="--to f32"),
}

IMAGES = {
    "row-reads": image(2048, 3000, 4096, 2048),
    "nv12": image(1620, 1920, 2048, 1),
    "slices": image(1024, 4096, 4096, 256),
    "dense-43mb": image(5280, 8192, 8192, 1),
}

# As examples/slow_readback/ttnn_loop.py takes them.
TTNN_TENSORS: dict[str, dict[str, Any]] = {
    "logits": {"shape": [1, 1, 32, 128256], "dtype": "bfloat16"},
    "bfloat8-logits": {"shape": [1, 1, 32, 128256], "dtype": "bfloat8_b"},
    "boxes-to-f32": {"shape": [1, 84, 8400], "dtype": "bfloat16", "to": "float32"},
    "unet": {"shape": [1, 1, 337920, 1], "dtype": "bfloat16"},
    "rgb-tiles": {"shape": [1, 1, 1048576, 3], "dtype": "bfloat16"},
    "rows-to-f32": {"shape": [1, 1, 32, 128256], "dtype": "bfloat16", "layout": "row", "to": "float32"},
    "logits-1x8": {"shape": [1, 1, 32, 16032], "dtype": "bfloat16", "mesh": [1, 8], "dims": [3]},
    "bfloat8-1x8": {"shape": [1, 1, 32, 16032], "dtype": "bfloat8_b", "mesh": [1, 8], "dims": [3]},
    "clip-4x8": {"shape": [3, 4, 180, 160], "dtype": "uint8", "layout": "row", "mesh": [4, 8], "dims": [2, 3]},
}


@dataclass
class Outcome:
    """Every run of diagnose on one workload, beside what one program gained."""

    answers: list[Any]
    gained: dict[str, float]  # by fix
    control: float  # the program's gain from no change

    def printed(self, fix: str) -> list[float]:
        return [arm["overall_speedup"] for answer in self.answers for arm in answer["arms"] if arm["name"] == fix]

    def ratios(self) -> list[float]:
        """Printed over gained, for every fix in every run."""
        return [printed / gained for fix, gained in self.gained.items() for printed in self.printed(fix)]

    def advice(self) -> list[str | None]:
        return [answer["verdict"]["fix"] for answer in self.answers]

    def advised_ratios(self) -> list[float]:
        verdicts = [answer["verdict"] for answer in self.answers]
        return [v["overall_speedup"] / self.gained[v["fix"]] for v in verdicts if v["fix"] in self.gained]

    def shares_of_best(self) -> list[float]:
        """What each run's advice gains over the program's best. Advice that it cannot follow gains nothing."""
        return [self.gained.get(fix or "", 1) / max(1, *self.gained.values()) for fix in self.advice()]


def ask(flags: list[str], options: argparse.Namespace) -> list[Any]:
    time = ["--time", options.time] if options.time else []
    return [readbench("diagnose", *flags, *time, "--seed", seed) for seed in range(1, options.repeat + 1)]


def program_times(command: list[str], fixes: dict[str, str], rounds: int) -> dict[str, list[float]]:
    """The frame time of one process for each round, by name. `fixes` gives each name's flag."""
    times: dict[str, list[float]] = {name: [] for name in fixes}
    for seed in range(rounds):
        for name in random.Random(seed).sample(list(fixes), len(fixes)):
            printed = output_of(BIN / command[0], *command[1:], "--fix", fixes[name], "--frames", 5, "--milliseconds",
                                PROGRAM_MILLISECONDS)
            times[name].append(json.loads(printed)["median_frame_s"])
    return times


def try_fixes(label: str, command: list[str], answers: list[Any], known: set[str], rounds: int) -> Outcome:
    # The advice for tune-copy names one of two calls.
    fixes = {arm["name"]: arm["name"] + "-for-reading" * (arm.get("kernel") == "library-for-reading")
             for arm in answers[0]["arms"] if arm["name"] in known}
    times = program_times(command, {"baseline": "", "control": ""} | fixes, rounds)
    gains = {name: median(before / after for before, after in zip(times["baseline"], times[name])) for name in times}
    outcome = Outcome(answers, {fix: gains[fix] for fix in fixes}, gains["control"])
    for name in ["baseline", *fixes]:
        ours, printed = median(times_by_arm(answer)[name] for answer in answers), median(outcome.printed(name))
        print_row(label, name, f"{1e3 * ours:.3f}", f"{1e3 * median(times[name]):.3f}", printed, gains[name],
                  f"{printed / gains[name] - 1:+.0%}")
    return outcome


def median_error(ratios: Iterable[float]) -> str:
    errors = [abs(ratio - 1) for ratio in ratios]
    return f"{median(errors):.0%}" if errors else ""


def share(truths: Iterable[bool]) -> str:
    counts = Counter(truths)
    return f"{counts[True] / counts.total():.0%}" if counts else ""


def summary_of(outcomes: list[Outcome]) -> dict[str, str]:
    ratios = [ratio for outcome in outcomes for ratio in outcome.ratios()]
    return {
        "Median error of the recommended gain": median_error(r for each in outcomes for r in each.advised_ratios()),
        "Median error of all gains": median_error(ratios),
        "Gains over a quarter too high": share(ratio > 1.25 for ratio in ratios),
        "Gains within a factor of two": share(0.5 <= ratio <= 2 for ratio in ratios),
        "Advice within 20% of the best fix": share(part >= 0.8 for each in outcomes for part in each.shares_of_best()),
        "The program against itself": median_error(outcome.control for outcome in outcomes),
    }


def judge_by_programs(workloads: dict[str, Workload], options: argparse.Namespace) -> None:
    programs, known, device = HOST_PROGRAMS, HOST_FIXES, []
    if options.device:
        programs = {"OpenCL": ["slow_readback_opencl", "--device", options.device.removeprefix("opencl:")]}
        known, device = OPENCL_FIXES, ["--device", options.device]
    print_header("Workload and program", "Fix", "diagnose, ms", "Program, ms", "Printed gain", "Gained", "Error")
    outcomes: dict[str, list[Outcome]] = {}
    for name, workload in workloads.items():
        answers = ask(workload.flags.split() + device, options)
        outcomes[name] = [
            try_fixes(f"{name}: {program}", command + workload.program_flags.split(), answers, known, options.rounds)
            for program, command in programs.items()]

    print_header("Workload", "Recommended", f"In how many of {options.repeat}", "Printed", *programs)
    for name, by_program in outcomes.items():
        (fix, runs), = Counter(by_program[0].advice()).most_common(1)
        gains = []
        if fix is not None and fix in by_program[0].gained:
            gains = [median(by_program[0].printed(fix)), *(outcome.gained[fix] for outcome in by_program)]
        print_row(f"`{name}`", f"`{fix}`" if fix else "nothing", runs, *(f"{gain:.1f}x" for gain in gains))

    print_header("Over all runs", *programs)
    summaries = [summary_of(list(of_program)) for of_program in zip(*outcomes.values())]
    for measure in summaries[0]:
        print_row(measure, *(summary[measure] for summary in summaries))


def judge_by_ttnn(tensors: dict[str, dict[str, Any]], options: argparse.Namespace) -> None:
    """A mock device has no copy and no link, and the fix changes neither. So the time saved is compared."""
    lines = output_of(ROOT / "scripts/ttnn.sh", "python", ROOT / "examples/slow_readback/ttnn_loop.py",
                      *map(json.dumps, tensors.values())).splitlines()
    print_header("Tensor", "ttnn.to_torch, ms", "readbench.to_torch, ms", "Saved, ms", "Said to be saved, ms", "Error",
                 "ttnn's page faults")
    ratios: list[float] = []
    for (name, wanted), line in zip(tensors.items(), filter(lambda line: line.startswith("{"), lines), strict=True):
        real = json.loads(line)
        # What a print does not show.
        flags = ["--to", wanted["to"]] if "to" in wanted else []
        flags += ["--mesh-dims", ",".join(map(str, wanted["dims"]))] if "dims" in wanted else []
        fix = "join-fused" if "dims" in wanted else "use-to-torch"
        frames = [{arm["name"]: arm["frame_s"] for arm in answer["arms"]}
                  for answer in ask(["--tensor", real["printed"], *flags], options)]
        said, saved = [frame["baseline"] - frame[fix] for frame in frames], real["before_s"] - real["after_s"]
        ratios += [seconds / saved for seconds in said]
        print_row(f"`{name}`", *(1e3 * s for s in (real["before_s"], real["after_s"], saved, median(said))),
                  f"{median(said) / saved - 1:+.0%}", real["faults_before"])
    print(f"\nThe median error is {median_error(ratios)}, and {share(abs(ratio - 1) <= 0.25 for ratio in ratios)} of "
          "the runs are within 25%.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judge", choices=["programs", "ttnn"], help="only the C++ programs, or only the real ttnn")
    parser.add_argument("--device", metavar="opencl:N", help="only the OpenCL program, on that device")
    parser.add_argument("--repeat", type=int, default=5, metavar="N", help="how often diagnose is asked (5)")
    parser.add_argument("--rounds", type=int, default=7, metavar="N", help="how often a program tries each fix (7)")
    parser.add_argument("--time", metavar="SECONDS", help="for each diagnose, in place of its default")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these workloads alone")
    options = parser.parse_args()
    if options.device and (not options.device.startswith("opencl:") or options.judge == "ttnn"):
        parser.error("--device takes opencl:N, and only the OpenCL program can judge that")
    if min(options.repeat, options.rounds) < 1:
        parser.error("--repeat and --rounds take numbers above zero")
    workloads = {} if options.judge == "ttnn" else IMAGES if options.device else TENSORS
    tensors = {} if options.judge == "programs" or options.device else TTNN_TENSORS
    names = options.only or [*workloads, *tensors]
    if not set(names) <= {*workloads, *tensors}:
        parser.error("--only takes: " + ", ".join(workloads | tensors))

    try:
        print(doctor()["host"]["cpu_model"])
        if chosen := {name: workload for name, workload in workloads.items() if name in names}:
            judge_by_programs(chosen, options)
        if wanted := {name: tensor for name, tensor in tensors.items() if name in names}:
            judge_by_ttnn(wanted, options)
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is not built; configure with -DREADBENCH_TESTS=ON, and build")
    except subprocess.CalledProcessError as error:
        sys.exit(f"exit {error.returncode} from: {shlex.join(error.cmd)[:300]}")


if __name__ == "__main__":
    main()
