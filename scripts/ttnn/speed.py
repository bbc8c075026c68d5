"""Times readbench.to_torch against ttnn.to_torch on tensors on the host, and prints the table of docs/python.md.

Arguments choose the rows whose names hold them.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
import ttnn

import readbench

TILE, ROW = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT
SECONDS_A_ROW = 1.0
Case = tuple[Any, dict[str, Any]]


def alone(shape: tuple[int, ...], dtype: Any, layout: Any = TILE, to: Any = None) -> Case:
    return ttnn.from_torch(torch.randn(shape), dtype=dtype, layout=layout), {"dtype": to} if to else {}


def on_mesh(devices: Any, grid: tuple[int, int], dims: tuple[int, int], shape: tuple[int, ...], dtype: Any,
            layout: Any = TILE) -> Case:
    mesh = devices.create_submesh(ttnn.MeshShape(*grid))
    parts = [ttnn.from_torch(torch.randint(0, 256, shape, dtype=torch.uint8), dtype=dtype, layout=layout)
             for _ in range(mesh.get_num_devices())]
    joins_one_dim = dims[0] == dims[1]
    composer = ttnn.ConcatMeshToTensor(mesh, dims[0]) if joins_one_dim else ttnn.ConcatMesh2dToTensor(mesh, grid, dims)
    return ttnn.from_host_shards(parts, mesh.shape), {"mesh_composer": composer}


def cases(devices: Any) -> Iterator[tuple[str, Callable[[], Case]]]:
    bf16, bf8, mesh = ttnn.bfloat16, ttnn.bfloat8_b, partial(on_mesh, devices)
    yield "32x128256 bfloat16", partial(alone, (1, 1, 32, 128256), bf16)
    yield "32x128256 bfloat8_b", partial(alone, (1, 1, 32, 128256), bf8)
    yield "84x8400 bfloat16, to float32", partial(alone, (1, 84, 8400), bf16, to=torch.float32)
    yield "1048576x3 bfloat16", partial(alone, (1, 1, 1048576, 3), bf16)
    yield "337920x1 bfloat16", partial(alone, (1, 1, 337920, 1), bf16)
    yield "32x128256 bfloat16 in rows", partial(alone, (1, 1, 32, 128256), bf16, ROW)
    yield "32x128256 bfloat16 in rows, to float32", partial(alone, (1, 1, 32, 128256), bf16, ROW, torch.float32)
    yield "32x32 bfloat16 in rows", partial(alone, (32, 32), bf16, ROW)
    yield "32x32 bfloat16, one tile", partial(alone, (32, 32), bf16)
    yield "Logits: 8 of 32x16032 bfloat16", partial(mesh, (1, 8), (3, 3), (1, 1, 32, 16032), bf16)
    yield "Logits: 8 of 32x16032 bfloat8_b", partial(mesh, (1, 8), (3, 3), (1, 1, 32, 16032), bf8)
    yield "Logits: 32 of 32x4032 bfloat16", partial(mesh, (4, 8), (3, 3), (1, 1, 32, 4032), bf16)
    yield "Video: 81 frames of 720p on 2x4", partial(mesh, (2, 4), (2, 3), (3, 81, 360, 320), ttnn.uint8, ROW)
    yield "Video: 81 frames of 720p on 4x8", partial(mesh, (4, 8), (2, 3), (3, 81, 180, 160), ttnn.uint8, ROW)


def seconds(call: Callable[[], object], runs: int) -> float:
    start = time.perf_counter()
    for _ in range(runs):
        call()
    return (time.perf_counter() - start) / runs


def medians(calls: list[Callable[[], object]]) -> list[float]:
    """The calls take turns. Each one's first run is left out."""
    runs = [max(1, round(1e-3 / min(seconds(call, 1) for _ in range(2)))) for call in calls]
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + SECONDS_A_ROW
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append([seconds(call, count) for call, count in zip(calls, runs)])
    return [statistics.median(times) for times in zip(*rounds)]


def milliseconds(seconds: float) -> str:
    return f"{float(f'{seconds * 1e3:.3g}'):g}"


def print_row(name: str, tensor: Any, options: dict[str, Any]) -> None:
    if not readbench.to_torch(tensor, **options).equal(ttnn.to_torch(tensor, **options)):
        sys.exit(f"error: the values differ for {name}")
    theirs, *ours = medians([partial(ttnn.to_torch, tensor, **options),
                             partial(readbench.to_torch, tensor, threads=1, **options),
                             partial(readbench.to_torch, tensor, **options)])
    cells = [f"{milliseconds(time)} ({theirs / time:.{2 if theirs < 2 * time else 1}f}x)" for time in ours]
    print(f"| {name} | {milliseconds(theirs)} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    devices = ttnn.open_mesh_device(ttnn.MeshShape(4, 8))
    print("| Tensor | ttnn, ms | Ours on one thread | Ours by default |\n|---|---|---|---|")
    for name, make in cases(devices):
        if any(word in name for word in sys.argv[1:] or [""]):
            print_row(name, *make())


if __name__ == "__main__":
    main()
