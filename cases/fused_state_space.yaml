version: 1
op: SSM_CONV_BIAS_SILU
dims: { channels: 128, tokens: [5, 1, 33], seqs: 2, taps: [4, 3, 9] }
fixed: [taps]
tensors:
  x: { shape: [tokens + taps - 1, channels, seqs] }
  kernel: { shape: [taps, channels] }
  bias: { shape: [channels] }
fill: [normal, exact, outliers]
steps:
  - ["c=SSM_CONV(x,kernel)", "b=ADD(c,bias)", "y=SILU(b)"]
  - ["c=SSM_CONV(x,kernel)", "s=SILU(c)", "y=ADD(s,bias)"]
