# A norm with the element-wise ops around it, which backends run as one kernel.
version: 1
op: [RMS_NORM_MUL_ADD, ADD_RMS_NORM, NORM_MUL_ADD, GROUP_NORM_MUL_ADD]
dims: { n0: 64, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 4 } }
tensors:
  x: { shape: [n0, n1, n2, n3] }
  w: { shape: &repeating [[n0], [n0, n1, n2, n3], [n0, 1, n2, 1], [1, n1, 1, n3]] }
  bias: { shape: *repeating }
params: { eps: [1e-6, 0.1] }
fill: [normal, exact, tiny, outliers, dominant]
for_op:
  RMS_NORM_MUL_ADD:
    steps:
      - ["n=RMS_NORM(x,eps=$eps)", "m=MUL(n,w)", "y=ADD(m,bias)"]
      - ["s=ADD(x,bias)", "n=RMS_NORM(s,eps=$eps)", "y=MUL(n,w)"]
      - ["n=RMS_NORM(x,eps=$eps)", "m=MUL(n,w)", "r=ADD(x,m)->x", "y=MUL(r,bias)"]
      # The norm's result has another reader, so it must not be fused away.
      - ["n=RMS_NORM(x,eps=$eps)", "m=MUL(n,w)", "a=ADD(m,bias)", "y=SUB(a,n)"]
      - ["n=RMS_NORM(x,eps=$eps)", "m=MUL(n,w)", "y=ADD(m,bias)", "READ(m)"]
  ADD_RMS_NORM:
    steps:
      - ["a=ADD(x,w)", "s=ADD(a,bias)", "y=RMS_NORM(s,eps=$eps)"]
      # The sum is the residual, which the next layer reads.
      - ["a=MUL(x,w)", "s=ADD(a,bias)", "y=RMS_NORM(s,eps=$eps)", "READ(s)"]
      - ["a=MUL(x,w)", "s=ADD(a,bias)", "n=RMS_NORM(s,eps=$eps)", "y=SCALE(n,scale=0.125)"]
  NORM_MUL_ADD:
    steps: ["n=NORM(x,eps=$eps)", "m=MUL(n,w)", "y=ADD(m,bias)"]
  GROUP_NORM_MUL_ADD:
    steps: ["n=GROUP_NORM(x,n_groups=$n2,eps=$eps)", "m=MUL(n,w)", "y=ADD(m,bias)"]
cases:
  - name: known-offsets-that-differ
    why: OpenCL's fused kernel found the weight by the input's offset.
    op: RMS_NORM_MUL_ADD
    tensors: { x: { layout: [contiguous, "offset(128)"] }, w: { layout: ["offset(256)", contiguous] } }

  - name: weight-on-the-left
    why: A product's operands may come in either order.
    op: RMS_NORM_MUL_ADD
    tensors: { w: { shape: [n0, n1, n2, n3] }, bias: { shape: [n0, n1, n2, n3] } }
    steps: ["n=RMS_NORM(x,eps=$eps)", "m=MUL(w,n)", "y=ADD(bias,m)"]
    memory: [fresh, reuse]
