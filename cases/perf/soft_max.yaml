version: 1
op: SOFT_MAX
cases:
  - name: decode
    why: The attention scores of one token, where the launch is most of the time.
    suite: quick
    dims: { n0: 4096, rows: 1, heads: 1, seqs: 1, r2: 32 }
    tensors: { mask: { values: [0, 0] } }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { n0: 512, rows: 128, heads: 1, seqs: 1, r2: 32 }
    tensors: { mask: { values: [0, 0] } }
    fill: normal
