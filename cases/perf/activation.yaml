version: 1
op: [SWIGLU, GEGLU, SILU]
cases:
  - name: decode
    why: The feed-forward activation of one token, where the launch is most of the time.
    suite: quick
    dims: { n0: 14336, n1: 1, n2: 1, n3: 1 }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { n0: 14336, n1: 128, n2: 1, n3: 1 }
    fill: normal
