"""One vector: a case's id, the values of its inputs, and the result that NumPy gives for them.

Shapes are spelt as in ggml, innermost first. The arrays are in NumPy's order and always have four
axes, so `real(5, 3)` arrives with shape (1, 1, 3, 5).
"""

import inspect
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gguf import GGMLQuantizationType, quants
from numpy.typing import NDArray

Array = NDArray[Any]
Vectors = Iterator[str]


@dataclass(frozen=True)
class Input:
    """An operand, with a way to draw `count` values from a source of numbers in [0, 1)."""

    dtype: str
    ne: tuple[int, ...]
    draw: Callable[[int, Callable[[], float]], Sequence[float]]

    def make(self, key: str) -> tuple[Array, str]:
        """Its values, and their text."""
        # `random()` is the one stream that Python keeps the same from version to version.
        drawn = self.draw(math.prod(self.ne), random.Random(key).random)
        shape = (*self.ne, 1, 1, 1)[3::-1]
        is_integer = self.dtype in ("i8", "i16", "i32", "i64")
        values = np.array(drawn, np.int64 if is_integer else np.float64).reshape(shape)
        if is_integer or self.dtype in ("f16", "bf16", "f32"):
            return values, numbers(values)
        kind = GGMLQuantizationType[self.dtype.upper()]
        blocks = quants.quantize(values, kind)
        return quants.dequantize(blocks, kind).astype(float), blocks.tobytes().hex()


def real(*ne: int, low: float = -2, high: float = 2, dtype: str = "f32") -> Input:
    """Multiples of 1/16 in [low, high], which every float type holds."""
    return Input(
        dtype,
        ne,
        lambda n, u: [round(16 * (low + u() * (high - low))) / 16 for _ in range(n)],
    )


def indices(*ne: int, below: int, dtype: str = "i32") -> Input:
    """Integers from 0 to `below` - 1."""
    return Input(dtype, ne, lambda n, u: [int(u() * below) for _ in range(n)])


def distinct(*ne: int, below: int, dtype: str = "i32") -> Input:
    """Like `indices`, with no repeat within a row."""

    def draw(count: int, u: Callable[[], float]) -> list[float]:
        rows = (sorted(range(below), key=lambda _: u()) for _ in range(count // ne[0]))
        return [value for row in rows for value in row[: ne[0]]]

    return Input(dtype, ne, draw)


def mask(*ne: int, dtype: str = "f16") -> Input:
    """An attention mask that hides a third of the entries, but never the last of a row."""

    def draw(count: int, u: Callable[[], float]) -> list[float]:
        values = enumerate(real(*ne).draw(count, u), start=1)
        return [-math.inf if i % ne[0] and u() < 1 / 3 else x for i, x in values]

    return Input(dtype, ne, draw)


def given(*values: float, dtype: str = "f32") -> Input:
    """One row of just these values."""
    return Input(dtype, (len(values),), lambda n, u: values)


def numbers(values: Array) -> str:
    return " ".join(f"{value:.10g}" for value in values.ravel())


def spelt(value: object) -> str:
    """An operand, a shape or a parameter as an id spells it."""
    if isinstance(value, Input):
        return value.dtype + spelt(value.ne)
    if isinstance(value, tuple | list):
        return f"[{','.join(map(spelt, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def vector(
    op: str, f: Callable[..., Array | list[Array]], /, dst: str = "", **named: object
) -> str:
    """The vector of `op` on the named operands and parameters, which `f` takes by those names.

    `dst` is the destination as an id spells it, for the ops that take a type or a shape from it.
    For an op that also updates operands, `f` returns a list: the result, then those operands.
    """
    words = [f"{name}={spelt(value)}" for name, value in named.items()]
    case = " ".join([op, *words, *([f"dst={dst}"] if dst else [])])
    call = inspect.signature(f).bind(**named)
    call.apply_defaults()
    lines = [case]
    for name, value in call.arguments.items():
        if isinstance(value, Input):
            call.arguments[name], text = value.make(f"{case} {name}")
            lines.append(f"  {name}: {text}")
        elif isinstance(value, float):
            # Kernels receive their parameters as f32.
            call.arguments[name] = float(np.float32(value))
    results = f(*call.args, **call.kwargs)
    for result in results if isinstance(results, list) else [results]:
        ne = (*np.shape(result)[::-1], 1, 1, 1, 1)[:4]
        lines.append(f"  {spelt(ne)}: {numbers(result)}")
    return "\n".join([*lines, ""])


def tiled(x: Array, shape: Sequence[int]) -> Array:
    """`x` repeated as a whole along each axis, to `shape`."""
    return np.tile(x, [want // have for want, have in zip(shape, x.shape, strict=True)])


def grouped(x: Array, like: Array) -> Array:
    """`x` with each plane repeated for a run of neighbouring planes of `like`."""
    for axis in (0, 1):
        x = np.repeat(x, like.shape[axis] // x.shape[axis], axis)
    return x
