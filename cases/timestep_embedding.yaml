version: 1
op: TIMESTEP_EMBEDDING
dims: { width: 32, steps: 3 }
limits: { width: { min: 2 } }
tensors:
  a: { shape: [steps] }
params: { dim: width, max_period: [10000, 100] }
fill: [normal, exact, large]
cases:
  - name: known-odd-width
    why: The last column of an odd width was left unwritten.
    dims: { width: [3, 321] }
