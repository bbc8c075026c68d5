"""The element types, by the names that `readbench --dtype`, numpy, torch and ttnn give them."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class Type(IntEnum):
    """As in readbench/convert.hpp."""

    f32 = 0
    bf16 = 1
    bfloat8_b = 2
    bfloat4_b = 3


class ElementType(NamedTuple):
    name: str
    numpy: str  # the dtype that holds its bits; none holds a block float's
    size: int  # in bytes, rounded up
    converts_as: Type | None = None  # None for a type that is only moved


F32 = ElementType("float32", "float32", 4, Type.f32)
BF16 = ElementType("bfloat16", "uint16", 2, Type.bf16)

_OTHER_NAMES = {
    F32: "f32 fp32 float",
    BF16: "bf16",
    ElementType("bfloat8_b", "", 1, Type.bfloat8_b): "bf8_b bfp8 bfp8_b",
    ElementType("bfloat4_b", "", 1, Type.bfloat4_b): "bf4_b bfp4 bfp4_b",
    ElementType("float16", "float16", 2): "f16 fp16 half",
    ElementType("uint8", "uint8", 1): "u8 bool fp8_e4m3 float8_e4m3fn float8_e5m2",
    ElementType("int8", "int8", 1): "i8",
    ElementType("uint16", "uint16", 2): "u16",
    ElementType("int16", "int16", 2): "i16 short",
    ElementType("uint32", "uint32", 4): "u32",
    ElementType("int32", "int32", 4): "i32 int",
}
BY_NAME = {name: kind for kind, others in _OTHER_NAMES.items() for name in (kind.name, *others.split())}


def element_type(given: object, argument: str) -> ElementType:
    """Takes "bf16", "DataType.BFLOAT16", numpy.float32, torch.bfloat16, ttnn.bfloat16 and their like."""
    text = given.__name__ if isinstance(given, type) else str(given)
    kind = BY_NAME.get(text.replace("::", ".").rpartition(".")[2].strip().lower())
    if kind is None:
        raise ValueError(f"{argument} is {text!r}, and must be one of {', '.join(k.name for k in _OTHER_NAMES)}")
    return kind
