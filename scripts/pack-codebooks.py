#!/usr/bin/env python3
"""Prints the IQ codebooks as an OpenCL C header, for build-kernels.sh.

Each row becomes 16 bits that hold the rank of each of its values among the codebook's levels.
Four rows share a word, since SPIR-V spends 24 bytes on each distinct constant.
"""

import struct
from pathlib import Path

CODEBOOKS = Path(__file__).resolve().parents[1] / "harness/formats/codebooks"


def declarations(path: Path) -> str:
    """The levels and the packed rows of one codebook."""
    values = [value for (value,) in struct.iter_unpack("b", path.read_bytes())]
    levels = sorted(set(values))
    bits = 4 if path.stem.startswith("iq3") else 2
    per_word = 64 // bits
    words = [
        sum(
            levels.index(v) << bits * i
            for i, v in enumerate(values[at : at + per_word])
        )
        for at in range(0, len(values), per_word)
    ]
    level_bytes = sum((level & 0xFF) << 8 * i for i, level in enumerate(levels))
    return (
        f"#define {path.stem}_levels {level_bytes:#x}ul\n"
        f"static constant ulong {path.stem}_rows[] = {{{', '.join(map(hex, words))}}};"
    )


if __name__ == "__main__":
    for codebook in sorted(CODEBOOKS.glob("*.bin")):
        print(declarations(codebook))
