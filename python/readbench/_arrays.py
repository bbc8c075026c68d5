"""decode, join and encode, between any buffers and numpy arrays."""

from __future__ import annotations

import ctypes
import functools
import math
import operator
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy
from numpy.typing import NDArray

from . import _native
from ._types import BF16, F32, ElementType, element_type

_MOST = 2**56


class Shard(NamedTuple):
    """What one device holds, and how."""

    shape: tuple[int, ...]
    kind: ElementType
    layout: str
    tile: tuple[int, ...] = (32, 32)
    core_shape: tuple[int, ...] = (0, 0)  # the caller's shard_shape: the piece on each of the device's cores
    alignment: int = 1


class Mesh(NamedTuple):
    """For each of two axes, its devices and the dimension that they are joined along, counted from the end."""

    devices: tuple[int, ...] = (1, 1)
    dims: tuple[int | None, ...] = (None, None)


class Plan(NamedTuple):
    native: _native.Plan
    shard_bytes: int
    shape: tuple[int, ...]  # of the array, as are the next two
    dtype: numpy.dtype[Any]
    array_bytes: int

    def new_array(self) -> NDArray[Any]:
        return _native.pooled(self.shape, self.dtype, self.array_bytes)

    def join(self, to: NDArray[Any], shards: Sequence[NDArray[Any]], threads: int) -> None:
        if self.array_bytes != 0:
            _native.join(self.native, to, shards, threads)


@functools.lru_cache(maxsize=256)
def plan_for(shard: Shard, host: ElementType, mesh: Mesh) -> Plan:
    full = (1, 1, *shard.shape)
    native = _native.Plan(
        _native.Layout(shard.layout == "tile", shard.kind.size, math.prod(full[:-2]), *full[-2:], *shard.core_shape,
                       shard.alignment, *shard.tile),
        shard.kind.converts_as is not None, shard.kind.converts_as or 0, host.converts_as or 0,
        (ctypes.c_size_t * len(full))(*full), len(full), mesh.devices, tuple(dim or 0 for dim in mesh.dims)
    )
    shape = list(shard.shape)
    for axis, dim in enumerate(mesh.dims):
        if dim is not None:
            shape[dim] *= mesh.devices[axis]
    shard_bytes = 0 if 0 in shape else _native.shard_bytes(native)
    return Plan(native, shard_bytes, tuple(shape), numpy.dtype(host.numpy), math.prod(shape) * host.size)


def _sizes(given: Iterable[int], argument: str, count: int | None = None) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, given))
    except TypeError:
        raise TypeError(f"{argument} is {given!r}, and must be whole numbers, such as (32, 64)") from None
    if count is not None and len(sizes) != count:
        raise ValueError(f"{argument} is {sizes}, and must be {count} numbers")
    if sizes and (min(sizes) < 0 or max(math.prod(sizes), *sizes) > _MOST):
        raise ValueError(f"{argument} is {given!r}, which is negative or over 2^56")
    return sizes


def _shard(shape: Iterable[int], kind: ElementType, layout: str, tile: Iterable[int],
           shard_shape: Iterable[int] | None, alignment: int) -> Shard:
    if layout not in ("tile", "row"):
        raise ValueError(f"layout is {layout!r}, and must be 'tile' or 'row'")
    core_shape = (0, 0) if shard_shape is None else _sizes(shard_shape, "shard_shape", 2)
    return Shard(_sizes(shape, "shape"), kind, layout, _sizes(tile, "tile", 2), core_shape,
                 *_sizes([alignment], "alignment"))


def dims_from_end(dims: object, rank: int) -> tuple[int | None, ...]:
    """One or two dimensions, as the caller gave them."""
    try:
        given = [None if dim is None else operator.index(dim) for dim in _as_axes(dims)]
    except TypeError:
        raise TypeError(f"dims is {dims!r}, and must be whole numbers or None, such as (None, 3)") from None
    if len(given) not in (1, 2):
        raise ValueError(f"dims is {dims!r}, and must have one entry for each of a mesh's one or two axes")
    for dim in given:
        if dim is not None and not -rank <= dim < rank:
            raise ValueError(f"dims names the dimension {dim}, and a shard has only {rank} dimensions")
    return tuple(None if dim is None else dim % rank - rank for dim in given)


