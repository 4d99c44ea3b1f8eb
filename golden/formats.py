"""Vectors for the block formats, and the IQ codebooks, from the `gguf` package."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]

ELEMENTS = 512
"""In each vector: at least two blocks of every format."""


@dataclass(frozen=True)
class Format:
    """A block format; `decode` takes one block in each row."""

    block_len: int
    block_bytes: int
    decode: Callable[[Bytes], Floats]


def scale(blocks: Bytes, dtype: str) -> Floats:
    """The number at the start of each block."""
    return blocks[:, : np.dtype(dtype).itemsize].copy().view(dtype).astype(np.float32)


def bits(blocks: Bytes) -> Floats:
    """The bits after an f16 scale, lowest first."""
    return np.unpackbits(blocks[:, 2:], axis=1, bitorder="little").astype(np.float32)


NOT_IN_GGUF = {
    "q1_0": Format(128, 18, lambda b: scale(b, "<f2") * (2 * bits(b) - 1)),
    "q2_0": Format(
        64, 18, lambda b: scale(b, "<f2") * (bits(b)[:, ::2] + 2 * bits(b)[:, 1::2] - 1)
    ),
    "q8_1": Format(32, 36, lambda b: scale(b, "<f2") * b[:, 4:].view(np.int8)),
    "q8_k": Format(256, 292, lambda b: scale(b, "<f4") * b[:, 4:260].view(np.int8)),
}


def from_gguf(kind: GGMLQuantizationType) -> Format:
    return Format(*GGML_QUANT_SIZES[kind], lambda b: quants.dequantize(b, kind))


def all_formats() -> dict[str, Format]:
    quantized = [k for k in GGMLQuantizationType if GGML_QUANT_SIZES[k][0] > 1]
    return {kind.name.lower(): from_gguf(kind) for kind in quantized} | NOT_IN_GGUF


def vector(name: str, form: Format) -> bytes:
    """Arbitrary blocks that decode to finite values, followed by those values as f32."""
    count = ELEMENTS // form.block_len
    noise = hashlib.shake_128(name.encode()).digest(8 * count * form.block_bytes)
    blocks = np.frombuffer(noise, np.uint8).reshape(-1, form.block_bytes)
    with np.errstate(all="ignore"):
        values = form.decode(blocks)
    finite = np.flatnonzero(np.isfinite(values).all(axis=1))[:count]
    return blocks[finite].tobytes() + values[finite].astype("<f4").tobytes()


def files() -> Iterator[tuple[str, bytes]]:
    """Each file's path in the repository, and its contents."""
    for name, form in all_formats().items():
        yield f"golden/vectors/types/{name}.bin", vector(name, form)
    for name in ("iq1_s", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s"):
        codebook = getattr(quants, name.upper())
        codebook.init_grid()
        yield (
            f"harness/formats/codebooks/{name}.bin",
            codebook.grid.astype(np.int8).tobytes(),
        )
