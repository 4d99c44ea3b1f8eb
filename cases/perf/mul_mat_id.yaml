version: 1
op: MUL_MAT_ID
cases:
  - name: experts
    why: Eight of 32 narrow experts for each token, when decoding and in a short prompt.
    dims: { k: 2048, m: 768, tokens: [1, 64], used: 8, unused: 24 }
    tensors: { a: { type: [q4_K, mxfp4], usage: weights }, b: { shape: [k, 1, tokens] } }
    fill: normal
