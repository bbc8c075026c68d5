"""A Python program's readback with the real ttnn, before and after it switches to readbench.to_torch.

    scripts/ttnn.sh python examples/slow_readback/ttnn_loop.py '{"shape": [32, 128256], "dtype": "bfloat8_b"}'

Each argument describes a tensor, and gets one line of JSON. "layout" may be "row" and "to" a torch type. "mesh" gives
rows and columns of devices, and "dims" then the one or two dimensions that their parts are joined along.
Mock devices skip the read itself, so neither time has the copy or the link in it.
"""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import ttnn

import readbench

ROUNDS = 5
SECONDS_A_TURN = 0.15
MOST_FRAMES_A_TURN = 20  # a mock device hangs at its 8,192nd read


def load_weights() -> None:
    """A model's layers pass through the host before any frame does, and leave their mark on the allocator."""
    for rows in (3072, 1024, 256):
        ttnn.from_torch(torch.ones(rows, 4096, dtype=torch.bfloat16), layout=ttnn.TILE_LAYOUT)


def frame_seconds(read_back: Callable[[], Any]) -> float:
    """What a frame pays to get its tensor and to free it. In between, it looks at every cache line."""
    start = time.perf_counter()
    values = read_back()
    seconds = time.perf_counter() - start
    values.view(-1).view(torch.uint8).numpy()[::64].max()
    start = time.perf_counter()
    del values
    return seconds + time.perf_counter() - start


def turn(read_back: Callable[[], Any]) -> float:
    """The median of a loop's frames, without the first."""
    frame_seconds(read_back)
    deadline = time.perf_counter() + SECONDS_A_TURN
    times = [frame_seconds(read_back)]
    while time.perf_counter() < deadline and len(times) < MOST_FRAMES_A_TURN:
        times.append(frame_seconds(read_back))
    return statistics.median(times)


def measure(devices: Any, wanted: dict[str, Any]) -> dict[str, Any]:
    grid = wanted.get("mesh", [1, 1])
    mesh = devices.create_submesh(ttnn.MeshShape(*grid))
    layout = ttnn.ROW_MAJOR_LAYOUT if wanted.get("layout") == "row" else ttnn.TILE_LAYOUT
    tensor = ttnn.allocate_tensor_on_device(ttnn.Shape(wanted["shape"]), getattr(ttnn, wanted["dtype"]), layout, mesh,
                                            ttnn.DRAM_MEMORY_CONFIG)
    options = {"dtype": getattr(torch, wanted["to"])} if "to" in wanted else {}
    if dims := wanted.get("dims"):
        options["mesh_composer"] = (ttnn.ConcatMeshToTensor(mesh, dims[0]) if len(dims) == 1 else
                                    ttnn.ConcatMesh2dToTensor(mesh, tuple(grid), tuple(dims)))
    calls = [partial(module.to_torch, tensor, **options) for module in (ttnn, readbench)]
    before, after = map(statistics.median, zip(*([turn(call) for call in calls] for _ in range(ROUNDS))))
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(4):
        calls[0]()
    faults = (resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults) // 4
    printed = f"{tensor}\n{tensor.memory_config()}"
    ttnn.deallocate(tensor)
    return {"printed": printed, "before_s": before, "after_s": after, "faults_before": faults}


def main() -> None:
    devices = ttnn.open_mesh_device(ttnn.MeshShape(4, 8))
    load_weights()
    for argument in sys.argv[1:]:
        print(json.dumps(measure(devices, json.loads(argument))), flush=True)


if __name__ == "__main__":
    main()
