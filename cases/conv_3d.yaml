version: 1
op: [CONV_3D, IM2COL_3D]
dims: { channels: 3, width: 5, height: 4, depth: 3, filters: 2, batch: 2, kw: [3, 1], kh: [2, 1], kd: [2, 1], s: [1, 2], d: [1, 2] }
fixed: [kw, kh, kd, s, d]
tensors:
  a: { shape: [kw, kh, kd, channels * filters], type: [f32, f16] }
  b: { shape: [(width - 1) * s + kw, height + (kh - 1) * d, (depth - 1) * s + (kd - 1) * d + 1, channels * batch] }
params: { channels: channels, s0: s, s1: [1, 2], s2: s, d1: d, d2: d, p0: [0, 2], p1: [0, 2], p2: [0, s] }
fill: [exact, normal, large, outliers]
for_op:
  IM2COL_3D: { tensors: { dst: { type: [f32, f16] } } }
cases:
  - name: padding-between-strides
    why: The usual strided layer pads by less than its stride, so no window starts on the edge.
    dims: { s: 2, d: listed }
    params: { s1: listed, p0: [0, 1], p1: 1, p2: [0, 1] }

  - name: dilated-rows
    why: Dilation along dim 0 is handled apart from the other dims.
    params: { d0: 2, p0: listed }

  - name: known-strided-image
    why: CUDA took the image's addresses from its sizes, not its strides.
    op: IM2COL_3D
    tensors: { b: { layout: [padded-rows-aligned, padded-planes] } }
