version: 1
op: COUNT_EQUAL
dims: { n0: 64, n1: 5, n2: 1, n3: 1 }
limits: { n0: { min: 32 } }
tensors:
  a: { shape: [n0, n1, n2, n3], type: i32 }
  b: { shape: [n0, n1, n2, n3], type: i32 }
fill: normal
cases:
  - name: large-count
    why: The count itself passes 16 bits.
    dims: { n0: 1000, n1: 301 }
