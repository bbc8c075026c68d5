"""The ways in which Python can read a ttnn tensor back: the user's own, and that one after each fix."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._shards import as_tuple
from ._ttnn import QUEUE_OPTIONS, module_for, to_torch, to_torch_by_ttnn, with_default_composer

_NARROW_ROW = 256  # elements; a narrower row is a page that crosses the link slowly
_WIDEST_ROW = 4096
_STAND_INS = {"TT_METAL_MOCK_CLUSTER_DESC_PATH": "mock", "TT_METAL_SIMULATOR": "simulated"}


class Fix(NamedTuple):
    name: str
    cause: str
    about: str
    how: str
    on_device: Callable[[Any], Any] | None = None  # an op that comes before the read
    reads_directly: bool = False
    converts_in_one_pass: bool = False


class Readback:
    """The user's call of ttnn.to_torch."""

    def __init__(self, tensor: Any, options: dict[str, Any]) -> None:
        self.ttnn, self.tensor = module_for(tensor), tensor
        self.threads = options.get("threads")
        self.options = {name: value for name, value in options.items() if name != "threads"}
        if options.get("dims") is None:
            self.options = with_default_composer(self.ttnn, self.options)
        self.queue = {name: options[name] for name in options.keys() & QUEUE_OPTIONS}
        self.is_on_device: bool = tensor.storage_type() == self.ttnn.StorageType.DEVICE
        kind = next((kind for variable, kind in _STAND_INS.items() if os.environ.get(variable)), "card")
        self.device = kind if self.is_on_device else "host"
        self.is_on_stand_in = self.device in _STAND_INS.values()
        self.is_tiled: bool = tensor.layout == self.ttnn.TILE_LAYOUT
        self.devices = len(self.ttnn.get_device_tensors(tensor))
        self.shape = as_tuple(tensor.shape)
        self.expected = self.as_today()

    def about(self) -> str:
        has_dims = self.options.get("dims") is not None
        return "With ttnn.to_torch of each part, and torch.cat" if has_dims else "With ttnn.to_torch"

    def as_today(self) -> Any:
        return to_torch_by_ttnn(self.tensor, **self.options)

    def read_only(self) -> Any:
        return self.ttnn.from_device(self.tensor, **self.queue)

    def after(self, fixes: Sequence[Fix]) -> Callable[[], Any]:
        """The whole call, with whatever can be done ahead of it done."""
        ops = [fix.on_device for fix in reversed(fixes) if fix.on_device is not None]
        # Untilizing on the device turns block floats into bfloat16, and reshaping may change the rank.
        options = {**self.options, "dtype": self.expected.dtype, "torch_rank": None} if ops else self.options
        in_one_pass = any(fix.converts_in_one_pass for fix in fixes)

        def prepared() -> Any:
            tensor = self.tensor
            for op in ops:
                tensor = op(tensor)
            return tensor

        kept = None
        if any(fix.reads_directly for fix in fixes):
            kept = self.ttnn.allocate_tensor_on_host(prepared().spec, self.tensor.device())

        def call() -> Any:
            tensor = prepared()
            if kept is not None:
                self.ttnn.copy_device_to_host_tensor(tensor, kept, **self.queue)
                tensor = kept
            if in_one_pass:
                values = to_torch(tensor, threads=self.threads, **options)
            else:
                values = to_torch_by_ttnn(tensor, **options)
            return values.reshape(self.expected.shape) if ops else values

        return call

    def gives_expected(self, values: Any) -> bool:
        expected = self.expected
        if (values.dtype, values.shape) != (expected.dtype, expected.shape):
            return False
        return bool(values.equal(expected) or ((values == expected) | (values.isnan() & expected.isnan())).all())

    def padding_share(self) -> float:
        return 1 - math.prod(self.shape) / max(int(self.tensor.volume()), 1)


def _use_ours(readback: Readback) -> Fix:
    how = "Call readbench.to_torch in place of ttnn.to_torch, with the same arguments."
    if readback.devices > 1:
        if readback.options.get("dims") is not None:
            how = f"Call readbench.to_torch(tensor, dims={readback.options['dims']!r})."
        return Fix("join-fused", "join", "Joining the devices' parts in one pass", how, converts_in_one_pass=True)
    if readback.padding_share() > 0.5:
        cause = "padding"
    elif str(readback.expected.dtype) != f"torch.{readback.tensor.dtype.name.lower()}":
        cause = "convert"
    else:
        cause = "layout" if readback.is_tiled else "copy"
    return Fix("use-to-torch", cause, "Calling readbench.to_torch", how, converts_in_one_pass=True)


def _in_wider_rows(shape: tuple[int, ...]) -> list[int] | None:
    elements = math.prod(shape)
    width = next((width for width in range(_WIDEST_ROW, _NARROW_ROW - 1, -32) if elements % width == 0), None)
    return None if width is None or not shape or shape[-1] >= _NARROW_ROW else [elements // width, width]


def _fixes_on_device(readback: Readback) -> list[Fix]:
    ttnn, fixes = readback.ttnn, []
    # A mesh's parts are joined along their dimensions, so they must keep them.
    wider = _in_wider_rows(readback.shape) if readback.devices == 1 else None
    reshape = "" if wider is None else f"ttnn.reshape it to {wider}, and reshape it back on the host"

    def in_rows(tensor: Any) -> Any:
        tensor = ttnn.to_layout(tensor, ttnn.ROW_MAJOR_LAYOUT) if readback.is_tiled else tensor
        return tensor if wider is None else ttnn.reshape(tensor, wider)

    if readback.is_tiled:
        cause = "padding" if readback.padding_share() >= 0.1 else "layout"
        how = f"Before the read, call ttnn.to_layout with ttnn.ROW_MAJOR_LAYOUT.{reshape and f' Then {reshape}.'}"
        fixes.append(Fix("remove-padding", cause, "Untilizing on the device", how, in_rows))
    elif wider is not None:
        fixes.append(Fix("larger-pages", "pages", "Reading in larger pages", f"Before the read, {reshape}.", in_rows))
    if readback.tensor.is_sharded():
        fixes.append(Fix("batch-commands", "commands", "Reading an interleaved tensor",
                         "Before the read, call ttnn.to_memory_config with ttnn.DRAM_MEMORY_CONFIG.",
                         lambda tensor: ttnn.to_memory_config(tensor, ttnn.DRAM_MEMORY_CONFIG)))
    return fixes


def fixes_for(readback: Readback) -> list[Fix]:
    """Those that are least work for the user come first. Together, their ops run in the opposite order."""
    if not readback.is_on_device:
        return [_use_ours(readback)]
    direct = Fix("direct-read", "copy", "Reading into a reused, pinned tensor",
                 "Keep one tensor from ttnn.allocate_tensor_on_host, fill it with ttnn.copy_device_to_host_tensor, "
                 "and convert that one.", reads_directly=True)
    return [_use_ours(readback), direct, *_fixes_on_device(readback)]
