version: 1
op: REPEAT
dims: { n0: 10, n1: 5, n2: 3, n3: 2, r0: [1, 2], r1: [2, 1], r2: [1, 2], r3: [1, 2] }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [float, i32, i16] }
  dst: { shape: [n0 * r0, n1 * r1, n2 * r2, n3 * r3] }
fill: [normal, extreme]
cases:
  - name: one-value-for-many
    why: A dim of size 1 is a broadcast, which may have a kernel of its own.
    dims: { "n0, r0, n1, r1": [[1, 67, 5, 1], [67, 1, 1, 35], [1, 259, 1, 3]] }
    tensors: { a: { type: listed } }
