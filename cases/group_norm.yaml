version: 1
op: GROUP_NORM
dims: { width: 9, height: 5, per_group: 2, groups: 3, batch: 2 }
limits: { width: { min: 2 } }
tensors:
  a: { shape: [width, height, per_group * groups, batch] }
params: { n_groups: groups, eps: [1e-6, 0.1] }
fill: [normal, exact, ternary, integers, large, tiny, outliers, extreme, dominant, ties]
cases:
  - name: large-mean
    why: A variance taken in one pass cancels. In large groups it may cancel entirely, so these are small.
    dims: { width: [2, 9] }
    fill: negative

  - name: short-last-group
    why: When the groups do not divide the channels, the last one is smaller.
    dims: { per_group: 1, groups: [7, 11], batch: [1, 2] }
    params: { n_groups: [2, 3, 4] }

  - name: images
    why: Diffusion models have 32 groups, each of which outgrows a work-group.
    dims: { width: [16, 33], height: 32, per_group: 2, groups: 32, batch: 1 }
    fill: [exact, normal]
