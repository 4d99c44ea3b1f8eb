"""Softmax, with the masks and sinks of attention."""

import numpy as np

from ..vector import Array, Vectors, mask, real, tiled, vector


def alibi(heads: int, max_bias: float) -> list[float]:
    """As in the ALiBi paper: a geometric series, topped up from the series for twice the heads."""
    whole = 1 << (heads.bit_length() - 1)
    series = [2 ** (-max_bias * (i + 1) / whole) for i in range(whole)]
    return (
        series if heads == whole else (series + alibi(2 * whole, max_bias)[::2])[:heads]
    )


def soft_max(
    a: Array,
    mask: Array | None = None,
    sinks: Array | None = None,
    scale: float = 1.0,
    max_bias: float = 0.0,
) -> Array:
    logits = a * scale
    if mask is not None:
        slopes = np.reshape(alibi(a.shape[1], max_bias), (-1, 1, 1))
        logits = logits + slopes * tiled(mask[:, :, : a.shape[2]], a.shape)
    weights = np.exp(logits)
    sunk = 0 if sinks is None else np.exp(sinks).reshape(-1, 1, 1)
    return weights / (weights.sum(-1, keepdims=True) + sunk)


def vectors() -> Vectors:
    yield vector("SOFT_MAX", soft_max, a=real(5, 2))
    yield vector(
        "SOFT_MAX", soft_max, a=real(3, 1, 4, 4), mask=mask(3, 2, 2, 2), scale=0.7
    )
    yield vector(
        "SOFT_MAX",
        soft_max,
        a=real(4, 2, 6),
        mask=mask(4, 2),
        sinks=real(6),
        max_bias=3.0,
    )
