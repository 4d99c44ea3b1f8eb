# Short runs of element-wise ops that backends run as one kernel.
version: 1
op: [SILU_MUL, SIGMOID_MUL, SOFTPLUS_MUL]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  x: { shape: [n0, n1, n2, n3], type: [f32, f16] }
  other: { shape: [[n0, n1, n2, n3], [n0]], type: x }
fill: [normal, exact, outliers, dominant]
params: { unary: SILU }
for_op:
  SIGMOID_MUL: { params: { unary: SIGMOID } }
  SOFTPLUS_MUL: { params: { unary: SOFTPLUS } }
steps:
  - ["u=$unary(x)", "y=MUL(u,other)"]
  # The activation has another reader, so it must not be fused away.
  - ["u=$unary(x)", "m=MUL(u,other)", "y=ADD(m,u)"]
cases:
  - name: gate-on-the-right
    why: The activation may be the second factor, and one value for a whole row.
    tensors: { x: { shape: [[n0, n1, n2, n3], [1, n1, n2, n3]], type: listed } }
    steps: ["u=$unary(x)", "y=MUL(other,u)"]
    memory: [fresh, reuse]

  - name: halves-of-one-tensor
    why: Both factors are views of one projection.
    tensors: { x: { shape: [2 * n0, n1, n2, n3], type: listed } }
    steps:
      - up=VIEW(x,ne=[$n0,$n1,$n2,$n3])
      - gate=VIEW(x,ne=[$n0,$n1,$n2,$n3],offset=$n0)
      - u=$unary(gate)
      - m=MUL(u,up)
      - y=ADD(m,other)
