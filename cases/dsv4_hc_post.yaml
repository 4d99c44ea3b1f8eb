version: 1
op: DSV4_HC_POST
dims: { width: 31, streams: 4, tokens: 3 }
limits: { streams: { max: 65 } }
tensors:
  x: { shape: [width, tokens] }
  residual: { shape: [width, streams, tokens] }
  post: { shape: [streams, tokens] }
  comb: { shape: [streams, streams, tokens], present: [true, false] }
