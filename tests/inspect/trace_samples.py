"""Builds small traces in the form of PyTorch's profiler. Times are microseconds."""

import json
import sqlite3
from pathlib import Path

HERE = Path(__file__).parent


class Trace:
    def __init__(self, pid=100, device=0):
        self.events = []
        self.pid, self.device = pid, device

    def host(self, cat, name, start, end, tid=1, **args):
        self.events.append(
            {"ph": "X", "cat": cat, "name": name, "pid": self.pid, "tid": tid, "ts": start, "dur": end - start,
             "args": args})
        return self

    def on_device(self, cat, name, start, end, stream=7, **args):
        self.events.append(
            {"ph": "X", "cat": cat, "name": name, "pid": self.device, "tid": stream, "ts": start, "dur": end - start,
             "args": {"device": self.device, "stream": stream, **args}})
        return self

    def call(self, function, start, end, tid=1, **args):
        """Its correlation is then `self.last`."""
        self.last = len(self.events)
        return self.host("cuda_runtime", function, start, end, tid, correlation=self.last, **args)

    def kernel(self, start, end, launched=None, stream=7, tid=1, function="cudaLaunchKernel"):
        launched = start if launched is None else launched
        self.call(function, launched, launched + 2, tid)
        return self.on_device("kernel", "k", start, end, stream, correlation=self.last)

    def wait(self, start, end, tid=1, function="cudaStreamSynchronize"):
        return self.call(function, start, end, tid)

    def read(self, call, copy, size, memory="Pageable", site="aten::to", function="cudaMemcpyAsync", stream=7, tid=1,
             **args):
        if site:
            self.host("cpu_op", site, *call, tid)
        return self.call(function, *call, tid).on_device(
            "gpu_memcpy", f"Memcpy DtoH (Device -> {memory})", *copy, stream, bytes=size, correlation=self.last, **args)

    def text(self, **metadata):
        return json.dumps({"schemaVersion": 1, **metadata, "traceEvents": self.events})

    def save(self, readbench, name="trace.json", **metadata):
        (readbench.folder / name).write_text(self.text(**metadata))
        return name

    def inspect(self, readbench):
        return readbench.json("inspect", self.save(readbench))


def item_trace(idle=300, site="aten::item"):
    """A read of 4 bytes behind a kernel, in a trace of 1,000 us."""
    return Trace().kernel(0, 500).read((10, 505), (500, 502), 4, site=site).kernel(max(505, 502 + idle), 1000)


def loop_trace(kernel, host, steps=10, site="aten::item"):
    """Each step launches a kernel, reads 4 bytes at once, and works."""
    trace = Trace()
    for step in range(steps):
        start = step * (kernel + 4 + host)
        done = start + kernel
        trace.kernel(start, done).read((start + 2, done + 4), (done, done + 2), 4, site=site)
        trace.host("user_annotation", f"ProfilerStep#{step}", start, done + 4 + host)
    return trace


def database(path, script):
    connection = sqlite3.connect(path)
    connection.executescript(script)
    connection.close()
    return path


def nsight_database(path, changes=""):
    return database(path, (HERE / "nsight.sql").read_text() + changes)


def rocpd_database(path, changes=""):
    return database(path, (HERE / "rocpd.sql").read_text() + changes)


def microseconds(totals):
    return [round(totals[key] * 1e6, 3) for key in ("wait_s", "copy_s", "idle_s", "gain_s")]
