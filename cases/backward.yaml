version: 1
op: [SILU_BACK, RMS_NORM_BACK]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  grad: { shape: [n0, n1, n2, n3], type: [f32, f16] }
  x: { shape: [n0, n1, n2, n3], type: grad }
fill: [normal, exact, large, tiny, outliers, dominant]
for_op:
  RMS_NORM_BACK: { params: { eps: [1e-6, 0.1] } }
cases:
  - name: known-over-the-gradient
    why: The CPU backend overwrote the gradient, and then read it.
    op: RMS_NORM_BACK
    dims: { n0: 4, n1: 1, n2: 1, n3: 1 }
    tensors: { dst: { layout: in-place } }
    params: { eps: 1e-4 }
