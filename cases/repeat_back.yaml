version: 1
op: REPEAT_BACK
dims: { n0: 10, n1: 5, n2: 3, n3: 2, r0: [1, 2], r1: [2, 1], r2: [1, 2], r3: [1, 2] }
tensors:
  grad: { shape: [n0 * r0, n1 * r1, n2 * r2, n3 * r3] }
  dst: { shape: [n0, n1, n2, n3] }
fill: [exact, normal, large, outliers]
