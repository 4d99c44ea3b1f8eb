"""Ops that join, pad, mask or generate elements."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..vector import Array, Vectors, given, real, vector


def pad(a: Array, left: Sequence[int], right: Sequence[int], circular: bool) -> Array:
    widths = list(zip(left, right, strict=True))[::-1]
    return np.pad(a, widths, "wrap") if circular else np.pad(a, widths)


def triangle(a: Array, kind: str) -> Array:
    gap = 0 if kind.endswith("diag") else 1
    return np.triu(a, gap) if kind.startswith("upper") else np.tril(a, -gap)


def splice(
    keep: int, a: Array, b: Array, nb1: int, nb2: int, nb3: int, offset: int
) -> Array:
    """The parameters count bytes of f32, and the arrays hold float64."""
    window = as_strided(
        a.ravel()[offset // 4 :], b.shape, (2 * nb3, 2 * nb2, 2 * nb1, 8)
    )
    window[...] = keep * window + b
    return a


def timestep_embedding(a: Array, dim: int, max_period: int) -> Array:
    angles = np.outer(a, float(max_period) ** -(np.arange(dim // 2) / (dim // 2)))
    return np.hstack([np.cos(angles), np.sin(angles), np.zeros((a.size, dim % 2))])


def vectors() -> Vectors:
    for dim in range(4):
        a, b = ([size if at == dim else 2 for at in range(4)] for size in (1, 2))
        yield vector(
            "CONCAT",
            lambda a, b, dim: np.concatenate([a, b], 3 - dim),
            a=real(*a),
            b=real(*b),
            dim=dim,
        )
    for circular in (False, True):
        padded = partial(vector, "PAD", pad, circular=circular)
        yield padded(a=real(3, 2), left=(2, 0, 0, 0), right=(1, 2, 0, 0))
        yield padded(a=real(1, 1, 3, 2), left=(0, 0, 1, 1), right=(0, 0, 2, 0))
    yield vector(
        "PAD_REFLECT_1D",
        lambda a, p0, p1: np.pad(a, [(0, 0)] * 3 + [(p0, p1)], "reflect"),
        a=real(4, 2),
        p0=3,
        p1=1,
    )
    for x, shift in ((real(4, 3), (1, -1, 0, 0)), (real(1, 1, 4, 3), (0, 0, -1, 2))):
        yield vector(
            "ROLL", lambda a, shift: np.roll(a, shift, (3, 2, 1, 0)), a=x, shift=shift
        )
    yield vector("DIAG", lambda a: a * np.eye(3), a=real(3, 1, 2))
    for kind in ("upper_diag", "upper", "lower_diag", "lower"):
        yield vector("TRI", triangle, a=real(3, 3, 2), kind=kind)
    yield vector(
        "DIAG_MASK_INF",
        lambda a, n_past: np.where(np.tri(3, 5, n_past), a, -np.inf),
        a=real(5, 3, 2),
        n_past=1,
    )
    yield vector(
        "DIAG_MASK_ZERO",
        lambda a, n_past: np.tril(a, n_past),
        a=real(6, 3, 2),
        n_past=2,
    )
    window: dict = {"nb1": 12, "nb2": 28, "nb3": 60, "offset": 8}
    for name, keep in {"ACC": 1, "SET": 0}.items():
        yield vector(
            name,
            partial(splice, keep),
            a=real(4, 2, 2, 2),
            b=real(2, 2, 2, 2),
            **window,
        )
    yield vector(
        "FILL", lambda a, value: np.full_like(a, value), a=real(3, 2), value=0.3
    )
    yield vector(
        "ARANGE",
        lambda start, stop, step: np.arange(start, stop, step),
        start=-1.2,
        stop=2.0,
        step=0.7,
    )
    yield vector(
        "TIMESTEP_EMBEDDING", timestep_embedding, a=given(3, 70.5), dim=7, max_period=50
    )
