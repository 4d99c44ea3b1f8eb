version: 1
op: [SWIGLU, REGLU, GEGLU, GEGLU_ERF, GEGLU_QUICK, SWIGLU_OAI, SWIGLU_CLAMP]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: float }
  b: { shape: [n0, n1, n2, n3], type: a }
fill: [normal, exact, integers, large, outliers, extreme, dominant, ties]
for_op:
  SWIGLU_OAI: { params: { alpha: [1.702, 0.5], limit: [7, 2] } }
  SWIGLU_CLAMP: { params: { limit: [7, 2] } }
variants:
  halves:
    tensors: { a: { shape: [2 * n0, n1, n2, n3] }, b: { present: false } }
    params: { swapped: [false, true] }
cases:
  - name: sweep
    why: The gate's approximation is wrong over a part of its range, or past the overflow of exp.
    dims: { n0: 4099, n1: 1, n2: 1, n3: 1 }
    tensors: { a: { type: [f32, f16], values: [[-12, 12], [-100, 100]] } }

  - name: vanishing
    why: Far below zero or close to it, the product underflows, and must not become NaN on the way.
    variants: any
    tensors: { a: { type: listed } }
    fill: [negative, tiny]
    zero_result: true
