version: 1
op: [POOL_2D, POOL_1D]
dims: { width: 9, height: 5, channels: 3, batch: 2, k0: [3, 1, 2], k1: [2, 1, 3] }
fixed: [k0, k1]
tensors:
  a: { shape: [width + k0 - 1, height + k1 - 1, channels, batch], type: [f32, f16] }
params: { kind: [avg, max], k0: k0, s0: [1, 2], p0: [0, k0 / 2] }
fill: [normal, exact, negative, large, extreme]
for_op:
  POOL_2D: { params: { k1: k1, s1: [1, 3], p1: [0, k1 / 2] } }
cases:
  - name: padded-borders
    why: Padding is neither a zero for the maximum nor, in one dim, a term of the mean.
    params: { kind: listed, p0: 1, s0: listed }
    fill: [negative, exact]

  - name: large-windows
    why: Pooling over patches, or over a whole row, has a window as large as its stride.
    dims: { k0: [4, 7, 33], k1: [4, 7], width: 35, height: 9, channels: 2, batch: 1 }
    params: { kind: listed, s0: [1, k0] }
    fill: exact