def _as_axes(given: Any) -> Any:
    return [given] if given is None or isinstance(given, (int, numpy.integer)) else given


def _mesh(mesh: object, dims: object, rank: int, shards: int) -> Mesh:
    devices, from_end = _sizes(_as_axes(mesh), "mesh"), dims_from_end(dims, rank)
    if len(devices) != len(from_end):
        raise ValueError(f"mesh is {devices} and dims is {dims!r}; give both an entry for each of one or two axes")
    if shards != math.prod(devices) or shards == 0:
        raise ValueError(f"there are {shards} shards, and the mesh {devices} has {math.prod(devices)} devices; "
                         "pass one shard for each device, copies included, and at least one")
    return Mesh((1, *devices)[-2:], (None, *from_end)[-2:])


def most_threads(threads: Any) -> int:
    """0 leaves the choice to the library."""
    if threads is None:
        return 0
    if not isinstance(threads, (int, numpy.integer)) or threads < 1:
        raise ValueError(f"threads is {threads!r}, and must be None or a whole number from 1")
    return min(int(threads), _MOST)


def _bytes_of(buffer: Any, argument: str) -> NDArray[Any]:
    """An array on the same memory. While it exists, the buffer can be neither freed nor resized."""
    try:
        view = memoryview(buffer)
    except TypeError:
        raise TypeError(
            f"{argument} is a {type(buffer).__name__}, and must be bytes, a numpy array or another buffer; "
            "for a ttnn tensor, call to_numpy or to_torch"
        ) from None
    if not view.c_contiguous:
        raise ValueError(f"{argument} has gaps or is out of order; pass it through numpy.ascontiguousarray")
    return numpy.frombuffer(view, numpy.uint8)


