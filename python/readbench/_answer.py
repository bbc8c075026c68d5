"""What diagnose's samples mean: its verdict, as JSON and as text."""

from __future__ import annotations

import operator
import textwrap
from typing import Any, NamedTuple

from . import _native
from ._arms import Fix, Readback

_SMALLEST_GAIN = 1.10
_NO_DIFFERENCE = 1.03


class Arm(NamedTuple):
    name: str
    about: str
    samples: list[float]  # seconds, one for each round
    fix: Fix | None = None


class Finding(NamedTuple):
    readback: Readback
    arms: list[Arm]  # the baseline and the control come first
    read_samples: list[float]  # of the read alone; none for a tensor on the host
    skipped: dict[str, str]


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"


def _gain(speedup: float) -> str:
    return f"{speedup:.{2 if speedup < 2 else 1}f}x"


def verdict_on(arms: list[Arm], read_share: float) -> dict[str, Any]:
    baseline, control = arms[0].samples, _native.speedup(arms[0].samples, arms[1].samples)
    fixes = [(arm, arm.fix, _native.speedup(baseline, arm.samples)) for arm in arms if arm.fix is not None]
    sure = [(arm, fix, gain) for arm, fix, gain in fixes if gain.low > max(_SMALLEST_GAIN, control.high)]
    if not sure:
        too_noisy = any(gain.high > _SMALLEST_GAIN for _, _, gain in fixes)
        return {"bottleneck": "link" if read_share > 0.5 else "none", "fix": None, "overall_speedup": None,
                "too_noisy": too_noisy}
    best = max(sure, key=lambda entry: entry[2].value)[0]
    # Of the fixes that the best does not surely beat, the first is the least work.
    fix, gain = next((fix, gain) for arm, fix, gain in sure
                     if _native.speedup(arm.samples, best.samples).low <= _NO_DIFFERENCE)
    return {"bottleneck": fix.cause, "fix": fix.name, "overall_speedup": gain.value, "too_noisy": False}


def _workload(readback: Readback) -> dict[str, Any]:
    shape, dtype = "x".join(map(str, readback.shape)) or "1", readback.tensor.dtype.name.lower()
    layout, result = "tile" if readback.is_tiled else "row", str(readback.expected.dtype).rpartition(".")[2]
    parts = f"{readback.devices} parts of " if readback.devices > 1 else ""
    place = {"host": "on the host", "card": "on the device"}.get(readback.device, f"on a {readback.device} device")
    sharded = "-sharded" if readback.is_on_device and readback.tensor.is_sharded() else ""
    return {
        "name": f"{shape}-{dtype}-{layout}{sharded}-on{readback.devices}",
        "description": f"{parts}{shape} {dtype} in {layout}s, {place}, read as "
                       f"{'x'.join(map(str, readback.expected.shape)) or 1} {result}",
        "to": result,
        "devices": readback.devices,
        "useful_bytes": readback.expected.numel() * readback.expected.element_size(),
    }


def _arm_json(arm: Arm, baseline: Arm, case: str) -> dict[str, Any]:
    time, speedup = _native.median(arm.samples), _native.speedup(baseline.samples, arm.samples)
    advice = {} if arm.fix is None else {"cause": arm.fix.cause, "how": arm.fix.how}
    # The whole frame is measured, so there is no share of the device to add for the overall figures.
    return {"name": arm.name, "case": f"{case}/arm:{arm.name}", "about": arm.about, **advice,
            "time_s": time.value, "time_interval_s": [time.low, time.high], "frames_per_second": 1 / time.value,
            "speedup": speedup.value, "speedup_interval": [speedup.low, speedup.high],
            "overall_speedup": speedup.value, "overall_speedup_interval": [speedup.low, speedup.high],
            "samples": len(arm.samples)}


def _summary(verdict: dict[str, Any], arms: list[dict[str, Any]]) -> str:
    best = next((arm for arm in arms if arm["name"] == verdict["fix"]), None)
    if best is not None:
        return f"Best fix: {_time(best['time_s'])}, {_gain(best['speedup'])} faster. {best['how']}"
    if verdict["too_noisy"]:
        return "The host was too noisy to tell whether a fix helps. Measure again, with a longer time."
    if verdict["bottleneck"] == "link":
        return "No fix gains a tenth. Most of the time is the read itself."
    return "No fix gains a tenth."


def answer_json(finding: Finding) -> dict[str, Any]:
    device = finding.readback.device
    workload = _workload(finding.readback)
    case = f"python/to_torch/workload:{workload['name']}/to:{workload['to']}/device:{device}"
    arms = [_arm_json(arm, finding.arms[0], case) for arm in finding.arms]
    read_s = _native.median(finding.read_samples).value if finding.read_samples else None
    verdict = {**verdict_on(finding.arms, (read_s or 0) / arms[0]["time_s"]), "read_s": read_s}
    warnings = []
    if finding.readback.is_on_stand_in:
        warnings.append(f"The device is a {device} one, so the times of its reads mean nothing, and nor does the gain "
                        "of a fix that changes them.")
    return {"format": _native.RESULT_FORMAT, "command": "diagnose", "files": [], "device": device,
            "workload": workload, "arms": arms, "skipped": finding.skipped, "verdict": verdict,
            "summary": _summary(verdict, arms), "warnings": warnings}


def answer_text(answer: dict[str, Any]) -> str:
    baseline, control, *fixes = answer["arms"]
    read_s = answer["verdict"]["read_s"]
    today = f"{baseline['about']}: {_time(baseline['time_s'])} a call."
    if read_s is not None:
        today += f" The read alone takes {_time(read_s)}."
    table = [f"  {'fix':<15}{'call':>9}{'gain':>8}"]
    for arm in [*sorted(fixes, key=operator.itemgetter("time_s")), control]:
        table.append(f"  {arm['name']:<15}{_time(arm['time_s']):>9}{_gain(arm['speedup']):>8}   {arm['about']}")
    notes = [textwrap.fill(f"{name} was not measured: {reason}", 110, max_lines=2)
             for name, reason in answer["skipped"].items()]
    paragraphs = [[f"Your tensor: {answer['workload']['description']}.", *answer["warnings"]],
                  [today, answer["summary"]]]
    filled = ["\n".join(textwrap.fill(line, 110) for line in lines) for lines in paragraphs]
    return "\n\n".join(filter(None, [*filled, "\n".join(table), "\n".join(notes)]))
