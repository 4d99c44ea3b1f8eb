# Views, and inputs with several readers, whose gradients are added up.
version: 1
op: [VIEW_SQR, VIEW_OF_VIEW, PERMUTE_MUL, RESHAPE_SIN, SHARED_INPUT, FEED_FORWARD, ATTENTION]
dims: { n0: [6, 1, 17], n1: [4, 1], n2: [3, 1] }
tensors:
  x: { shape: [n0, n1, n2] }
fill: normal
kinds: []
for_op:
  VIEW_SQR:
    steps:
      - ["v=VIEW(x,ne=[$((n0+1)/2),$n1,$n2],offset=$(n0/2))", "c=CONT(v)", "y=SQR(c)"]
      - ["v=VIEW(x,ne=[$n0,$n1],offset=$(n0*n1*(n2-1)))", "y=MUL(x,v)"]
  VIEW_OF_VIEW:
    steps:
      - ["v=VIEW(x,ne=[$((n0+1)/2),$n1,$n2])", "w=VIEW(v,ne=[$((n0+1)/2),$n1])", "c=CONT(w)", "y=MUL(v,c)"]
  PERMUTE_MUL:
    tensors: { w: { shape: [n2, n0, n1] } }
    steps: ["p=PERMUTE(x,axes=[1,2,0,3])", "c=CONT(p)", "y=MUL(c,w)"]
  RESHAPE_SIN:
    steps: ["r=RESHAPE(x,ne=[$(n0*n1),$n2])", "y=SIN(r)"]
  SHARED_INPUT:
    steps:
      - ["y=MUL(x,x)"]
      - ["s=SUM(x)", "y=MUL(x,s)"]
      - ["m=MEAN(x)", "y=MUL(x,m)"]
      - ["n=NEG(x)", "c=COS(x)", "s=SUB(c,x)", "y=MUL(n,s)"]
  FEED_FORWARD:
    tensors: { gate: { shape: [n0, 5] }, up: { shape: [n0, 5] }, down: { shape: [5, n0] } }
    steps: ["n=RMS_NORM(x,eps=0.01)", "g=MUL_MAT(gate,n)", "u=MUL_MAT(up,n)", "h=SWIGLU(g,u)", "d=MUL_MAT(down,h)", "y=ADD(d,x)"]
  ATTENTION:
    tensors: { k: { shape: [n0, 5, n2] }, v: { shape: [5, n0, n2] } }
    steps: ["s=MUL_MAT(k,x)", "m=DIAG_MASK_INF(s,n_past=1)", "p=SOFT_MAX(m,scale=0.25)", "y=MUL_MAT(v,p)"]
cases:
  - name: shapes
    why: The rules for views and for adding to a gradient run only in a graph.
    suite: quick
    vary: all
