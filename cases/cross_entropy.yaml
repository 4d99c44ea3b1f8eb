version: 1
op: [CROSS_ENTROPY_LOSS, CROSS_ENTROPY_LOSS_BACK]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  logits: { shape: [n0, n1, n2, n3] }
  labels: { shape: [n0, n1, n2, n3] }
fill: [normal, exact, negative, dominant, extreme]
for_op:
  CROSS_ENTROPY_LOSS_BACK: { tensors: { grad: { shape: [1] } } }
