"""The C interface in python/native/, whose structures are repeated here member for member."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

_PATH = str(Path(__file__).with_name("libreadbench.so"))
# Getting the GIL back can take milliseconds, so only the calls that take long give it up.
library, _releasing_gil = ctypes.PyDLL(_PATH), ctypes.CDLL(_PATH)


class Layout(Structure):
    _fields_ = [("tiled", c_bool)] + [
        (name, c_size_t) for name in ("element_bytes", "batches", "rows", "columns", "shard_rows", "shard_columns",
                                      "alignment", "tile_rows", "tile_columns", "pitch")
    ]


class Plan(Structure):
    _fields_ = [("layout", Layout), ("converts", c_bool), ("device", c_int), ("host", c_int),
                ("shard_shape", POINTER(c_size_t)), ("rank", c_size_t), ("devices", c_size_t * 2),
                ("dimensions", c_int * 2)]


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


def declare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    function.restype, function.argtypes = result, arguments
    declared: Callable[..., Any] = function
    return declared


_version = declare(library.readbench_version, c_char_p)
_last_text = declare(library.readbench_last_text, c_char_p)


def last_text() -> str:
    return str(_last_text(), errors="replace")


def raise_for(status: int) -> None:
    if status != 0:
        raise (ValueError, MemoryError, OSError)[status - 1](last_text())


_PLAN = POINTER(Plan)
_shard_bytes = declare(library.readbench_shard_bytes, raise_for, _PLAN, POINTER(c_size_t))
_join = declare(_releasing_gil.readbench_join, raise_for, _PLAN, c_void_p, c_size_t, c_void_p, c_size_t, c_size_t)
_encode = declare(_releasing_gil.readbench_encode, raise_for, _PLAN, c_void_p, c_size_t, c_void_p, c_size_t)
_take = declare(library.readbench_take, raise_for, c_size_t, c_void_p)
_trim = declare(_releasing_gil.readbench_trim, None)
_median = declare(library.readbench_median, raise_for, c_void_p, c_size_t, c_void_p)
_speedup = declare(library.readbench_speedup, raise_for, c_void_p, c_void_p, c_size_t, c_void_p)
RESULT_FORMAT: int = declare(library.readbench_result_format, c_int)()


def version() -> str:
    return str(_version(), "ascii")


def shard_bytes(plan: Plan) -> int:
    size = c_size_t()
    _shard_bytes(plan, size)
    return size.value


def join(plan: Plan, to: NDArray[Any], shards: Sequence[NDArray[Any]], threads: int) -> None:
    """The arrays must be contiguous, here and in encode. With `threads` 0 the library chooses."""
    spans = (c_size_t * (2 * len(shards)))()
    spans[:] = [number for shard in shards for number in (shard.ctypes.data, shard.nbytes)]
    _join(plan, to.ctypes.data, to.nbytes, spans, len(shards), threads)


def encode(plan: Plan, to: NDArray[Any], source: NDArray[Any]) -> None:
    _encode(plan, to.ctypes.data, to.nbytes, source.ctypes.data, source.nbytes)


class _Loan:
    """A buffer of the pool, which an array that is made from this keeps alive."""

    # The module's names may be gone when the last array goes, at exit.
    _give_back = staticmethod(declare(library.readbench_give_back, None, c_void_p))
    _buffer = None

    def __init__(self, shape: tuple[int, ...], dtype: numpy.dtype[Any], size: int) -> None:
        loan = (c_void_p * 2)()
        _take(size, loan)
        self._buffer, data = loan
        self.__array_interface__ = {"version": 3, "shape": shape, "typestr": dtype.str, "data": (data, False)}

    def __del__(self) -> None:
        self._give_back(self._buffer)


def pooled(shape: tuple[int, ...], dtype: numpy.dtype[Any], size: int) -> NDArray[Any]:
    """An array of `size` bytes, which go back to the pool when the last array or tensor that views them has gone."""
    return numpy.asarray(_Loan(shape, dtype, size)) if size else numpy.empty(shape, dtype)


def trim() -> None:
    """Frees the memory that is kept for later results, which is at most 1 GiB."""
    _trim()


def _doubles(values: Sequence[float]) -> ctypes.Array[c_double]:
    return (c_double * len(values))(*values)


def median(values: Sequence[float]) -> Estimate:
    found = _doubles([0, 0, 0])
    _median(_doubles(values), len(values), found)
    return Estimate(*found)


def speedup(baseline: Sequence[float], arm: Sequence[float]) -> Estimate:
    """From the times of the same rounds."""
    found = _doubles([0, 0, 0])
    _speedup(_doubles(baseline), _doubles(arm), min(len(baseline), len(arm)), found)
    return Estimate(*found)
