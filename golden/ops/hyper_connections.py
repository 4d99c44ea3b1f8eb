"""DeepSeek V4's hyper-connections, which mix several residual streams."""

import numpy as np

from ..vector import Array, Vectors, real, vector
from .attention import soft_max
from .unary import sigmoid


def comb(mixes: Array, scale: Array, base: Array, eps: float, n_iter: int) -> Array:
    """Sinkhorn's iteration, in which a softmax stands for the first pass over the rows."""
    logits = (mixes * scale.ravel()[2] + base)[..., 8:].reshape(-1, 4, 4)
    matrix = soft_max(logits) + eps
    for axis in [1] + [2, 1] * (n_iter - 1):
        matrix /= matrix.sum(axis, keepdims=True) + eps
    return matrix


def pre(x: Array, weights: Array, gated: bool = False, scale: float = 1.0) -> Array:
    return scale * (x * (sigmoid(weights) if gated else weights[0, ..., None])).sum(2)


def post(x: Array, residual: Array, post: Array, comb: Array | None = None) -> Array:
    mixed = residual if comb is None else comb.mT @ residual
    return mixed + np.einsum("ti,th->thi", x[0, 0], post[0, 0])


def vectors() -> Vectors:
    yield vector(
        "DSV4_HC_COMB",
        comb,
        mixes=real(24, 2),
        scale=real(3),
        base=real(24),
        eps=0.01,
        n_iter=3,
    )
    streams = real(3, 4, 2)
    yield vector("DSV4_HC_PRE", pre, x=streams, weights=real(4, 2))
    yield vector("DSV4_HC_PRE", pre, x=streams, weights=streams, gated=True, scale=0.3)
    operands: dict = {"x": real(3, 2), "residual": streams, "post": real(4, 2)}
    yield vector("DSV4_HC_POST", post, **operands)
    yield vector("DSV4_HC_POST", post, **operands, comb=real(4, 4, 2))
