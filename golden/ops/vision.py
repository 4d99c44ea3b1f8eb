"""Convolutions, pooling and resizing."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..vector import Array, Vectors, real, vector


def windows(x: Array, size: tuple[int, ...], outside: float = 0, **p: int) -> Array:
    """The windows over the last axes of `x`: [..., place on each axis, tap on each axis]."""
    dims = range(len(size))[::-1]
    lead = x.ndim - len(size)
    padding = [(0, 0)] * lead + [(p.get(f"p{i}", 0),) * 2 for i in dims]
    strides, dilations = ([p.get(f"{name}{i}", 1) for i in dims] for name in "sd")
    reach = [(taps - 1) * d + 1 for taps, d in zip(size, dilations, strict=True)]
    padded = np.pad(x, padding, constant_values=outside)
    every = sliding_window_view(padded, (*x.shape[:lead], *reach))[(0,) * lead]
    every = np.moveaxis(every, range(len(size)), range(lead, x.ndim))
    return every[(..., *(slice(None, None, n) for n in strides + dilations))]


def im2col(a: Array, b: Array, is_2d: bool = True, **p: int) -> Array:
    dims = 2 if is_2d else 1
    taps = np.moveaxis(windows(b, a.shape[-dims:], 0, **p), 3 - dims, 3)
    return taps.reshape(*taps.shape[:3], -1)


def im2col_3d(a: Array, b: Array, channels: int, **p: int) -> Array:
    images = b.reshape(-1, channels, *b.shape[1:])
    taps = np.moveaxis(windows(images, a.shape[1:], 0, **p), 1, 4)
    return taps.reshape(-1, *taps.shape[2:4], channels * a[0].size)


def conv_2d(a: Array, b: Array, **p: int) -> Array:
    return np.einsum("ncyxij,fcij->nfyx", windows(b, a.shape[2:], 0, **p), a)


def conv_2d_dw(a: Array, b: Array, **p: int) -> Array:
    return np.einsum("ncyxij,cij->ncyx", windows(b, a.shape[2:], 0, **p), a[:, 0])


def conv_3d(a: Array, b: Array, channels: int, **p: int) -> Array:
    kernels, images = (x.reshape(-1, channels, *x.shape[1:]) for x in (a, b))
    y = np.einsum(
        "nczyxijk,fcijk->nfzyx", windows(images, a.shape[1:], 0, **p), kernels
    )
    return y.reshape(-1, *y.shape[2:])


def overlap_add(x: Array, stride: int) -> Array:
    """[..., step, tap] to [..., position], with each step `stride` further on."""
    *lead, steps, taps = x.shape
    y = np.zeros((*lead, (steps - 1) * stride + taps))
    for step in range(steps):
        y[..., step * stride : step * stride + taps] += x[..., step, :]
    return y


def conv_transpose_1d(a: Array, b: Array, s0: int) -> Array:
    return overlap_add(np.einsum("cx,cfi->fxi", b[0, 0], a[0]), s0)


def conv_transpose_2d(a: Array, b: Array, s0: int) -> Array:
    wide = overlap_add(np.einsum("ncyx,cfij->nfyixj", b, a), s0)
    return overlap_add(np.moveaxis(wide, 4, 2), s0).swapaxes(2, 3)


def col2im(a: Array, s0: int, channels: int, p0: int) -> Array:
    return overlap_add(a.reshape(a.shape[2], channels, -1).swapaxes(0, 1), s0)[
        :, p0:-p0
    ]


def pool_1d(a: Array, kind: str, k0: int, **p: int) -> Array:
    """The padding counts for nothing."""
    taps = windows(a, (k0,), np.nan, **p)
    return np.nanmax(taps, -1) if kind == "max" else np.nanmean(taps, -1)


def pool_2d(a: Array, kind: str, k0: int, k1: int, **p: int) -> Array:
    """The padding counts as zeros in a mean."""
    if kind == "max":
        return windows(a, (k1, k0), -np.inf, **p).max((-2, -1))
    return windows(a, (k1, k0), 0, **p).mean((-2, -1))


def keys_cubic(distance: Array) -> Array:
    near = np.polyval([1.25, -2.25, 0, 1], distance)
    far = -0.75 * np.polyval([1, -5, 8, -4], distance)
    return np.select([distance < 1, distance < 2], [near, far])


def resizing(
    old: int, new: int, mode: str, align_corners: bool, antialias: bool
) -> Array:
    """The matrix that resizes one axis."""
    if mode == "nearest":
        return np.eye(old)[np.arange(new) * old // new]
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    if align_corners:
        centres = np.linspace(0, old - 1, new)
    # Beyond the edges the last pixel repeats, except under antialiasing, which renormalises.
    pixels = np.arange(old) if antialias else np.arange(-2, old + 2)
    distance = np.abs(centres[:, None] - pixels) / (
        max(old / new, 1) if antialias else 1
    )
    weights = keys_cubic(distance) if mode == "bicubic" else np.maximum(1 - distance, 0)
    return (
        weights / weights.sum(1, keepdims=True) @ np.eye(old)[pixels.clip(0, old - 1)]
    )


def upscale(
    a: Array, mode: str, align_corners: bool = False, antialias: bool = False
) -> Array:
    """To [7, 2, 3]."""
    across = resizing(a.shape[3], 7, mode, align_corners, antialias)
    down = resizing(a.shape[2], 2, mode, align_corners, antialias)
    planes = resizing(a.shape[1], 3, "nearest", False, False)
    return np.einsum("nzyx,Xx,Yy,Zz->nZYX", a, across, down, planes)


def vectors() -> Vectors:
    planar: dict = {"s0": 2, "s1": 3, "p0": 1, "p1": 2, "d0": 3, "d1": 2}
    solid: dict = {
        "s0": 2,
        "s1": 3,
        "s2": 4,
        "p0": 2,
        "p1": 1,
        "p2": 3,
        "d0": 3,
        "d1": 2,
        "d2": 4,
    }
    image = real(5, 4, 2, 2)
    yield vector("CONV_2D", conv_2d, a=real(2, 3, 2, 3), b=image, **planar)
    yield vector("IM2COL", im2col, a=real(2, 3, 2), b=image, **planar)
    yield vector(
        "IM2COL", im2col, a=real(2, 3), b=real(5, 3, 2), is_2d=False, s0=2, p0=1, d0=3
    )
    yield vector("CONV_2D_DW", conv_2d_dw, a=real(2, 3, 1, 2), b=image, **planar)
    for name, f in {"CONV_3D": conv_3d, "IM2COL_3D": im2col_3d}.items():
        yield vector(
            name, f, a=real(2, 2, 2, 2), b=real(3, 4, 3, 1), **solid, channels=1
        )
        yield vector(name, f, a=real(2, 1, 2, 6), b=real(2, 2, 3, 4), channels=2)
    yield vector(
        "CONV_TRANSPOSE_1D", conv_transpose_1d, a=real(3, 2, 4), b=real(5, 4), s0=2
    )
    yield vector(
        "CONV_TRANSPOSE_2D",
        conv_transpose_2d,
        a=real(3, 1, 2, 3),
        b=real(3, 2, 3, 2),
        s0=2,
    )
    yield vector("COL2IM_1D", col2im, a=real(6, 4), s0=2, channels=2, p0=1)
    for kind in ("max", "avg"):
        yield vector("POOL_1D", pool_1d, a=real(7, 2), kind=kind, k0=3, s0=2, p0=1)
        yield vector(
            "POOL_2D",
            pool_2d,
            a=real(5, 4, 2),
            kind=kind,
            k0=3,
            k1=4,
            s0=2,
            s1=3,
            p0=1,
            p1=2,
        )
    resize = partial(vector, "UPSCALE", upscale, "[7,2,3]", a=real(3, 5, 2))
    yield resize(mode="nearest")
    yield resize(mode="bilinear", antialias=True)
    for mode in ("bilinear", "bicubic"):
        yield resize(mode=mode)
        yield resize(mode=mode, align_corners=True)
