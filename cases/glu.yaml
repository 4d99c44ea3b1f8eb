version: 1
op: [SWIGLU, REGLU, GEGLU, GEGLU_ERF, GEGLU_QUICK, SWIGLU_OAI, SWIGLU_CLAMP]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: float }
  b: { shape: [n0, n1, n2, n3], type: a }
for_op:
  SWIGLU_OAI: { params: { alpha: [1.702, 0.5], limit: [7, 2] } }
  SWIGLU_CLAMP: { params: { limit: [7, 2] } }
variants:
  halves:
    tensors: { a: { shape: [2 * n0, n1, n2, n3] }, b: { present: false } }
    params: { swapped: [false, true] }
