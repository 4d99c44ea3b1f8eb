# An op whose result is permuted, so that its backward kernel gets a gradient that is not packed.
version: 1
op: [RMS_NORM_PERMUTE, SOFT_MAX_PERMUTE, SILU_PERMUTE, SQR_PERMUTE, NEG_PERMUTE, SCALE_PERMUTE,
     SUM_ROWS_PERMUTE, REPEAT_PERMUTE, DIAG_MASK_PERMUTE, POOL_2D_PERMUTE, MUL_MAT_PERMUTE,
     MUL_PERMUTE, IM2COL_PERMUTE, ROPE_PERMUTE]
dims: { transposed: [0, 1] }
tensors:
  x: { shape: [6, 5, 3] }
fill: normal
kinds: []
for_op:
  RMS_NORM_PERMUTE:
    steps: ["r=RMS_NORM(x,eps=0.01)", &permute "p=PERMUTE(r,axes=[$transposed,$(2-2*transposed),$(1+transposed),3])", "y=CONT(p)"]
  SOFT_MAX_PERMUTE:
    steps: ["r=SOFT_MAX(x)", *permute, "y=CONT(p)"]
  SILU_PERMUTE:
    steps: ["r=SILU(x)", *permute, "y=CONT(p)"]
  SQR_PERMUTE:
    steps: ["r=SQR(x)", *permute, "y=CONT(p)"]
  NEG_PERMUTE:
    steps: ["r=NEG(x)", *permute, "y=CONT(p)"]
  SCALE_PERMUTE:
    steps: ["r=SCALE(x,scale=0.3)", *permute, "y=CONT(p)"]
  SUM_ROWS_PERMUTE:
    steps: ["r=SUM_ROWS(x)", *permute, "y=CONT(p)"]
  REPEAT_PERMUTE:
    steps: ["r=REPEAT(x)->f32[12,10,3]", *permute, "y=CONT(p)"]
  DIAG_MASK_PERMUTE:
    steps: ["r=DIAG_MASK_INF(x,n_past=1)", *permute, "y=CONT(p)"]
  POOL_2D_PERMUTE:
    steps: ["r=POOL_2D(x,s0=2,s1=2)", *permute, "y=CONT(p)"]
  MUL_MAT_PERMUTE:
    tensors: { w: { shape: [6, 4] } }
    steps: ["r=MUL_MAT(w,x)", *permute, "y=CONT(p)"]
  MUL_PERMUTE:
    tensors: { w: { shape: [6] } }
    steps: ["r=MUL(x,w)", *permute, "y=CONT(p)"]
  IM2COL_PERMUTE:
    tensors: { w: { shape: [2, 2, 3] } }
    steps: ["r=IM2COL(w,x)->f32", *permute, "y=CONT(p)"]
  ROPE_PERMUTE:
    tensors: { pos: { shape: [3], type: i32 } }
    steps: ["r=ROPE(x,pos)", *permute, "y=CONT(p)"]
cases:
  - name: permuted-upstream
    why: PERMUTE's backward rule hands on a view, with dims 1 and 2 or dims 0 and 1 swapped.
    suite: quick
    vary: all
