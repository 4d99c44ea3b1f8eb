version: 1
op: SOFT_MAX_BACK
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  grad: { shape: [n0, n1, n2, n3] }
  y: { shape: [n0, n1, n2, n3] }
params: { scale: [1, 0.1], max_bias: [0, 8] }
fill: [normal, exact, tiny, outliers, dominant]
