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

    def on_device(self, cat, name, start, end, **args):
        self.events.append(
            {"ph": "X", "cat": cat, "name": name, "pid": self.device, "tid": 7, "ts": start, "dur": end - start,
             "args": {"device": self.device, "stream": 7, **args}})
        return self

    def kernel(self, start, end):
        return self.on_device("kernel", "k", start, end)

    def launch(self, start):
        return self.host("cuda_runtime", "cudaLaunchKernel", start, start + 2)

    def wait(self, start, end, tid=1):
        return self.host("cuda_runtime", "cudaStreamSynchronize", start, end, tid)

    def read(self, call, copy, size, memory="Pageable", site="aten::to", function="cudaMemcpyAsync"):
        number = len(self.events)
        if site:
            self.host("cpu_op", site, *call)
        self.host("cuda_runtime", function, *call, correlation=number)
        return self.on_device("gpu_memcpy", f"Memcpy DtoH (Device -> {memory})", *copy, bytes=size, correlation=number)

    def text(self, **metadata):
        return json.dumps({"schemaVersion": 1, **metadata, "traceEvents": self.events})

    def save(self, readbench, name="trace.json", **metadata):
        (readbench.folder / name).write_text(self.text(**metadata))
        return name

    def inspect(self, readbench):
        return readbench.json("inspect", self.save(readbench))


def item_trace(idle=300, site="aten::item"):
    """A read of 4 bytes behind a kernel, in a trace of 1,000 us."""
    return Trace().kernel(0, 500).read((10, 505), (500, 502), 4, site=site).kernel(502 + idle, 1000)


def nsight_database(path, changes=""):
    database = sqlite3.connect(path)
    database.executescript((HERE / "nsight.sql").read_text() + changes)
    database.close()
    return path


def microseconds(totals):
    return [round(totals[key] * 1e6, 3) for key in ("wait_s", "copy_s", "idle_s", "gain_s")]
