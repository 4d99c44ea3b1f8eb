version: 1
op: CONCAT
dims: { n0: 11, n1: 5, n2: 3, n3: 2, more: 4 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [float, i32, i8, i16, i64, q8_0] }
  b: { shape: [more, n1, n2, n3], type: a }
fill: [normal, extreme]
variants:
  rows: { tensors: { b: { shape: [n0, more, n2, n3] } }, params: { dim: 1 } }
  planes: { tensors: { b: { shape: [n0, n1, more, n3] } }, params: { dim: 2 } }
  batches: { tensors: { b: { shape: [n0, n1, n2, more] } }, params: { dim: 3 } }
cases:
  - name: block-formats
    why: Sizes along dim 0 are counted in blocks, whose length in bytes differs by format.
    variants: any
    dims: { n0: 1 block, more: 2 blocks, n1: 2, n2: 2 }
    tensors: { a: { type: [q4_0, q4_1, q5_0, q5_1], layout: [contiguous, padded-rows] } }
