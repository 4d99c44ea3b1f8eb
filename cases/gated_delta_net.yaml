version: 1
op: GATED_DELTA_NET
# Backends have kernels for a few head sizes, so the kinds leave that alone.
dims: { tokens: [3, 1], key_heads: 2, repeats: [1, 2], seqs: 2, size: [16, 32], heads: key_heads * repeats }
fixed: [size]
limits: { tokens: { max: 1027 }, key_heads: { max: 513 }, repeats: { max: 513 }, seqs: { max: 513 } }
tensors:
  q: { shape: [size, key_heads, tokens, seqs] }
  k: { shape: [size, key_heads, tokens, seqs] }
  v: { shape: [size, heads, tokens, seqs] }
  g: { shape: [[1, heads, tokens, seqs], [size, heads, tokens, seqs]] }
  beta: { shape: [1, heads, tokens, seqs] }
  state: { shape: [size, size, heads, seqs] }
params: { snapshots: [1, 2, 4] }
fill: [normal, exact, outliers, extreme]
cases:
  - name: heads-of-models
    why: Each head size has its own kernel, and a prompt may be handled in chunks of 64.
    dims: { "size, tokens": [[64, 1], [64, 70], [128, 1], [128, 5]], key_heads: 1, repeats: 2, seqs: 1 }
    tensors: { g: { shape: listed } }

  - name: options-of-each-head-size
    why: The kernels for real head sizes have their own code for sequences, shared keys and snapshots.
    dims: { size: [64, 128], tokens: 4, key_heads: 2, repeats: 2, seqs: 2 }
    params: { snapshots: listed }

  - name: permuted-heads
    why: Models pass Q, K and V with heads and tokens swapped in memory.
    dims: { size: listed }
    tensors: { q: { layout: swapped-1-2 }, k: { layout: swapped-1-2 }, v: { layout: [swapped-1-2, contiguous] } }
