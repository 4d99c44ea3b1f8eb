"""Softmax and attention, with their masks and sinks."""

from functools import partial

import numpy as np

from ..vector import Array, Vectors, grouped, mask, real, tiled, vector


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


def attention(
    q: Array,
    k: Array,
    v: Array,
    scale: float,
    mask: Array | None = None,
    sinks: Array | None = None,
    max_bias: float = 0.0,
    logit_softcap: float = 0.0,
    **hints: object,
) -> Array:
    logits = scale * q @ grouped(k, q).swapaxes(2, 3)
    if logit_softcap:
        logits = logit_softcap * np.tanh(logits / logit_softcap)
    return (soft_max(logits, mask, sinks, 1, max_bias) @ grouped(v, q)).swapaxes(1, 2)


def indexer(q: Array, k: Array, weights: Array, mask: Array) -> Array:
    scores = np.maximum(np.einsum("sthc,spc->sthp", q, k[:, :, 0]), 0)
    total = np.einsum("sthp,sth->stp", scores, weights[:, 0])[:, None]
    return total + tiled(mask, total.shape)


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
    flash = partial(vector, "FLASH_ATTN_EXT", attention, scale=0.4)
    yield flash(
        q=real(3, 2, 4), k=real(3, 5, 2, dtype="f16"), v=real(2, 5, 2, dtype="f16")
    )
    yield flash(
        q=real(2, 2, 6, 2),
        k=real(2, 3, 1, 2),
        v=real(1, 3, 1, 2),
        mask=mask(3, 4, 2, 2),
        sinks=real(6),
        max_bias=3.0,
        logit_softcap=1.5,
        prec="f32",
        n_kv_max=3,
    )
    yield vector(
        "LIGHTNING_INDEXER",
        indexer,
        q=real(2, 3, 2, 4),
        k=real(2, 1, 3, 4),
        weights=real(3, 2, 1, 4),
        mask=mask(3, 2, 1, 2),
    )
