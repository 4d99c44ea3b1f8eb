version: 1
op: SSM_SCAN
# Mamba 2. Backends have kernels for a few sizes of the state, so the kinds leave that alone.
dims: { width: 4, tokens: [3, 1], per_group: 2, groups: [1, 2], seqs: 2, size: 128 }
fixed: [size]
limits: { width: { max: 257 }, tokens: { max: 513 }, per_group: { max: 257 }, groups: { max: 257 }, seqs: { max: 257 } }
tensors:
  state: { shape: [size, width, per_group * groups, seqs + 1] }
  x: { shape: [width, per_group * groups, tokens, seqs] }
  dt: { shape: [per_group * groups, tokens, seqs] }
  a: { shape: [1, per_group * groups] }
  b: { shape: [size, groups, tokens, seqs] }
  c: { shape: [size, groups, tokens, seqs] }
  ids: { shape: [seqs], type: i32 }
params: { snapshots: [1, "min(tokens, 2)"] }
fill: [normal, exact, extreme]
cases:
  - name: mamba-1
    why: With one rate for each channel of the state, there is another kernel.
    dims: { size: 16, width: 1, per_group: [3, 128, 384], tokens: [1, 9, 33] }
    tensors: { a: { shape: [size, per_group * groups] }, b: { layout: [contiguous, padded-planes] } }

  - name: sizes-of-models
    why: Each size of the state has its own kernel, and a long prompt is scanned in chunks.
    dims: { "size, width": [[96, 64], [128, 64], [128, 80], [256, 64]], tokens: [1, 9], groups: 2, seqs: 1 }

  - name: chunks
    why: A prompt of more than one chunk carries its state from each to the next.
    dims: { width: 64, tokens: 300, per_group: 1, seqs: 1 }
