version: 1
op: [RMS_NORM, NORM]
cases:
  - name: decode
    why: A hidden state of one token, where the launch is most of the time.
    suite: quick
    dims: { n0: 4096, n1: 1, n2: 1, n3: 1 }
    fill: normal

  - name: prompt
    why: That of a micro-batch, where memory is.
    dims: { n0: 4096, n1: 512, n2: 1, n3: 1 }
    fill: normal
