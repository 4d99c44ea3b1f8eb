version: 1
op: SOLVE_TRI
dims: { columns: 7, n: 11, n2: 3, n3: 2 }
limits: { n: { max: 257 } }
tensors:
  a: { shape: [n, n, n2, n3] }
  b: { shape: [columns, n, n2, n3] }
fill: [normal, exact, large, tiny]
cases:
  - name: chunks-of-models
    why: Delta nets solve chunks of 64, which is where fast kernels end.
    dims: { n: [32, 64, 65, 128], columns: [16, 32, 33, 64], n2: 2, n3: 1 }
