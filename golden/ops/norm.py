"""Normalisations."""

import numpy as np

from ..vector import Array, Vectors, real, vector


def norm(a: Array, eps: float) -> Array:
    return (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + eps)


def rms_norm(a: Array, eps: float) -> Array:
    return a / np.sqrt((a * a).mean(-1, keepdims=True) + eps)


def l2_norm(a: Array, eps: float) -> Array:
    return a / np.maximum(np.linalg.norm(a, axis=-1, keepdims=True), eps)


def group_norm(a: Array, n_groups: int, eps: float) -> Array:
    """The groups have equally many channels, rounded up, so the last may be short."""
    size = -(-a.shape[1] // n_groups)
    parts = np.split(a, range(size, a.shape[1], size), axis=1)
    normed = [norm(x.reshape(len(x), -1), eps).reshape(x.shape) for x in parts]
    return np.concatenate(normed, axis=1)


def vectors() -> Vectors:
    for name, f in {"NORM": norm, "RMS_NORM": rms_norm, "L2_NORM": l2_norm}.items():
        for eps in (0.1, 5.0):
            yield vector(name, f, a=real(5, 1, 2), eps=eps)
    yield vector("GROUP_NORM", group_norm, a=real(2, 2, 5, 2), n_groups=2, eps=0.1)
