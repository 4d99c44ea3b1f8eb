"""Rotary position embedding, as a product of complex numbers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..vector import Array, Vectors, indices, real, vector


def axes(mode: str, sections: Sequence[int], pairs: int) -> Array:
    """Which of a token's positions each pair follows."""
    if mode in ("normal", "neox"):
        return np.zeros(pairs, int)
    cycle = np.repeat(range(4), sections)
    if mode == "imrope":
        cycle = np.full_like(cycle, 3)
        for axis in range(3):
            cycle[axis : 3 * sections[axis] : 3] = axis
    return np.resize(cycle, pairs)


def rope(
    direction: int,
    a: Array,
    pos: Array,
    n_dims: int,
    factors: Array | None = None,
    mode: str = "normal",
    sections: Sequence[int] = (),
    n_ctx_orig: int = 0,
    freq_base: float = 10000.0,
    freq_scale: float = 1.0,
    ext_factor: float = 0.0,
    attn_factor: float = 1.0,
    beta_fast: float = 32.0,
    beta_slow: float = 1.0,
    n_offs: int = 0,
) -> Array:
    pairs = n_dims if mode == "vision" else n_dims // 2
    pair = power = np.arange(pairs)
    if mode == "vision":
        power = np.resize([i for size in sections for i in range(size)], pairs)
    frequency = freq_base ** (-2 * power / n_dims)
    if factors is not None:
        frequency = frequency / factors.ravel()[:pairs]
    unscaled = np.zeros(pairs)
    if ext_factor:
        # YaRN: the pairs that turn between beta_slow and beta_fast times in the original context.
        turns = n_ctx_orig / (2 * np.pi * np.array([beta_fast, beta_slow]))
        low, high = n_dims / 2 * np.log(turns) / np.log(freq_base)
        ends = [max(np.floor(low), 0), min(np.ceil(high), n_dims - 1)]
        unscaled = ext_factor * np.interp(pair, ends, [1, 0])
        attn_factor *= 1 - 0.1 * np.log(freq_scale)
    frequency = frequency * (unscaled + freq_scale * (1 - unscaled))
    angle = pos.reshape(-1, a.shape[1])[axes(mode, sections, pairs)].T * frequency
    first = n_offs + (2 * pair if mode == "normal" else pair)
    second = first + (1 if mode == "normal" else pairs)
    z = (a[..., first] + 1j * a[..., second]) * np.exp(direction * 1j * angle[:, None])
    a[..., first], a[..., second] = attn_factor * z.real, attn_factor * z.imag
    return a


def vectors() -> Vectors:
    plain = {"a": real(8, 2, 2), "pos": indices(2, below=300)}
    multi = {"a": real(16, 1, 2), "pos": indices(8, below=300), "freq_base": 50.0}
    yarn = {"n_ctx_orig": 200, "freq_scale": 0.25, "beta_fast": 10.0, "beta_slow": 2.0}
    forms: list[dict] = [
        plain | {"n_dims": 4, "n_offs": 2, "freq_scale": 0.5, "attn_factor": 1.2},
        plain | {"n_dims": 6, "n_offs": 2, "mode": "neox", "factors": real(3, low=0.5)},
        multi | {"n_dims": 16, "mode": "mrope", "sections": (2, 1, 2, 1)},
        multi | {"n_dims": 16, "mode": "imrope", "sections": (3, 2, 1, 1)},
        multi | {"n_dims": 8, "mode": "vision", "sections": (3, 5, 0, 0)},
        multi | yarn | {"pos": indices(2, below=900), "n_dims": 16, "ext_factor": 0.8},
    ]
    for form in forms:
        yield vector("ROPE", partial(rope, 1), **form)
        yield vector("ROPE_BACK", partial(rope, -1), **form)
