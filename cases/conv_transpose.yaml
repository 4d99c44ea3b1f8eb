version: 1
op: [CONV_TRANSPOSE_2D, CONV_TRANSPOSE_1D]
dims: { channels: 5, width: 7, height: 3, filters: 4, batch: [1, 2], kw: [3, 1, 4], kh: [2, 1] }
fixed: [kw, kh]
tensors:
  a: { shape: [kw, kh, filters, channels], type: [f32, f16] }
  b: { shape: [width, height, channels, batch] }
params: { s0: [1, 2, 3] }
fill: [exact, normal, large, outliers]
for_op:
  CONV_TRANSPOSE_1D: { tensors: { a: { shape: [kw, filters, channels] }, b: { shape: [width, channels] } } }
cases:
  - name: long-kernels
    why: A vocoder's kernel is longer than a group, and than its stride.
    op: CONV_TRANSPOSE_1D
    dims: { kw: [16, 67, 1337], channels: 3, filters: 2 }
    tensors: { a: { type: listed } }
    params: { s0: [1, 8] }
