version: 1
op: SOFT_MAX_BACK
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  grad: { shape: [n0, n1, n2, n3] }
  # Probabilities stay small, or the bound on their dot product would hide a long row's result.
  y: { shape: [n0, n1, n2, n3], values: [0, 0.001] }
params: { scale: [1, 0.1], max_bias: [0, 8] }
fill: [normal, exact, tiny, outliers, dominant]
cases:
  - name: large-probabilities
    why: In short rows the dot product is as large as the gradient that it is taken from.
    dims: { n0: [2, 7, 32, 67] }
    tensors: { y: { values: [0, 1] } }
    fill: listed
