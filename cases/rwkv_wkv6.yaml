version: 1
op: RWKV_WKV6
# GPU kernels know heads of 64 and 128 only, and the builder takes only contiguous tensors.
kinds: [plain, batch-patterns, common-tails, tails, repeats]
dims: { tokens: 2, heads: 2, seqs: 1, size: [64, 128, 12] }
fixed: [size]
limits: { tokens: { max: 33 }, heads: { max: 33 }, seqs: { max: 17 } }
tensors:
  k: { shape: [size, heads, tokens * seqs] }
  v: { shape: [size, heads, tokens * seqs] }
  r: { shape: [size, heads, tokens * seqs] }
  tf: { shape: [size, heads] }
  td: { shape: [size, heads, tokens * seqs] }
  state: { shape: [size * size * heads, seqs] }
fill: [normal, exact, large, tiny, outliers]
