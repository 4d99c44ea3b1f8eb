version: 1
op: ROPE
cases:
  - name: decode
    why: The query of one token, where the launch is most of the time.
    suite: quick
    dims: { d: 128, heads: 32, tokens: 1, seqs: 1 }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { d: 128, heads: 32, tokens: 512, seqs: 1 }
    fill: normal
