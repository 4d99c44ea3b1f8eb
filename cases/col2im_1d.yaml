version: 1
op: COL2IM_1D
dims: { steps: 9, channels: 3, taps: [4, 1, 16] }
limits: { taps: { max: 257 } }
tensors:
  a: { shape: [taps * channels, steps], type: float }
params: { channels: channels, s0: [2, 1, 8], p0: [0, (taps - 1) / 2] }
