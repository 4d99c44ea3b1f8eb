version: 1
op: [OPT_STEP_SGD, OPT_STEP_ADAMW]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3] }
  grad: { shape: [n0, n1, n2, n3] }
  settings: { shape: [2] }
fill: [normal, large, tiny, outliers]
for_op:
  OPT_STEP_ADAMW:
    tensors: { m: { shape: [n0, n1, n2, n3] }, v: { shape: [n0, n1, n2, n3] }, settings: { shape: [7] } }
