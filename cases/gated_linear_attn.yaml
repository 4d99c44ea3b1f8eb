version: 1
op: GATED_LINEAR_ATTN
# GPU kernels know heads of 64 and 128 only, and the builder takes only contiguous tensors.
kinds: [plain, batch-patterns, common-tails, tails, unit-dims-of-each-kernel, new-data, repeats]
dims: { tokens: 2, heads: 2, seqs: 1, size: [64, 128, 12] }
fixed: [size]
limits: { tokens: { max: 33 }, heads: { max: 33 }, seqs: { max: 17 } }
tensors:
  k: { shape: [size, heads, tokens * seqs] }
  v: { shape: [size, heads, tokens * seqs] }
  q: { shape: [size, heads, tokens * seqs] }
  g: { shape: [size, heads, tokens * seqs] }
  state: { shape: [size * size * heads, seqs] }
params: { scale: [0.125, 0.3] }
fill: [normal, exact, large, tiny, outliers]
cases:
  - name: models
    why: Each head size has its own kernel, for many heads, several sequences or a long prompt.
    dims: { size: [64, 128], "tokens, heads, seqs": [[1, 40, 1], [3, 3, 3], [70, 1, 1]] }

  - name: large-batch
    why: The tokens of all sequences together outgrow an 8-bit index.
    dims: { tokens: 65, heads: 1, seqs: 4 }

  - name: offsets
    why: The operands are slices of one projection, and the state is a slice of a cache.
    each_tensor: { layout: [offset-one, offset-aligned] }
