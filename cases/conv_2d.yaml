version: 1
op: [CONV_2D, IM2COL]
# The image is as large as the kernel's reach needs for a result of `width` by `height`, unpadded.
dims: { channels: 3, width: 7, height: 5, filters: 4, batch: 2, kw: [3, 1, 5], kh: [2, 1, 3], s0: [1, 2], s1: [1, 3], d0: [1, 2], d1: [1, 3] }
fixed: [kw, kh, s0, s1, d0, d1]
tensors:
  a: { shape: [kw, kh, channels, filters], type: [f32, f16] }
  b: { shape: [(width - 1) * s0 + (kw - 1) * d0 + 1, (height - 1) * s1 + (kh - 1) * d1 + 1, channels, batch] }
params: { s0: s0, s1: s1, d0: d0, d1: d1, p0: [0, 2], p1: [0, s1] }
fill: [exact, normal, large, tiny, outliers]
for_op:
  IM2COL: { tensors: { dst: { type: [f32, f16] } } }
cases:
  - name: padding-between-strides
    why: The usual strided layer pads by less than its stride, so no window starts on the edge.
    dims: { s0: [2, 3], s1: [2, 3], d0: listed, kh: 3 }
    params: { p0: 1, p1: 1 }
    tensors: { a: { type: listed } }

  - name: square-kernels
    why: The usual kernels have paths of their own, as matrix products or by Winograd's method.
    dims: { "kw, kh": [[1, 1], [3, 3], [5, 5], [7, 7]], "channels, filters": [[3, 8], [33, 35]], width: 9, height: 6, batch: 1 }
    tensors: { a: { type: listed } }
    params: { p0: kw / 2, p1: kh / 2 }
    passes: 2

  - name: patches
    why: A vision model's first layer has a large kernel, and a stride as large.
    dims: { "kw, kh, s0, s1": [[14, 14, 14, 14], [16, 16, 16, 16], [11, 11, 4, 4]], width: 3, height: 2, filters: 17, batch: 1 }
    tensors: { a: { type: listed } }

  - name: wide-kernels
    why: The kernel's own area outgrows a work-group.
    dims: { "kw, kh": [[35, 33], [259, 2], [2, 259]], width: 3, height: 2, channels: 2, filters: 2, batch: 1 }
    tensors: { a: { type: listed } }

  - name: images
    why: Both sides of a real image outgrow a tile, with or without a stride.
    dims: { width: 67, height: 65, kh: 3, "s0, s1": [[1, 1], [2, 2]], channels: 2, filters: 3, batch: 1 }
    tensors: { a: { type: listed } }
    params: { p0: 1, p1: 1 }

  - name: one-dim
    why: Audio models unfold along one dim, with the channels in dim 1.
    op: IM2COL
    dims: { width: [7, 300], s0: listed, d0: listed }
    tensors:
      a: { shape: [kw, channels, filters] }
      b: { shape: [(width - 1) * s0 + (kw - 1) * d0 + 1, channels, batch], layout: [contiguous, padded-rows] }
      dst: { type: listed }
    params: { is_2d: false, p0: listed }

  - name: known-past-2-31-elements
    why: SYCL's launch range and indices overflowed for more than 2^31 results.
    op: IM2COL
    suite: full
    dims: { width: 1022, height: 1022, channels: 256, kw: 3, kh: 3, filters: 1, batch: 1 }
    tensors: { a: { type: f16 }, dst: { type: f16 } }
