version: 1
op: [PAD, PAD_REFLECT_1D, ROLL, DIAG_MASK_INF, DIAG_MASK_ZERO, FILL]
dims: { n0: 11, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [f32, f16] }
fill: [normal, extreme]
for_op:
  PAD:
    params:
      left: [["min(n0, 2)", 1, 0, 0], [0, 0, 0, 0], [1, 0, 1, 1], [1, 1, 1, 1]]
      right: [[1, "min(n1, 2)", 0, 0], [0, 0, 1, 0], ["min(n0, 3)", 1, 0, 1], [1, 1, 1, 1]]
      circular: [false, true]
  PAD_REFLECT_1D: { params: { p0: [n0 / 3, 0, n0 - 1], p1: [n0 / 2, 0, n0 - 1] } }
  ROLL:
    params:
      shift: [[n0 / 3, 0 - n1 / 2, n2 / 2, 0 - n3 / 2], [1 - n0, n1 - 1, 1 - n2, n3 - 1], [0, 0, 0, 0]]
  DIAG_MASK_INF: &causal { params: { n_past: [n0 / 3, 0, "max(n0 - 2, 0)"] } }
  DIAG_MASK_ZERO: *causal
  FILL: { params: { value: [1.5, -0.1, -inf] } }
cases:
  - name: nothing-masked
    why: When every column is in the past, the result is a plain copy.
    op: [DIAG_MASK_INF, DIAG_MASK_ZERO]
    params: { n_past: [n0 - 1, n0] }

  - name: clear
    why: A shortcut for zero must still write it.
    op: FILL
    tensors: { a: { type: listed } }
    params: { value: 0 }
    zero_result: true

  - name: wide-margins
    why: The padding itself outgrows a work-group, or the tensor.
    op: PAD
    params: { left: [[0, 0, 0, 0], [259, 35, 0, 0]], right: [[1027, 0, 0, 0], [35, 67, 9, 0]] }

  - name: known-swapped-dims
    why: The ROLL kernels of CUDA and Metal never read the strides.
    op: ROLL
    tensors: { a: { layout: swapped-1-2 } }
