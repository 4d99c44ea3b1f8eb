"""Matrix products."""

from ..vector import Array, Input, Vectors, grouped, real, vector


def mul_mat(a: Array, b: Array, prec: str = "default", hint: str = "none") -> Array:
    """Neither parameter changes the value."""
    return b @ grouped(a, b).swapaxes(2, 3)


def vectors() -> Vectors:
    yield vector("MUL_MAT", mul_mat, a=real(3, 2, 2, 2), b=real(3, 1, 4, 4))
    yield vector(
        "MUL_MAT", mul_mat, a=real(5, 4, dtype="f16"), b=real(5, 3), prec="f32"
    )
    yield vector("MUL_MAT", mul_mat, a=real(32, 3, dtype="q4_1"), b=real(32, 2))
    signs = [(-1) ** (i & j).bit_count() / 2 for i in range(4) for j in range(4)]
    hadamard = Input("f32", (4, 4), lambda n, u: signs)
    yield vector("MUL_MAT", mul_mat, a=hadamard, b=real(4, 2), hint="hadamard")
