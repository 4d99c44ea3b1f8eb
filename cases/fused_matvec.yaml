# A feed-forward layer's two products with their biases and the gate, which backends run as one
# kernel when there is one token.
version: 1
op: MUL_MAT_VEC_FUSION
dims: { k: 64, m: 7, n: [1, 2], b2: [1, 2] }
tensors:
  up: { shape: [k, m, b2], type: [f16, f32, bf16, q4_0, q8_0, q4_K, mxfp4] }
  gate: { shape: [k, m, b2], type: up }
  x: { shape: [k, n, b2] }
  bias: { shape: [m, 1, b2] }
params: { glu: [SWIGLU, GEGLU, REGLU, SWIGLU_OAI] }
fill: [exact, normal, ternary]
steps:
  - ["u=MUL_MAT(up,x)", "g=MUL_MAT(gate,x)", "h=$glu(g,u)", "y=ADD(h,bias)"]
  - ["u=MUL_MAT(up,x)", "ub=ADD(u,bias)", "g=MUL_MAT(gate,x)", "gb=ADD(g,bias)", "y=$glu(gb,ub)"]
  - ["u=MUL_MAT(up,x)", "ub=ADD(u,bias)", "y=ADD(ub,bias)", "g=MUL_MAT(gate,x)", "z=MUL(g,bias)"]
cases:
  - name: every-type
    why: Each type has a fused kernel of its own.
    dims: { k: 2 blocks, m: 17 }
    tensors: { up: { type: quantized, usage: weights }, gate: { usage: weights } }
    steps: listed

  - name: biases-of-any-shape
    why: A residual has a column for each token, and a bias may be one row or one value for all.
    dims: { n: [1, 3], b2: listed }
    tensors: { up: { type: [f16, q4_0] }, bias: { shape: [[m, n, b2], [m], [1], [1, n]] } }
    steps: listed

  - name: other-readers
    why: A product that something else reads must be stored, though its consumer could be fused.
    tensors: { up: { type: [f16, q4_0] } }
    memory: [fresh, reuse]
    steps:
      - ["u=MUL_MAT(up,x)", "g=MUL_MAT(gate,x)", "h=SWIGLU(g,u)", "y=ADD(h,bias)", "READ(u)"]
      - ["u=MUL_MAT(up,x)", "ub=ADD(bias,u)", "g=MUL_MAT(gate,x)", "h=SWIGLU(ub,g)", "y=ADD(h,u)"]

  - name: known-result-over-the-input
    why: CUDA's fused kernel wrote its result where the allocator put it, over its own input.
    dims: { k: [256, 1024], m: k / 2 }
    tensors: { up: { type: [f16, q4_0], usage: weights }, gate: { usage: weights } }
    steps: ["u=MUL_MAT(up,x)", "g=MUL_MAT(gate,x)", "h=SWIGLU(g,u)->x", "y=ADD(h,bias)"]
