version: 1
op: COUNT_EQUAL
dims: { n0: 64, n1: 5, n2: 1, n3: 1 }
limits: { n0: { min: 32 } }
tensors:
  a: { shape: [n0, n1, n2, n3], type: i32 }
  b: { shape: [n0, n1, n2, n3], type: i32 }
fill: normal
