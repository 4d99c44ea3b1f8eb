# The masks hide nothing. Kernels skip hidden keys, so a random mask would decide the time.
version: 1
op: FLASH_ATTN_EXT
cases:
  - name: small-model
    why: Fourteen heads on two, with a short context.
    suite: quick
    dims: { kv: 256, tokens: 1, kv_heads: 2, group: 7, seqs: 1, dk: 64 }
    tensors: { mask: &open { values: [0, 0] } }
    fill: normal

  - name: decode
    why: The heads of an 8B model, which read the whole cache for each token.
    dims: { kv: 4096, tokens: 1, kv_heads: 8, group: 4, seqs: 1, dk: 128 }
    tensors: { k: { type: [f16, q8_0] }, mask: *open }
    fill: normal

  - name: prompt
    why: Many queries share each tile of keys.
    dims: { kv: 512, tokens: 128, kv_heads: 8, group: 4, seqs: 1, dk: 128 }
    tensors: { mask: *open }
    fill: normal
