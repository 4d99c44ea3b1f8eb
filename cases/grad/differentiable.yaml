# The ops for which ggml has a backward rule. `grad` makes a case for each plain f32 input.
version: 1
op: [ABS, ACC, ADD, CONT, COS, CPY, CROSS_ENTROPY_LOSS, DIAG_MASK_INF, DIV, DUP, EXP, EXPM1,
     GET_ROWS, IM2COL, LOG, MEAN, MUL, MUL_MAT, NEG, POOL_2D, RELU, REPEAT, REPEAT_BACK, RMS_NORM,
     ROPE, SCALE, SET, SILU, SIN, SOFTPLUS, SOFT_MAX, SQR, SQRT, SUB, SUM, SUM_ROWS, SWIGLU]
cases:
  - name: plain
    why: Each type, parameter, broadcast and optional operand, with nothing else unusual.
    suite: quick
    variants: any
    first_dim: 6
    every_dim: min(own, 3)
    fill: normal
    vary: each

  - name: combinations
    why: A rule may hold only for one plane, or only when nothing is repeated.
    variants: any
    first_dim: 1..20
    every_dim: [1, 1, 2, 3]
    every_tensor: { layout: contiguous }
    fill: normal
    draw: 40
    defer_above: 2^12

  - name: fills
    why: Zeros and ties lie on kinks, and outliers saturate.
    first_dim: 9
    every_dim: min(own, 2)
    fill: [exact, outliers]

  - name: long-rows
    why: Backward kernels have vector loops, tails and reductions of their own.
    first_dim: [67, 260]
    every_dim: min(own, 2)
    fill: normal

  - name: strides
    why: A backward op reads the other operands, which may be views.
    first_dim: 6
    every_dim: min(own, 3)
    op: [ACC, ADD, CROSS_ENTROPY_LOSS, DIV, GET_ROWS, MUL, MUL_MAT, ROPE, SET, SOFT_MAX, SUB, SWIGLU]
    each_tensor: { layout: [padded-rows, padded-planes, swapped-1-2, offset-one] }
    fill: normal

  - name: one-table
    why: ggml's rule takes one plane. A row that is picked twice gets both gradients.
    op: GET_ROWS
    suite: quick
    dims: { n0: [6, 67], rows: [1, 7], picked: [1, 5, 20], n2: 1, n3: 1 }
    fill: normal

  - name: shared-weights
    why: A plane of weights that serves several planes gets the sum of their gradients.
    op: MUL_MAT
    suite: quick
    dims: { k: 6, m: 5, n: [1, 4], b2: [1, 2], b3: 1, r2: [2, 3] }
    fill: normal

  - name: broadcasts
    why: An operand that is repeated gets the sum over its repeats, along each dim.
    op: [ADD, SUB, MUL, DIV, REPEAT, REPEAT_BACK]
    dims: { n0: [1, 5], n1: 2, n2: 3, n3: 1, r0: [1, 2], r1: [1, 3], r2: [1, 2], r3: [1, 2] }
    fill: normal
