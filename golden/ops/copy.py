"""Ops that move elements: copies, repeats, gathers and scatters."""

import numpy as np

from ..vector import Array, Vectors, distinct, indices, real, tiled, vector


def get_rows(a: Array, ids: Array) -> Array:
    return np.take_along_axis(a, ids[0, ..., None], axis=2)


def set_rows(a: Array, b: Array, ids: Array) -> Array:
    np.put_along_axis(a, tiled(ids[0], b.shape[:3])[..., None], b, axis=2)
    return a


def vectors() -> Vectors:
    yield vector("CPY", lambda a: a.reshape(2, 6), a=real(3, 2, 2), dst="f16[6,2]")
    yield vector("CPY", lambda a: np.trunc(a), a=real(8, low=-5, high=5), dst="i32")
    yield vector("CPY", lambda a: a, a=real(32, dtype="q5_1"), dst="f32")
    yield vector("DUP", lambda a: a, a=real(3, 2, dtype="bf16"))
    yield vector("CONT", lambda a: a.reshape(3, 2), a=real(3, 2), dst="[2,3]")
    yield vector("REPEAT", lambda a: np.tile(a, (2, 3)), a=real(2, 2), dst="[6,4]")
    yield vector(
        "REPEAT",
        lambda a: np.tile(a, (3, 2, 1, 1)),
        a=real(1, 1, 2, 2),
        dst="[1,1,4,6]",
    )
    yield vector(
        "GET_ROWS", get_rows, a=real(2, 3, 3, 2), ids=indices(4, 3, 2, below=3)
    )
    yield vector(
        "GET_ROWS", get_rows, a=real(32, 3, dtype="q4_0"), ids=indices(1, below=3)
    )
    yield vector(
        "SET_ROWS",
        set_rows,
        a=real(2, 3, 4, 2, dtype="f16"),
        b=real(2, 2, 4, 2),
        ids=distinct(2, 2, 2, below=3, dtype="i64"),
    )
