version: 1
op: [NORM, RMS_NORM, L2_NORM]
dims: { n0: 64, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [f32, f16] }
params: { eps: [1e-6, 1e-12, 1e-4, 0.1, 10] }
fill: [normal, exact, ternary, integers, large, tiny, outliers, extreme, dominant, ties]
cases:
  - name: large-mean
    why: A variance taken in one pass cancels. In long rows it may cancel entirely, so these are short.
    dims: { n0: [7, 32, 67] }
    fill: negative

  - name: epsilon
    why: Only rows that are small beside eps show where in the formula it stands.
    params: { eps: [0, 1e-6, 1e-3] }
    dims: { n0: [64, 1025] }
    fill: [tiny, normal]

  - name: rows-of-zeros
    why: Padding tokens give rows of zeros, which only eps keeps from becoming NaN.
    tensors: { a: { values: [0, 0] } }
    zero_result: true

  - name: one-column
    why: NORM of a single value is zero, by way of a variance of zero.
    dims: { n0: 1 }
    zero_result: true

  - name: dominant-lane
    why: One value carries the whole sum, from each sub-group of a work-group in turn.
    dims: { n0: [96, 512, 1024, 2048], n1: 64, n2: 1, n3: 1 }
    fill: dominant

  - name: known-ragged-row
    why: SYCL claimed rows that are no multiple of 16, and then asserted.
    dims: { n0: 1025, n1: 5, n2: 4, n3: 3 }

  - name: known-view
    why: SYCL's L2_NORM took no strides, and its NORM assumed adjacent elements.
    dims: { n0: 64, n1: 5, n2: 4, n3: 3 }
    tensors: { a: { layout: ["pad(64,5,4)", transposed] } }
