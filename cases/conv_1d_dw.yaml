# ggml has no op for this: its builder unfolds each channel to f16, and multiplies.
version: 1
op: CONV_1D_DW
dims: { width: 9, channels: 4, taps: [3, 1, 7], stride: [1, 2], dilation: [1, 2], padding: [0, 2] }
fixed: [taps, stride, dilation, padding]
tensors:
  kernel: { shape: [taps, 1, channels], type: [f16, f32] }
  x: { shape: [(width - 1) * stride + (taps - 1) * dilation + 1, 1, channels] }
fill: [exact, normal, outliers]
steps:
  - patches=IM2COL(kernel,x,s0=$stride,p0=$padding,d0=$dilation,is_2d=false)->f16
  - y=MUL_MAT(patches,kernel)
