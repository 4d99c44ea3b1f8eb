version: 1
op: DSV4_HC_COMB
dims: { tokens: 5 }
limits: { tokens: { max: 5000 } }
tensors:
  mixes: { shape: [24, tokens] }
  scale: { shape: [3] }
  base: { shape: [24] }
params: { n_iter: [4, 1, 20], eps: [1e-6, 0.01] }
fill: [normal, exact]
