version: 1
op: ARANGE
cases:
  - name: short-ranges
    why: The step need not divide the range, nor be exact in binary.
    suite: quick
    params: { start: [1, -2.5], stop: [10, 33], step: [1, 0.3] }

  - name: tails
    why: The last, partial group is dropped or overrun.
    params: { start: [-3, 0.25], stop: [1, 2, 13, 14, 29, 30, 61, 62, 253, 254, 510, 1021, 1022] }

  - name: large-values
    why: Positions far from zero, or a step far from one, must not pass through f16 or an integer.
    params: { start: [65000.5, -70000], stop: 70000, step: [97, 1000.25] }

  - name: small-steps
    why: A sum of steps drifts from the product of the index and the step.
    params: { start: 0, stop: 1, step: [0.001, 0.00001] }

  - name: long-ranges
    why: The length outgrows a work-group, then an axis of the grid.
    params: { start: 0.5, stop: [257, 1025, 70000], step: [1, 0.75] }
