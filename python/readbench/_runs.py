"""diagnose's answer as a pair of result files, through the writer that the programs use."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import platform
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_double, c_size_t, c_void_p
from typing import Any

from ._native import declare, last_text, library, raise_for, version


class _Row(ctypes.Structure):
    _fields_ = [("step", c_char_p), ("measurement", c_char_p), ("value", c_double)]


def _measurements(arm: dict[str, Any]) -> dict[str, float]:
    (time_low, time_high), (speedup_low, speedup_high) = arm["time_interval_s"], arm["speedup_interval"]
    return {"time(s)": arm["time_s"], "time_low(s)": time_low, "time_high(s)": time_high,
            "speedup_low": speedup_low, "speedup_high": speedup_high,
            **{name: arm[name] for name in ("speedup", "overall_speedup", "frames_per_second", "samples")}}


def _config(answer: dict[str, Any]) -> dict[str, Any]:
    declare(library.readbench_cpu_model, raise_for)()
    host = {"cpu_model": last_text(), "name": platform.node(), "kernel": platform.release(),
            "architecture": platform.machine(), "allowed_cpus": sorted(os.sched_getaffinity(0))}
    cases = {arm["case"]: {"device": answer["device"]} for arm in answer["arms"]}
    kept = ("format", "command", "summary", "verdict", "workload", "arms", "warnings")
    return {**{key: answer[key] for key in kept}, "version": version(), "host": host, "cases": cases, "complete": True}


class Run:
    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle

    def save(self, answer: dict[str, Any]) -> list[str]:
        """Returns the paths of the run file and the measurement file."""
        rows = [_Row(arm["case"].encode(), name.encode(), value)
                for arm in answer["arms"] for name, value in _measurements(arm).items()]
        save = declare(library.readbench_save_run, raise_for, c_void_p, c_char_p, c_void_p, c_size_t)
        save(self._handle, json.dumps(_config(answer)).encode(), (_Row * len(rows))(*rows), len(rows))
        return [os.fsdecode(declare(path, c_char_p, c_void_p)(self._handle))
                for path in (library.readbench_run_path, library.readbench_measurement_path)]


@contextlib.contextmanager
def open_run(folder: str | os.PathLike[str]) -> Iterator[Run]:
    """Claims the two files before anything is measured, and removes them again if nothing is saved."""
    if not hasattr(library, "readbench_open_run"):
        raise ValueError("this build of readbench cannot write result files; leave out `out`, or install "
                         "libfmt-dev, nlohmann-json3-dev and libutfcpp-dev, and then readbench again")
    handle = c_void_p()
    declare(library.readbench_open_run, raise_for, c_char_p, POINTER(c_void_p))(os.fsencode(folder), handle)
    try:
        yield Run(handle)
    finally:
        declare(library.readbench_close_run, None, c_void_p)(handle)
