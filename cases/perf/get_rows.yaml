version: 1
op: GET_ROWS
cases:
  - name: decode
    why: The embedding of one token, where the launch is most of the time.
    suite: quick
    dims: { n0: 4096, rows: 256, picked: 1, n2: 1, n3: 1 }
    tensors: { a: { type: q8_0, usage: weights } }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { n0: 4096, rows: 4096, picked: 512, n2: 1, n3: 1 }
    tensors: { a: { type: q8_0, usage: weights } }
    fill: normal
