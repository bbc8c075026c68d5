"""Where a ttnn tensor on the host keeps each device's shard, and how those are to be joined."""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._arrays import Mesh, Shard, dims_from_end
from ._types import BY_NAME


class Arrangement(NamedTuple):
    mesh: Mesh
    order: Sequence[int]  # for each place in the mesh, row by row, the index of its shard


ALONE = Arrangement(Mesh(), (0,))


def as_tuple(shape: Any) -> tuple[int, ...]:
    """tuple(shape) is slower, since ttnn's shapes end their iteration with a C++ exception."""
    return tuple([shape[index] for index in range(len(shape))])


def _axes(mesh_shape: Any) -> tuple[int, ...]:
    return tuple([mesh_shape[axis] for axis in range(mesh_shape.dims())])


@functools.lru_cache(maxsize=64)
def _coordinates(grid: tuple[int, ...]) -> list[Any]:
    """Not from ttnn.MeshCoordinateRange, which yields one object again and again, and changes it."""
    return [sys.modules["ttnn"].MeshCoordinate(list(place)) for place in itertools.product(*map(range, grid))]


def buffers_of(tensor: Any) -> list[Any]:
    """ttnn's buffer for each device that holds a shard, in the row-major order of their mesh."""
    held = tensor.host_buffer()
    found = map(held.get_shard, _coordinates(_axes(held.shape())))
    return [buffer for buffer in found if buffer is not None]


def shard_of(tensor: Any) -> Shard | None:
    """None for a layout that we cannot read. The host's buffer is in order however the cores share the tensor."""
    kind, tiled = BY_NAME[tensor.dtype.name.lower()], tensor.layout.name == "TILE"
    shape, padded = as_tuple(tensor.shape), as_tuple(tensor.padded_shape)
    tile: tuple[int, ...] = (32, 32)
    if tiled:
        spec = tensor.tile
        tile = tuple(spec.tile_shape)
        is_usual = tile[0] in (1, 2, 4, 8, 16, 32) and tile[1] in (16, 32) and spec.face_shape == [min(tile[0], 16), 16]
        if not is_usual or spec.transpose_of_faces or spec.transpose_within_face:
            return None
    if shape == padded:
        return Shard(shape, kind, "tile" if tiled else "row", tile)
    *batches, rows, _ = (1, 1, *shape)
    *padded_batches, padded_rows, padded_columns = (1, 1, *padded)
    if math.prod(batches) != math.prod(padded_batches) or padded_rows - rows >= (tile[0] if tiled else 1):
        return None
    # One piece of the padded width covers whatever padding lies to the right.
    return Shard(shape, kind, "tile" if tiled else "row", tile, (0, padded_columns))


def arranged_by_dims(tensor: Any, count: int, dims: object) -> Arrangement:
    """One dimension takes all the shards in turn. Two belong to the axes of the mesh."""
    held = tensor.host_buffer()
    grid = _axes(held.shape())
    if not all(map(held.is_local, _coordinates(grid))):
        raise ValueError("some of the tensor's shards are on other hosts; pass a mesh_composer in place of dims")
    from_end = dims_from_end(dims, len(tensor.shape))
    if len(set(from_end)) == 1:
        return Arrangement(Mesh((1, count), (None, from_end[0])), range(count))
    # A mapper may have laid a mesh of another shape over the devices.
    for devices in (_axes(tensor.tensor_topology().distribution_shape()), grid):
        if len(devices) == 2 and math.prod(devices) == count:
            return Arrangement(Mesh(devices, from_end), range(count))
    raise ValueError(f"dims is {dims!r}, and the tensor's {count} shards do not fill two axes of its mesh {grid}; "
                     "pass one dimension, or a mesh_composer")


@functools.lru_cache(maxsize=64)
def _numbered_shards(count: int, rank: int) -> list[Any]:
    ttnn = sys.modules["ttnn"]
    return [ttnn.Tensor([float(index)], [1] * rank, ttnn.float32, ttnn.ROW_MAJOR_LAYOUT) for index in range(count)]


def arranged_by_composer(tensor: Any, count: int, composer: Any) -> Arrangement | None:
    """A composer does not show its dimensions, so it is made to join shards that hold only their own index.

    None if the composer must do the work itself, or give its own error.
    """
    ttnn, grid, rank = sys.modules["ttnn"], tensor.host_buffer().shape(), len(tensor.shape)
    if rank == 0 or count != math.prod(_axes(grid)):
        return None
    try:
        numbered = ttnn.from_host_shards(_numbered_shards(count, rank), grid)
        numbered.update_tensor_topology(tensor.tensor_topology())
        places = numbered.to_numpy(composer)
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        return None
    axes = [(devices, dim - rank) for dim, devices in enumerate(places.shape) if devices != 1]
    if places.ndim != rank or len(axes) > 2:
        return None
    (rows, row_dim), (columns, column_dim) = [(1, None), (1, None), *axes][-2:]
    return Arrangement(Mesh((rows, columns), (row_dim, column_dim)), places.astype(int).ravel().tolist())
