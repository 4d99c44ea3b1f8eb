version: 1
op: [CONT, DUP]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [float, i32, i16, i8, i64, q4_0, q8_0] }
fill: [normal, extreme]
cases:
  - name: transposed-tiles
    why: A transpose goes through tiles in local memory, which both edges leave ragged.
    dims: { n0: [15, 32, 33, 70], n1: [17, 64, 65], n2: [1, 3], n3: 1 }
    tensors: { a: { type: [f32, f16, i32], layout: transposed } }

  - name: reshaped
    why: The result may have any shape with as many elements.
    op: CONT
    tensors:
      a: { type: [f32, f16, i32], layout: [contiguous, swapped-1-2, transposed, padded-rows] }
      dst: { shape: [[n0 * n1, n2 * n3], [n0, n2, n1, n3], [n0 * n1 * n2 * n3], [n3, n2, n1, n0]] }