def _view_of(array: Any, argument: str) -> tuple[NDArray[Any], set[str]]:
    """The same memory as a numpy array, and the types that it may hold. Only numpy's own uint16 may be bits."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        tensor = array.detach()
        if tensor.dtype == torch.bfloat16:
            return tensor.view(torch.int16).numpy().view("uint16"), {BF16.name}
        return tensor.numpy(), {str(tensor.numpy().dtype)}
    if not isinstance(array, numpy.ndarray):
        raise TypeError(f"{argument} is a {type(array).__name__}, and must be a numpy array or a torch tensor")
    name = str(array.dtype)
    return array, {name, BF16.name} if name == BF16.numpy else {name}


def _checked_out(out: object, plan: Plan, host: ElementType) -> NDArray[Any]:
    array, holds = _view_of(out, "out")
    if host.name not in holds:
        raise TypeError(f"out is an array of {max(holds)}, and for to={host.name!r} must be one of {host.numpy}")
    if array.shape != plan.shape:
        raise ValueError(f"out has the shape {array.shape}, and must have {plan.shape}")
    if not (array.flags.c_contiguous and array.flags.writeable):
        raise ValueError("out must be writable and C-contiguous")
    return array


def _host_type(device: ElementType, to: object) -> ElementType:
    host = element_type(to, "to")
    if device.converts_as is None and host != device:
        raise ValueError(f"{device.name} is only moved, never converted; pass to={device.name!r}")
    if device.converts_as is not None and host not in (F32, BF16):
        raise ValueError(f"to is {host.name!r}, and for {device.name} must be 'float32' or 'bfloat16'")
    return host


def _joined(buffers: dict[str, object], shard: Shard, to: object, mesh: Mesh, out: Any, threads: int | None) -> Any:
    """`buffers` are by the names that errors call them."""
    host, most = _host_type(shard.kind, to), most_threads(threads)
    plan = plan_for(shard, host, mesh)
    sources = []
    for name, buffer in buffers.items():
        sources.append(_bytes_of(buffer, name))
        size = sources[-1].nbytes
        if size != plan.shard_bytes:
            raise ValueError(
                f"{name} is too {'short' if size < plan.shard_bytes else 'long'}: it has {size} bytes, and the shape "
                f"{shard.shape} in {shard.layout}s of {shard.kind.name} takes {plan.shard_bytes}; check the shape, "
                "the dtype and the layout"
            )
    array = plan.new_array() if out is None else _checked_out(out, plan, host)
    plan.join(array, sources, most)
    return array if out is None else out


def decode(
    buffer: object,
    shape: Iterable[int],
    dtype: object,
    to: object = "float32",
    out: Any = None,
    *,
    layout: Literal["tile", "row"] = "tile",
    tile: Iterable[int] = (32, 32),
    shard_shape: Iterable[int] | None = None,
    alignment: int = 1,
    threads: int | None = None,
) -> NDArray[Any]:
    """Returns the array of `shape` whose tiles of `dtype` are all of `buffer`, or `out` if that is given.

    float32, bfloat16, bfloat8_b and bfloat4_b convert `to` float32 or bfloat16. numpy lacks bfloat16, so that
    comes as its bits, in uint16. Any other type is only moved, and `to` must name it too.

    With `shard_shape`, the pieces of the device's cores follow one another. Each tile or row is padded to
    `alignment` bytes. `threads` is the most to use; None chooses by the size and by the process's CPUs.
    """
    shard = _shard(shape, element_type(dtype, "dtype"), layout, tile, shard_shape, alignment)
    array: NDArray[Any] = _joined({"the buffer": buffer}, shard, to, Mesh(), out, threads)
    return array


def join(
    shards: Iterable[object],
    shape: Iterable[int],
    dtype: object,
    mesh: Iterable[int] | int,
    dims: Iterable[int | None] | int | None,
    to: object = "float32",
    layout: Literal["tile", "row"] = "tile",
    out: Any = None,
    threads: int | None = None,
    *,
    tile: Iterable[int] = (32, 32),
    shard_shape: Iterable[int] | None = None,
    alignment: int = 1,
) -> NDArray[Any]:
    """Decodes the buffers of a mesh of devices into one array, in one pass.

    `shards` are in the row-major order of `mesh`, such as (4, 8), and each holds a tensor of `shape`. `dims` names
    the dimension that each axis of the mesh is joined along, or None where its devices hold copies. Both axes may
    name the same one. The other arguments are decode's.
    """
    if isinstance(shards, (bytes, bytearray, memoryview)):
        raise TypeError("shards is one buffer, and must be a list of them; for one device, call decode")
    buffers = {f"shard {index}": buffer for index, buffer in enumerate(shards)}
    shard = _shard(shape, element_type(dtype, "dtype"), layout, tile, shard_shape, alignment)
    array: NDArray[Any] = _joined(buffers, shard, to, _mesh(mesh, dims, len(shard.shape), len(buffers)), out, threads)
    return array


def encode(
    array: object,
    dtype: object,
    *,
    layout: Literal["tile", "row"] = "tile",
    tile: Iterable[int] = (32, 32),
    shard_shape: Iterable[int] | None = None,
    alignment: int = 1,
) -> NDArray[numpy.uint8]:
    """Returns the bytes of `array` as tiles of `dtype`, padded with zeros. It takes what decode gives."""
    device, (plain, holds) = element_type(dtype, "dtype"), _view_of(array, "array")
    if not plain.flags.c_contiguous:
        raise ValueError("the array has gaps or is out of order; pass numpy.ascontiguousarray(array)")
    if device.converts_as is None and device.size == 1:
        raise ValueError(f"{device.name} can be decoded, but not encoded; pass a type of 2 or 4 bytes")
    accepted = (device,) if device.converts_as is None else (F32, BF16)
    host = next((kind for kind in accepted if kind.name in holds), None)
    if host is None:
        name = accepted[0].name
        cast = f"astype({name!r})" if isinstance(array, numpy.ndarray) else f"to(torch.{name})"
        raise TypeError(f"the array holds {max(holds)}, and {device.name} is made from "
                        f"{' or '.join(kind.name for kind in accepted)}; pass array.{cast}")
    if device.converts_as is None:
        # Between two equal types no bit changes, so a float of the same size stands in for a type that is only moved.
        device = host = F32 if device.size == 4 else BF16
    plan = plan_for(_shard(plain.shape, device, layout, tile, shard_shape, alignment), host, Mesh())
    tiles = _native.pooled((plan.shard_bytes,), numpy.dtype("uint8"), plan.shard_bytes)
    if plan.shard_bytes != 0:
        _native.encode(plan.native, tiles, plain)
    return tiles
