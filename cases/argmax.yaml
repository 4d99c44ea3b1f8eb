version: 1
op: ARGMAX
dims: { n0: 32, n1: 5 }
limits: { n0: { min: 2 } }
tensors:
  a: { shape: [n0, n1] }
fill: [normal, exact, ties, negative, dominant, extreme, tiny]
cases:
  - name: dominant-lane
    why: The maximum lies in each sub-group of a work-group in turn, and past index 65535.
    dims: { "n0, n1": [[96, 96], [1024, 64], [2049, 64], [151936, 4]] }
    fill: dominant

  - name: known-slab-surplus
    why: Vulkan launched rows in slabs of 512, with no guard on the surplus.
    dims: { n0: 32, n1: 513 }
