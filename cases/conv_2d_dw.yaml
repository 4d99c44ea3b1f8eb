version: 1
op: CONV_2D_DW
dims: { width: 9, height: 5, channels: 4, batch: 2, kw: [3, 1], kh: [2, 3, 5], s: [1, 2], d: [1, 2] }
fixed: [kw, kh, s, d]
tensors:
  a: { shape: [kw, kh, 1, channels], type: [f32, f16] }
  b: { shape: [(width - 1) * s + (kw - 1) * d + 1, height + kh - 1, channels, batch] }
params: { s0: s, s1: [1, 3], d0: d, p0: [0, 2], p1: [0, 1] }
cases:
  - name: dilated-columns
    why: Dilation along dim 1 is handled apart from dim 0.
    dims: { kh: 2 }
    params: { d1: 2, p1: listed }

  - name: channels-innermost
    why: With the channels innermost there is another kernel, which vectorises over them.
    dims: { channels: [3, 9, 17, 64], s: listed }
    tensors:
      a: { layout: "order(3,2,0,1)" }
      b: { layout: "order(2,0,1,3)" }
      dst: { layout: "order(2,0,1,3)" }
    params: { p0: listed }
