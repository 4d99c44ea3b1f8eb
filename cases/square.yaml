version: 1
op: [TRI, DIAG]
dims: { n: 11, n2: 3, n3: 2 }
limits: { n: { max: 1025 } }
tensors:
  a: { shape: [n, n, n2, n3] }
fill: [normal, extreme]
for_op:
  TRI: { params: { kind: [lower_diag, lower, upper_diag, upper] } }
  DIAG: { tensors: { a: { shape: [n, 1, n2, n3] } } }
