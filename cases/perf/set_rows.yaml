version: 1
op: SET_ROWS
cases:
  - name: decode
    why: The cache entry of one token, where the launch is most of the time.
    suite: quick
    dims: { n0: 1024, written: 1, kept: 511, n2: 1, n3: 1 }
    tensors: { a: { type: [f16, q8_0] } }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { n0: 1024, written: 512, kept: 512, n2: 1, n3: 1 }
    tensors: { a: { type: [f16, q8_0] } }
    fill: normal
