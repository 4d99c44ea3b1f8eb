"""Sums, means and rankings."""

import numpy as np

from ..vector import Array, Vectors, distinct, real, vector


def argsort(a: Array, order: str = "asc") -> Array:
    return np.argsort(a if order == "asc" else -a)


def vectors() -> Vectors:
    a = real(4, 2, 1, 2)
    yield vector("SUM", lambda a: a.sum(), a=a)
    yield vector("SUM_ROWS", lambda a: a.sum(-1, keepdims=True), a=a)
    yield vector("MEAN", lambda a: a.mean(-1, keepdims=True), a=a)
    yield vector("CUMSUM", lambda a: a.cumsum(-1), a=a)
    keys = distinct(6, 3, below=20, dtype="f32")
    yield vector("ARGSORT", argsort, a=keys)
    yield vector("ARGSORT", argsort, a=keys, order="desc")
    yield vector("TOP_K", lambda a, k: argsort(a, "desc")[..., :k], a=keys, k=3)
    yield vector("ARGMAX", lambda a: a.argmax(-1), a=keys)
