"""Arithmetic on two tensors, the second of which repeats."""

from functools import partial

import numpy as np

from ..vector import Array, Vectors, real, tiled, vector


def combine(f: np.ufunc, a: Array, b: Array) -> Array:
    return f(a, tiled(b, a.shape))


def vectors() -> Vectors:
    functions = {
        "ADD": np.add,
        "SUB": np.subtract,
        "MUL": np.multiply,
        "DIV": np.divide,
    }
    for name, f in functions.items():
        op = partial(combine, f)
        yield vector(name, op, a=real(4, 4), b=real(2, 2, low=0.5))
        yield vector(name, op, a=real(1, 1, 4, 4), b=real(1, 1, 2, 2, low=0.5))
