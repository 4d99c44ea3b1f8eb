"""Losses, optimisers and backward ops. A backward op is its forward op differentiated numerically."""

from collections.abc import Callable

import numpy as np

from ..vector import Array, Input, Vectors, given, indices, real, tiled, vector
from .attention import soft_max
from .norm import rms_norm
from .unary import FUNCTIONS


def gradient(forward: Callable[[Array], Array], x: Array, grad: Array) -> Array:
    """A step along the imaginary axis gives the derivative with no cancellation."""
    step = 1e-30
    nudges = np.eye(x.size).reshape(-1, *x.shape) * step * 1j
    slopes = [(forward(x + nudge) * grad).sum().imag / step for nudge in nudges]
    return np.reshape(slopes, x.shape)


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -(labels * np.log(soft_max(logits))).sum(-1).mean()


def soft_max_back(grad: Array, y: Array, scale: float, max_bias: float) -> Array:
    """The mask, and so `max_bias`, is a constant that has left its trace in `y`."""
    return gradient(lambda x: soft_max(x, scale=scale), np.log(y) / scale, grad)


def sgd(a: Array, grad: Array, settings: Array) -> Array:
    rate, decay = settings.ravel()
    return a - rate * (grad + decay * a)


def adamw(a: Array, grad: Array, m: Array, v: Array, settings: Array) -> list[Array]:
    rate, beta1, beta2, eps, decay, unbias1, unbias2 = settings.ravel()
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
    return [a - rate * (m * unbias1 / (np.sqrt(v * unbias2) + eps) + decay * a), m, v]


def vectors() -> Vectors:
    x = real(4, 2)
    shares = Input(
        "f32", (4, 2), lambda n, u: [i / 16 for i in (1, 2, 4, 9, 7, 3, 5, 1)]
    )
    yield vector(
        "SILU_BACK", lambda grad, x: gradient(FUNCTIONS["SILU"], x, grad), grad=x, x=x
    )
    yield vector(
        "RMS_NORM_BACK",
        lambda grad, x, eps: gradient(lambda x: rms_norm(x, eps), x, grad),
        grad=x,
        x=x,
        eps=0.3,
    )
    yield vector(
        "SOFT_MAX_BACK", soft_max_back, grad=x, y=shares, scale=0.7, max_bias=2.0
    )
    yield vector(
        "REPEAT_BACK",
        lambda grad: gradient(
            lambda x: tiled(x, grad.shape), np.zeros((1, 2, 1, 2)), grad
        ),
        grad=real(4, 2, 4, 2),
        dst="[2,1,2,1]",
    )
    yield vector(
        "GET_ROWS_BACK",
        lambda grad, ids: gradient(lambda x: x[ids.ravel()], np.zeros((4, 2)), grad),
        grad=real(2, 5),
        ids=indices(5, below=3),
        dst="[2,4]",
    )
    yield vector("CROSS_ENTROPY_LOSS", cross_entropy, logits=x, labels=shares)
    yield vector(
        "CROSS_ENTROPY_LOSS_BACK",
        lambda grad, logits, labels: gradient(
            lambda x: cross_entropy(x, labels), logits, grad
        ),
        grad=given(1.5),
        logits=x,
        labels=shares,
    )
    classes = indices(5, 3, below=2)
    yield vector("COUNT_EQUAL", lambda a, b: (a == b).sum(), a=classes, b=classes)
    yield vector("OPT_STEP_SGD", sgd, a=x, grad=x, settings=given(0.25, 0.375))
    settings = given(0.25, 0.875, 0.625, 0.0625, 0.375, 1.25, 1.75)
    yield vector(
        "OPT_STEP_ADAMW",
        adamw,
        a=x,
        grad=x,
        m=x,
        v=real(4, 2, low=0),
        settings=settings,
    )
