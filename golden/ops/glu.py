"""Gated linear units."""

from functools import partial

import numpy as np

from ..vector import Array, Vectors, real, vector
from .unary import FUNCTIONS, sigmoid

GATES = {
    "SWIGLU": "SILU",
    "REGLU": "RELU",
    "GEGLU": "GELU",
    "GEGLU_ERF": "GELU_ERF",
    "GEGLU_QUICK": "GELU_QUICK",
}


def halves(a: Array, b: Array | None, swapped: bool) -> list[Array]:
    """The gate and the other input."""
    return [a, b] if b is not None else np.split(a, 2, axis=-1)[:: -1 if swapped else 1]


def glu(
    function: str, a: Array, b: Array | None = None, swapped: bool = False
) -> Array:
    gate, up = halves(a, b, swapped)
    return FUNCTIONS[function](gate) * up


def swiglu_oai(
    a: Array, alpha: float, limit: float, b: Array | None = None, swapped: bool = False
) -> Array:
    gate, up = halves(a, b, swapped)
    gate = np.minimum(gate, limit)
    return gate * sigmoid(alpha * gate) * (1 + np.clip(up, -limit, limit))


def swiglu_clamp(
    a: Array, limit: float, b: Array | None = None, swapped: bool = False
) -> Array:
    gate, up = halves(a, b, swapped)
    return glu("SILU", np.minimum(gate, limit), np.clip(up, -limit, limit))


def vectors() -> Vectors:
    forms: list[dict] = [
        {"a": real(8, 2)},
        {"a": real(8, 2), "swapped": True},
        {"a": real(4, 2), "b": real(4, 2)},
    ]
    for form in forms:
        for name, function in GATES.items():
            yield vector(name, partial(glu, function), **form)
        yield vector("SWIGLU_OAI", swiglu_oai, **form, alpha=1.3, limit=0.9)
        yield vector("SWIGLU_CLAMP", swiglu_clamp, **form, limit=0.9)
