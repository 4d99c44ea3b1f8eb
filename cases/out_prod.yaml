version: 1
op: OUT_PROD
dims: { m: 32, k: 5, n: 7, b2: 3, b3: 2, r2: [1, 2], r3: [1, 2] }
tensors:
  a: { shape: [m, k, b2, b3], type: [f32, f16, q4_0, q8_0, q4_K] }
  b: { shape: [n, k, b2 * r2, b3 * r3] }
fill: [exact, normal, large, tiny, outliers]
cases:
  - name: every-type
    why: Each format is decoded by a routine of its own.
    dims: { m: 2 blocks, b2: 2, b3: 1 }
    tensors: { a: { type: quantized } }
