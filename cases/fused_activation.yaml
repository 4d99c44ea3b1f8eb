# Activations that models spell with several ops, and backends run as one.
version: 1
op: [SOFTCAP, RELU_SQR, SNAKE_FUSE]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  x: { shape: [n0, n1, n2, n3], type: [f32, f16] }
fill: [normal, exact, outliers, dominant]
for_op:
  SOFTCAP:
    steps:
      - ["s=SCALE(x,scale=0.02)", "t=TANH(s)", "y=SCALE(t,scale=50)"]
      # Each of these differs from the pattern in one way, which a fused kernel must notice.
      - ["s=SCALE(x,scale=0.02,bias=0.5)", "t=TANH(s)", "y=SCALE(t,scale=50)"]
      - ["s=SCALE(x,scale=0.02)", "t=TANH(s)", "y=SCALE(t,scale=30,bias=-2)"]
      - ["s=SCALE(x,scale=0.02)", "t=TANH(s)", "y=SCALE(t,scale=50)", "READ(t)"]
  RELU_SQR:
    steps:
      - ["r=RELU(x)", "y=SQR(r)"]
      - ["r=RELU(x)", "y=SQR(r)", "READ(r)"]
    fill: [dominant]
  SNAKE_FUSE:
    tensors: { frequency: { shape: [1, n1] }, gain: { shape: [1, n1] } }
    steps: ["a=MUL(x,frequency)", "s=SIN(a)", "q=SQR(s)", "g=MUL(q,gain)", "y=ADD(x,g)"]
