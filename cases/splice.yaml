version: 1
op: [ACC, SET]
# `b` goes into a corner of `a`, which is larger by `margin` along every dim.
dims: { n0: 11, n1: 5, n2: 3, n3: 2, margin: [1, 0, 2] }
fixed: [margin]
tensors:
  a: { shape: [n0 + 2 * margin, n1 + margin, n2 + margin, n3 + margin] }
  b: { shape: [n0, n1, n2, n3], type: a }
params: { offset: [4 * margin, 0, 4 * margin * (n0 + 2 * margin + 1)] }
for_op:
  SET: { tensors: { a: { type: [f32, i32] } } }
cases:
  - name: own-strides
    why: The window's strides need not be those of `a`.
    dims: { margin: 2 }
    params: { nb1: 4 * (n0 + 1), nb2: 4 * (n0 + 1) * (n1 + 1), nb3: 4 * (n0 + 1) * (n1 + 1) * (n2 + 2) }
    tensors: { dst: { layout: [contiguous, over a] } }

  - name: known-fourth-dim
    why: SYCL's ACC handled only three dims.
    op: ACC
    dims: { n3: 3 }
