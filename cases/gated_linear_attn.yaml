version: 1
op: GATED_LINEAR_ATTN
# GPU kernels know heads of 64 and 128 only, and the builder takes only contiguous tensors.
kinds: [plain, batch-patterns, common-tails, tails, repeats]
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
