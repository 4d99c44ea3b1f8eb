# The experts' products with the ops that follow them.
version: 1
op: MUL_MAT_ID_FUSION
dims: { k: 64, m: 7, tokens: [1, 3], used: 2, unused: 3 }
limits: { used: { max: 257 }, unused: { max: 257 } }
tensors:
  up: { shape: [k, m, used + unused], type: [f16, f32, q4_0, q8_0, q4_K, mxfp4] }
  gate: { shape: [k, m, used + unused], type: up }
  x: { shape: [[k, 1, tokens], [k, used, tokens]] }
  ids: { shape: [used, tokens], type: i32 }
  bias: { shape: [m, used + unused] }
  share: { shape: [1, used, tokens] }
fill: [exact, normal]
steps:
  - - u=MUL_MAT_ID(up,x,ids)
    - ub=ADD_ID(u,bias,ids)
    - g=MUL_MAT_ID(gate,x,ids)
    - gb=ADD_ID(g,bias,ids)
    - h=SWIGLU_OAI(gb,ub)
    - y=MUL(h,share)
  - - u=MUL_MAT_ID(up,x,ids)
    - g=MUL_MAT_ID(gate,x,ids)
    - h=SWIGLU(g,u)
    - hb=ADD_ID(h,bias,ids)
    - y=MUL(hb,share)
  - - u=MUL_MAT_ID(up,x,ids)
    - y=MUL(u,share)
    - g=MUL_MAT_ID(gate,x,ids)
    - gb=ADD_ID(g,bias,ids)
    - z=MUL(gb,share)
cases:
  - name: sum-over-experts
    why: The weighted results are added through views, one for each expert.
    dims: { m: [7, 64], tokens: [1, 5], used: 3 }
    memory: [fresh, reuse]
    steps:
      - u=MUL_MAT_ID(up,x,ids)
      - g=MUL_MAT_ID(gate,x,ids)
      - h=SWIGLU(g,u)
      - hb=ADD_ID(h,bias,ids)
      - w=MUL(hb,share)
      - e0=VIEW(w,ne=[$m,$tokens],strides=[$(3*m),$(3*m*tokens),$(3*m*tokens)])
      - e1=VIEW(w,ne=[$m,$tokens],strides=[$(3*m),$(3*m*tokens),$(3*m*tokens)],offset=$m)
      - e2=VIEW(w,ne=[$m,$tokens],strides=[$(3*m),$(3*m*tokens),$(3*m*tokens)],offset=$(2*m))
      - s=ADD(e0,e1)
      - y=ADD(s,e2)
