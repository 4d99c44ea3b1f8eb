"""Functions of one element."""

import math
from collections.abc import Callable

import numpy as np

from ..vector import Array, Vectors, given, real, vector


def sigmoid(a: Array) -> Array:
    return 1 / (1 + np.exp(-a))


def softplus(a: Array | float) -> Array:
    return np.log1p(np.exp(a))


def gelu(a: Array) -> Array:
    return a / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (a + 0.044715 * a**3)))


FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "ABS": lambda a: np.abs(a),
    "NEG": lambda a: -a,
    "SGN": lambda a: np.sign(a),
    "STEP": lambda a: np.heaviside(a, 0),
    "RELU": lambda a: np.maximum(a, 0),
    "FLOOR": lambda a: np.floor(a),
    "CEIL": lambda a: np.ceil(a),
    "ROUND": lambda a: np.trunc(a + np.copysign(0.5, a)),
    "TRUNC": lambda a: np.trunc(a),
    "SQR": lambda a: a * a,
    "EXP": lambda a: np.exp(a),
    "EXPM1": lambda a: np.expm1(a),
    "SIN": lambda a: np.sin(a),
    "COS": lambda a: np.cos(a),
    "TANH": lambda a: np.tanh(a),
    "SIGMOID": sigmoid,
    "SILU": lambda a: a * sigmoid(a),
    "SOFTPLUS": softplus,
    "ELU": lambda a: np.where(a > 0, a, np.expm1(a)),
    "GELU": gelu,
    "GELU_QUICK": lambda a: a * sigmoid(1.702 * a),
    "GELU_ERF": lambda a: a / 2 * np.vectorize(math.erfc)(-a / math.sqrt(2)),
    "HARDSIGMOID": lambda a: np.clip(a / 6 + 0.5, 0, 1),
    "HARDSWISH": lambda a: a * np.clip(a / 6 + 0.5, 0, 1),
}


def leaky_relu(a: Array, slope: float) -> Array:
    return np.where(a > 0, a, slope * a)


def xielu(a: Array, alpha_n: float, alpha_p: float, beta: float, eps: float) -> Array:
    negative = (beta + softplus(alpha_n)) * (np.expm1(np.minimum(a, eps)) - a)
    return beta * a + np.where(a > 0, softplus(alpha_p) * a * a, negative)


def vectors() -> Vectors:
    a = given(-25, -4, -2.5, -0.75, -0.5, 0, 0.0625, 0.5, 1, 2.5, 3.25, 25)
    for name, function in FUNCTIONS.items():
        yield vector(name, function, a=a)
    positive = real(3, 2, 2, low=0.1, high=9)
    yield vector("SQRT", lambda a: np.sqrt(a), a=positive)
    yield vector("LOG", lambda a: np.log(a), a=positive)
    yield vector("LEAKY_RELU", leaky_relu, a=a, slope=0.3)
    yield vector(
        "SCALE", lambda a, scale, bias: a * scale + bias, a=a, scale=1.7, bias=-0.3
    )
    yield vector(
        "CLAMP", lambda a, min, max: np.clip(a, min, max), a=a, min=-0.6, max=2.7
    )
    yield vector("XIELU", xielu, a=a, alpha_n=0.8, alpha_p=1.3, beta=0.4, eps=-0.6)
