version: 1
op: ARANGE
cases:
  - name: short-ranges
    why: The step need not divide the range, nor be exact in binary.
    suite: quick
    params: { start: [1, -2.5], stop: [10, 33], step: [1, 0.3] }

  - name: long-ranges
    why: The length outgrows a work-group, then an axis of the grid.
    params: { start: 0.5, stop: [257, 1025, 70000], step: [1, 0.75] }
