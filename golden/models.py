"""Headers of small models, written by the `gguf` package, for the tests of `--model`."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, GGUFWriter

Tensors = dict[str, tuple[str, tuple[int, ...]]]

DENSE: Tensors = {
    "token_embd.weight": ("Q6_K", (256, 100)),
    "rope_freqs.weight": ("F32", (32,)),
    "blk.0.attn_norm.weight": ("F32", (256,)),
    "blk.0.attn_q.weight": ("Q4_K", (256, 128)),
    "blk.0.attn_q.bias": ("F32", (128,)),
    "blk.0.attn_k_b.weight": ("BF16", (64, 32, 4)),
    "blk.0.ssm_conv1d.weight": ("F32", (4, 256)),
    "blk.1.attn_norm.weight": ("F32", (256,)),
    "blk.1.attn_q.weight": ("Q4_K", (256, 128)),
}

EXPERTS: Tensors = {
    "token_embd.weight": ("Q8_0", (64, 100)),
    "output_norm.weight": ("F32", (64,)),
    "output.weight": ("F16", (64, 100)),
    "blk.0.ffn_up_exps.weight": ("MXFP4", (64, 96, 8)),
    "blk.0.ffn_up_exps.bias": ("F32", (96, 8)),
    "blk.0.ffn_down_exps.weight": ("IQ4_NL", (96, 64, 8)),
}


def write_header(writer: GGUFWriter, tensors: Tensors) -> None:
    for name, (dtype, ne) in tensors.items():
        kind = GGMLQuantizationType[dtype]
        block_len, block_bytes = GGML_QUANT_SIZES[kind]
        size = math.prod(ne) // block_len * block_bytes
        writer.add_tensor_info(name, ne[::-1], np.dtype(np.float32), size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()


def files() -> Iterator[tuple[str, bytes]]:
    """Each file's path in the repository, and its contents."""
    with tempfile.TemporaryDirectory() as folder:
        dense = GGUFWriter(Path(folder, "dense.gguf"), "llama")
        dense.add_token_list(["a", "bc", ""])
        dense.add_token_scores([0.5, 1.0, 2.0])
        for kind in (
            "uint8",
            "int8",
            "uint16",
            "int16",
            "int32",
            "uint64",
            "int64",
            "float64",
        ):
            getattr(dense, f"add_{kind}")(f"test.{kind}", 7)
        dense.add_bool("test.bool", True)
        dense.add_layer_norm_rms_eps(1e-5)
        write_header(dense, DENSE)

        experts = GGUFWriter(Path(folder, "experts.gguf"), "dbrx", split_max_tensors=4)
        experts.add_layer_norm_eps(1e-4)
        experts.add_expert_used_count(3)
        write_header(experts, EXPERTS)

        for path in sorted(Path(folder).iterdir()):
            yield f"golden/vectors/models/{path.name}", path.read_bytes()
