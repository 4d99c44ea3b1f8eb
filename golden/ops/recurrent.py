"""State-space models and linear attention, as their papers write them, on all heads at once.

Each result is flat: the outputs of all tokens, then the states that are kept, the latest first.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..vector import Array, Vectors, distinct, real, vector
from .unary import softplus

Step = Callable[..., tuple[Array, Array]]


def scan(
    step: Step, state: Array, inputs: Sequence[Array], snapshots: int = 1
) -> Array:
    """`inputs` are [sequence, token, head, channel], and each reaches `step` as column vectors."""
    outputs, states = [], []
    for token in range(inputs[0].shape[1]):
        output, state = step(state, *(x[:, token, :, :, None] for x in inputs))
        outputs.append(output)
        states.append(state)
    return np.concatenate([np.stack(outputs, 1), *states[::-1][:snapshots]], axis=None)


def linear_attention(step: Step, state: Array, *inputs: Array) -> Array:
    """For the ops whose sequences share one axis with their tokens."""
    sequences, (heads, size) = state.shape[2], inputs[0].shape[2:]
    split = [x.reshape(sequences, -1, heads, size) for x in inputs]
    return scan(step, state.reshape(sequences, heads, size, size), split).reshape(
        -1, heads * size
    )


def wkv6(k: Array, v: Array, r: Array, tf: Array, td: Array, state: Array) -> Array:
    def step(s: Array, k: Array, v: Array, r: Array, td: Array) -> tuple[Array, Array]:
        return r.mT @ (s + tf[0, 0, ..., None] * k @ v.mT), td * s + k @ v.mT

    return linear_attention(step, state, k, v, r, td)


def gated(k: Array, v: Array, q: Array, g: Array, state: Array, scale: float) -> Array:
    def step(s: Array, k: Array, v: Array, q: Array, g: Array) -> tuple[Array, Array]:
        s = g * s + k @ v.mT
        return scale * q.mT @ s, s

    return linear_attention(step, state, k, v, q, g)


def wkv7(
    r: Array, w: Array, k: Array, v: Array, a: Array, b: Array, state: Array
) -> Array:
    def step(s: Array, *token: Array) -> tuple[Array, Array]:
        r, w, k, v, a, b = token
        s = s * w.mT + s @ a @ b.mT + v @ k.mT
        return s @ r, s

    return linear_attention(step, state, r, w, k, v, a, b)


def delta_net(
    q: Array,
    k: Array,
    v: Array,
    g: Array,
    beta: Array,
    state: Array,
    snapshots: int = 1,
) -> Array:
    sequences, _, heads, size = v.shape

    def step(s: Array, *token: Array) -> tuple[Array, Array]:
        q, k, v, g, beta = token
        s = s * np.exp(g).mT
        s = s + beta * (v - s @ k) @ k.mT
        return s @ q / np.sqrt(size), s

    # The heads of `q` and `k` repeat as a whole, but each of their sequences serves a run.
    q, k = (
        np.tile(x, (heads // x.shape[2], 1)).repeat(sequences // len(x), 0)
        for x in (q, k)
    )
    return scan(step, state, [q, k, v, g, beta], snapshots).reshape(-1, heads * size)


def ssm_scan(
    state: Array,
    x: Array,
    dt: Array,
    a: Array,
    b: Array,
    c: Array,
    ids: Array,
    snapshots: int = 1,
) -> Array:
    def step(s: Array, x: Array, dt: Array, b: Array, c: Array) -> tuple[Array, Array]:
        s = s * np.exp(dt * a[0, 0, :, None]) + dt * x @ b.mT
        return s @ c, s

    b, c = (y.repeat(x.shape[2] // y.shape[2], 2) for y in (b, c))
    return scan(
        step, state[ids.ravel()], [x, softplus(dt[0, ..., None]), b, c], snapshots
    )


def ssm_conv(x: Array, kernel: Array) -> Array:
    rows = [
        [np.correlate(*pair) for pair in zip(s, kernel[0, 0], strict=True)]
        for s in x[0]
    ]
    return np.swapaxes(rows, 1, 2)


def vectors() -> Vectors:
    x, decay, state = real(3, 2, 4), real(3, 2, 4, low=0.2, high=1), real(18, 2)
    yield vector("RWKV_WKV6", wkv6, k=x, v=x, r=x, tf=real(3, 2), td=decay, state=state)
    yield vector(
        "GATED_LINEAR_ATTN", gated, k=x, v=x, q=x, g=decay, state=state, scale=0.6
    )
    yield vector("RWKV_WKV7", wkv7, r=x, w=decay, k=x, v=x, a=x, b=x, state=state)
    for gates, heads, sequences, snapshots in ((1, 4, 1, 2), (2, 2, 4, 1)):
        keys = real(2, heads // 2, 3, -(-sequences // 2), low=-1, high=1)
        yield vector(
            "GATED_DELTA_NET",
            delta_net,
            q=keys,
            k=keys,
            v=real(2, heads, 3, sequences),
            g=real(gates, heads, 3, sequences, high=0),
            beta=real(1, heads, 3, sequences, low=0, high=1),
            state=real(2, 2, heads, sequences),
            snapshots=snapshots,
        )
    for rates, snapshots in ((1, 2), (3, 1)):
        yield vector(
            "SSM_SCAN",
            ssm_scan,
            state=real(3, 2, 4, 3),
            x=real(2, 4, 3, 2),
            dt=real(4, 3, 2),
            a=real(rates, 4, high=0),
            b=real(3, 2, 3, 2),
            c=real(3, 2, 3, 2),
            ids=distinct(2, below=3),
            snapshots=snapshots,
        )
    yield vector("SSM_CONV", ssm_conv, x=real(6, 3, 2), kernel=real(3, 3))
