# A product with a Hadamard matrix, which a backend may compute as a fast transform.
version: 1
op: MUL_MAT_HADAMARD
dims: { n: 5, planes: [1, 3], size: [64, 32, 128, 256, 512] }
fixed: [size]
limits: { n: { max: 1027 }, planes: { max: 257 } }
tensors:
  h: { shape: [size, size] }
  x: { shape: [size, n, planes], type: [f32, f16] }
fill: [normal, exact, ternary, outliers]
steps: ["y=MUL_MAT(h,x,hint=hadamard)"]
