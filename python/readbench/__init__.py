"""A device's tiles and block floats to numpy arrays and torch tensors, and back, in one pass.

No function copies its input, and each releases the GIL while it works. Results come from a pool of memory
that has been written before, to which they return once nothing refers to them.
"""

from ._arrays import decode, encode, join
from ._diagnose import diagnose
from ._native import trim, version
from ._ttnn import to_numpy, to_torch

__all__ = ["decode", "diagnose", "encode", "join", "to_numpy", "to_torch", "trim"]
__version__ = version()
del version
