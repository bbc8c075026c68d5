"""to_torch and to_numpy, which read a ttnn tensor where it lies, and leave to ttnn whatever they cannot speed up."""

from __future__ import annotations

import functools
import sys
import warnings
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ._arrays import most_threads, plan_for
from ._shards import ALONE, Arrangement, arranged_by_composer, arranged_by_dims, buffers_of, shard_of
from ._types import BF16, BY_NAME, F32

QUEUE_OPTIONS = {"cq_id", "queue_id"}
_KNOWN_OPTIONS = {"torch_rank", "mesh_composer", "device", *QUEUE_OPTIONS}


class _Request(NamedTuple):
    dtype: Any = None
    torch_rank: int | None = None
    out: Any = None  # a torch tensor
    threads: int = 0


def module_for(tensor: object) -> Any:
    """ttnn, which whoever has one of its tensors has imported."""
    ttnn = sys.modules.get("ttnn")
    if ttnn is None or not isinstance(tensor, ttnn.Tensor):
        kind = type(tensor)
        raise TypeError(f"tensor is a {kind.__module__}.{kind.__name__}, and must be a ttnn.Tensor")
    if not tensor.is_allocated():  # ttnn would crash
        raise ValueError("the tensor has been deallocated")
    return ttnn


def with_default_composer(ttnn: Any, options: dict[str, Any]) -> dict[str, Any]:
    """`with ttnn.distribute(composer)` works by replacing ttnn.to_torch."""
    return {**ttnn.to_torch.keywords, **options} if type(ttnn.to_torch) is functools.partial else options


def _ttnn_is_as_fast(ttnn: Any, tensor: Any, dtype: Any, options: dict[str, Any]) -> bool:
    """Our fixed cost is some tens of microseconds. The limits are the sizes at which that was measured to pay."""
    elements: int = tensor.volume()
    if elements < 2**12:
        return True
    if options.get("mesh_composer") is not None:
        return False
    if tensor.layout != ttnn.ROW_MAJOR_LAYOUT:
        return elements < (2**13 if tensor.dtype in (ttnn.bfloat8_b, ttnn.bfloat4_b) else 2**16)
    # A plain copy gains only where the allocator stops recycling ttnn's result, and it takes page faults.
    converts = dtype is not None and str(dtype) != f"torch.{tensor.dtype.name.lower()}"
    return elements < (2**18 if converts else 2**22)


def _on_host(ttnn: Any, tensor: Any, options: dict[str, Any]) -> Any:
    if tensor.storage_type() != ttnn.StorageType.DEVICE:
        return tensor
    return ttnn.from_device(tensor, **{name: options[name] for name in options.keys() & QUEUE_OPTIONS})


def _squeezed(shape: tuple[int, ...], rank: int | None) -> tuple[int, ...]:
    while rank is not None and len(shape) > rank:
        if shape[0] != 1:
            raise RuntimeError("ttnn: Unable to squeeze to desired rank!")
        shape = shape[1:]
    return shape


def _check_out(out: Any, shape: tuple[int, ...], dtype: Any) -> None:
    if out.dtype != dtype:
        raise TypeError(f"out holds {out.dtype}, and the result {dtype}; pass dtype={out.dtype} to convert it")
    if out.shape != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and must have {tuple(shape)}")


def _finished(values: Any, request: _Request) -> Any:
    if request.torch_rank is not None:
        values = values.reshape(_squeezed(tuple(values.shape), request.torch_rank))
    if request.dtype is not None:
        values = values.to(dtype=request.dtype)
    if request.out is None:
        return values
    _check_out(request.out, values.shape, values.dtype)
    request.out.detach().copy_(values)
    return request.out


def _read_in_one_pass(tensor: Any, buffers: list[Any], arrangement: Arrangement, request: _Request) -> Any:
    """None if the tensor does not lie as we expect."""
    import torch

    shard = shard_of(tensor)
    if shard is None:
        return None
    host = shard.kind
    if host.converts_as is not None:
        host = BF16 if request.dtype is torch.bfloat16 or (host is BF16 and request.dtype is not torch.float32) else F32
    plan = plan_for(shard, host, arrangement.mesh)
    sources = [numpy.from_dlpack(buffers[index]) for index in arrangement.order]
    if any(source.nbytes != plan.shard_bytes for source in sources):
        return None
    dtype, out = getattr(torch, host.name), request.out
    if out is not None and request.dtype in (None, dtype):
        _check_out(out, _squeezed(plan.shape, request.torch_rank), dtype)
        plan.join(out.detach().view(-1).view(torch.uint8).numpy(), sources, request.threads)
        return out
    array = plan.new_array()
    plan.join(array, sources, request.threads)
    if host is BF16:
        return _finished(torch.from_numpy(array.view(numpy.int16)).view(dtype), request)
    return _finished(torch.from_numpy(array), request)


