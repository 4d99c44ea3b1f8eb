version: 1
op: DSV4_HC_PRE
dims: { width: 31, streams: 4, tokens: 3 }
tensors:
  x: { shape: [width, streams, tokens] }
  weights: { shape: [streams, tokens] }
variants:
  gated:
    tensors: { weights: { shape: [width, streams, tokens] } }
    params: { gated: true, scale: [0.25, 1] }
fill: [normal, exact, large, tiny, outliers]
