version: 1
op: [ABS, NEG, SGN, STEP, RELU, FLOOR, CEIL, ROUND, TRUNC, SQR, SQRT, EXP, EXPM1, LOG, SIN, COS,
     TANH, SIGMOID, SILU, SOFTPLUS, ELU, GELU, GELU_QUICK, GELU_ERF, HARDSIGMOID, HARDSWISH,
     LEAKY_RELU, SCALE, CLAMP, XIELU]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: float }
fill: [normal, exact, integers, large, outliers, extreme, dominant, ties]
for_op:
  LEAKY_RELU: { params: { slope: [0.1, 0, 1.5, -0.25] } }
  SCALE: { params: { scale: [0.3, -2], bias: [0, 1.25, -40] } }
  CLAMP: { params: { min: [-0.5, -.inf, 0.25], max: [1.75, 0.25] } }
  XIELU: { params: { alpha_n: [4, 0.8], alpha_p: [20, -1.5], beta: [0.5, 0.125], eps: [1e-7, -1e-6] } }
cases:
  - name: sweep
    why: An approximation is wrong over a part of its range, or past the overflow of exp.
    dims: { n0: 4099, n1: 1, n2: 1, n3: 1 }
    tensors:
      a: { type: listed, values: [[-0.01, 0.01], [-1.5, 1.5], [-12, 12], [-100, 100]] }
    op: [ABS, NEG, SGN, STEP, RELU, FLOOR, CEIL, SQR, EXP, EXPM1, SIN, COS, TANH, SIGMOID, SILU,
         SOFTPLUS, ELU, GELU, GELU_QUICK, GELU_ERF, HARDSIGMOID, HARDSWISH, LEAKY_RELU, XIELU]

  - name: every-16-bit-value
    why: A table, or a branch of an approximation, is wrong for a single input.
    dims: { n0: 2^16, n1: 1, n2: 1, n3: 1 }
    tensors: { a: { type: [f32, f16] } }
    fill: extreme

  - name: masked
    why: Gates and decays are computed from logits that a mask has set to -inf.
    op: [EXP, SIGMOID, TANH, RELU, NEG, SCALE, CLAMP]
    tensors: { a: { type: [f32, f16], values: [-inf, -inf] } }
    zero_result: true

  - name: vanishing
    why: Far below zero or close to it, many results underflow, and must not become NaN on the way.
    tensors: { a: { type: listed } }
    dims: { n0: [32, 1027], n2: 1 }
    fill: [negative, tiny]
    zero_result: true

  - name: open-above
    why: An infinite limit must not turn into NaN.
    op: CLAMP
    params: { min: listed, max: .inf }
    tensors: { a: { type: listed } }

  - name: scale-by-one
    why: A shortcut for a scale of 1 must still copy, and still add the bias.
    op: SCALE
    params: { scale: 1, bias: listed }

  - name: scale-by-zero
    why: Recurrent models clear their state this way.
    op: SCALE
    params: { scale: 0, bias: [0, 1] }
    tensors: { dst: { layout: [contiguous, in-place] } }
    zero_result: true

  - name: known-overflowing-half
    why: With fast maths, the CPU backend's own EXP was wrong where f16 overflows.
    op: EXP
    tensors: { a: { type: f16, values: [-150, 150] } }