@functools.cache
def _agrees_with_ttnn(dtype: Any, layout: Any) -> bool:
    """Whether this version of ttnn is one that we know: we read a small mesh of this kind exactly as it does."""
    import torch

    ttnn = sys.modules["ttnn"]
    own, kind = ttnn.operations.core, BY_NAME.get(dtype.name.lower())
    if kind is None or kind.name != dtype.name.lower():
        return False
    try:
        values = (torch.arange(2 * 2 * 33 * 50) % 101).reshape(2, 2, 33, 50).float()
        parts = [own.from_torch(part, dtype, layout=layout) for part in values]
        sample = ttnn.from_host_shards(parts, ttnn.MeshShape(1, 2))
        ours = _read_in_one_pass(sample, buffers_of(sample), arranged_by_dims(sample, 2, 0), _Request())
        theirs = torch.cat([own.to_torch(part) for part in parts])
        if ours is not None and ours.dtype == theirs.dtype and ours.equal(theirs):
            return True
        cause = "it lays them out otherwise"
    except Exception as error:  # another version may fail in any way
        cause = repr(error)
    warnings.warn(f"readbench cannot read the {kind.name} tensors of this version of ttnn, and leaves them to "
                  f"ttnn.to_torch: {cause}", RuntimeWarning, stacklevel=3)
    return False


def _joined_by_torch(ttnn: Any, tensor: Any, dims: object) -> Any:
    """What `dims` asks for, from ttnn's and torch's own calls. The tensor is on the host."""
    import torch

    parts = ttnn.get_device_tensors(tensor)
    (rows, columns), (row_dim, column_dim) = arranged_by_dims(tensor, len(parts), dims).mesh

    def joined_row(row: int) -> Any:
        values = [ttnn.operations.core.to_torch(part)
                  for part in parts[row * columns:][:1 if column_dim is None else columns]]
        return values[0] if column_dim is None else torch.cat(values, column_dim)

    return joined_row(0) if row_dim is None else torch.cat([joined_row(row) for row in range(rows)], row_dim)


def to_torch_by_ttnn(tensor: Any, dtype: Any = None, dims: Any = None, **options: Any) -> Any:
    """to_torch without any help from us."""
    ttnn = sys.modules["ttnn"]
    if dims is None:
        return ttnn.operations.core.to_torch(tensor, dtype, **options)
    values = _joined_by_torch(ttnn, _on_host(ttnn, tensor, options), dims)
    return _finished(values, _Request(dtype, options.get("torch_rank")))


def _as_torch(out: Any) -> Any:
    import torch

    if not isinstance(out, (torch.Tensor, numpy.ndarray)):
        raise TypeError(f"out is a {type(out).__name__}, and must be a torch tensor or a numpy array")
    if isinstance(out, torch.Tensor) and out.is_contiguous() and out.device.type == "cpu":
        return out
    if isinstance(out, numpy.ndarray) and out.flags.c_contiguous and out.flags.writeable:
        return torch.from_numpy(out)
    raise ValueError("out must be writable, C-contiguous and on the host")


def _holds_floats(tensor: Any) -> bool:
    kind = BY_NAME.get(tensor.dtype.name.lower())
    return kind is not None and kind.converts_as is not None


def to_torch(tensor: Any, dtype: Any = None, *, dims: Any = None, out: Any = None, threads: int | None = None,
             **what_ttnn_takes: Any) -> Any:
    """The torch.Tensor that ttnn.to_torch gives for the same arguments.

    `dims` joins a mesh's shards without a mesh_composer. It is one dimension for all of them, or one for each axis of
    the mesh, with None where the devices hold copies. `out` is a torch tensor or a numpy array to write into, and
    for floats its type is the default `dtype`. `threads` is the most to use; None chooses.
    """
    ttnn, options = module_for(tensor), what_ttnn_takes
    most = 0 if threads is None else most_threads(threads)
    if dims is None:
        options = with_default_composer(ttnn, options)
        if out is None and _ttnn_is_as_fast(ttnn, tensor, dtype, options):
            # Not ttnn.to_torch, where the caller may have put this very function.
            return ttnn.operations.core.to_torch(tensor, dtype, **options)
    elif options.get("mesh_composer") is not None:
        raise TypeError("dims and mesh_composer both say how to join the shards; pass only one of them")
    elif not options.keys() <= _KNOWN_OPTIONS:
        raise TypeError(f"to_torch does not take {', '.join(options.keys() - _KNOWN_OPTIONS)}")
    if out is not None:
        out = _as_torch(out)
        dtype = out.dtype if dtype is None and out.is_floating_point() and _holds_floats(tensor) else dtype
    if options.keys() <= _KNOWN_OPTIONS and _agrees_with_ttnn(tensor.dtype, tensor.layout):
        tensor = _on_host(ttnn, tensor, options)
        buffers = buffers_of(tensor)
        if dims is not None:
            arrangement: Arrangement | None = arranged_by_dims(tensor, len(buffers), dims)
        elif options.get("mesh_composer") is not None:
            arrangement = arranged_by_composer(tensor, len(buffers), options["mesh_composer"])
        else:
            arrangement = ALONE if len(buffers) == 1 else None
        if arrangement is not None:
            values = _read_in_one_pass(tensor, buffers, arrangement,
                                       _Request(dtype, options.get("torch_rank"), out, most))
            if values is not None:
                return values
    return _finished(to_torch_by_ttnn(tensor, dtype, dims, **options), _Request(out=out))


def to_numpy(tensor: Any, *, out: Any = None, **what_to_torch_takes: Any) -> NDArray[Any]:
    """What to_torch gives, as a numpy array. bfloat16 and the block floats become float32."""
    module_for(tensor)
    import torch

    if what_to_torch_takes.get("dtype") is None and out is None and _holds_floats(tensor):
        what_to_torch_takes["dtype"] = torch.float32
    values = to_torch(tensor, out=out, **what_to_torch_takes)
    array: NDArray[Any] = out if isinstance(out, numpy.ndarray) else values.numpy()
    return array
