"""Matrix products."""

import numpy as np

from ..vector import Array, Input, Vectors, distinct, grouped, indices, real, vector


def mul_mat(a: Array, b: Array, **hints: str) -> Array:
    """No parameter changes the value."""
    return b @ grouped(a, b).swapaxes(2, 3)


def mul_mat_id(a: Array, b: Array, ids: Array, **hints: str) -> Array:
    """`ids` is [tokens, used], and `b` has a row for each token and, repeating, each expert used."""
    rows = np.tile(b[0], (1, ids.shape[3] // b.shape[2], 1))
    return np.einsum("tumk,tuk->tum", a[0, ids[0, 0]], rows)


def out_prod(a: Array, b: Array) -> Array:
    return b.swapaxes(2, 3) @ grouped(a, b)


def solve_tri(a: Array, b: Array) -> Array:
    return np.linalg.solve(np.tril(a), b)


def vectors() -> Vectors:
    yield vector("MUL_MAT", mul_mat, a=real(3, 2, 2, 2), b=real(3, 1, 4, 4))
    yield vector(
        "MUL_MAT", mul_mat, a=real(5, 4, dtype="f16"), b=real(5, 3), prec="f32"
    )
    yield vector("MUL_MAT", mul_mat, a=real(32, 3, dtype="q4_1"), b=real(32, 2))
    signs = [(-1) ** (i & j).bit_count() / 2 for i in range(4) for j in range(4)]
    hadamard = Input("f32", (4, 4), lambda n, u: signs)
    yield vector("MUL_MAT", mul_mat, a=hadamard, b=real(4, 2), hint="hadamard")
    hints = {"prec": "f32", "src_prec": "q8"}
    yield vector("MUL_MAT", mul_mat, a=real(32, 2, dtype="q8_0"), b=real(32), **hints)
    for rows in (1, 2, 4):
        ids = distinct(4, 3, below=5)
        yield vector(
            "MUL_MAT_ID",
            mul_mat_id,
            a=real(3, 2, 5),
            b=real(3, rows, 3),
            ids=ids,
            **hints,
        )
    yield vector(
        "ADD_ID",
        lambda a, b, ids: a + b[0, 0, ids[0, 0]],
        a=real(4, 2, 3),
        b=real(4, 5),
        ids=indices(2, 3, below=5),
    )
    yield vector("OUT_PROD", out_prod, a=real(2, 3, 2), b=real(4, 3, 4))
    yield vector("OUT_PROD", out_prod, a=real(1, 2, 1, 2), b=real(1, 2, 1, 4))
    yield vector("SOLVE_TRI", solve_tri, a=real(3, 3, 2, low=0.5), b=real(2, 3, 2))
