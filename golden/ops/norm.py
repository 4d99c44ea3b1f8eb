"""Normalisations."""

import numpy as np

from ..vector import Array, Vectors, real, vector


def norm(a: Array, eps: float) -> Array:
    return (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + eps)


def rms_norm(a: Array, eps: float) -> Array:
    return a / np.sqrt((a * a).mean(-1, keepdims=True) + eps)


def l2_norm(a: Array, eps: float) -> Array:
    return a / np.maximum(np.linalg.norm(a, axis=-1, keepdims=True), eps)


def vectors() -> Vectors:
    for name, f in {"NORM": norm, "RMS_NORM": rms_norm, "L2_NORM": l2_norm}.items():
        for eps in (0.1, 5.0):
            yield vector(name, f, a=real(5, 1, 2), eps=eps)
