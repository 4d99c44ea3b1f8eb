# The way of a key into the cache: norm, weight, rotation and store, which backends fuse.
version: 1
op: [RMS_NORM_MUL_ROPE, ROPE_SET_ROWS]
dims: { d: 32, heads: 3, tokens: 5 }
limits: { d: { min: 4, step: 2 } }
tensors:
  x: { shape: [d, heads, tokens] }
  pos: { shape: [tokens], type: i32 }
  cache: { shape: [d * heads, tokens + 3], type: [f16, f32] }
  slots: { shape: [tokens], type: [i64, i32] }
params: { mode: [neox, normal], n_dims: [d, "max(d / 4 * 2, 2)"] }
fill: [normal, exact, outliers]
for_op:
  RMS_NORM_MUL_ROPE:
    tensors:
      w: { shape: [[d], [d, heads, tokens]] }
      cache: { present: false }
      slots: { present: false }
    steps: ["n=RMS_NORM(x)", "m=MUL(n,w)", "y=ROPE(m,pos,n_dims=$n_dims,mode=$mode)"]
  ROPE_SET_ROWS:
    steps:
      - r=ROPE(x,pos,n_dims=$n_dims,mode=$mode)
      - &rows v=VIEW(r,ne=[$(d*heads),$tokens],strides=[$(d*heads),$(d*heads*tokens),$(d*heads*tokens)])
      - y=SET_ROWS(cache,v,slots)
cases:
  - name: all-the-way
    why: All four steps may be one kernel, with a head of any width.
    op: RMS_NORM_MUL_ROPE
    dims: { d: [64, 128, 768], tokens: [1, 5] }
    tensors: { cache: { type: listed, present: true }, slots: { present: true } }
    params: { mode: listed }
    memory: [fresh, reuse]
    steps: ["n=RMS_NORM(x)", "m=MUL(n,w)", "r=ROPE(m,pos,n_dims=$n_dims,mode=$mode)", *rows, "y=SET_ROWS(cache,v,slots)"]

  - name: every-parameter
    why: A fused kernel has its own copy of the rotation, which may leave a parameter out.
    op: ROPE_SET_ROWS
    dims: { d: 64 }
    params: { mode: listed }
    steps:
      - ["r=ROPE(x,pos,n_dims=$d,mode=$mode,freq_base=500000,freq_scale=0.25,attn_factor=1.25)", *rows, "y=SET_ROWS(cache,v,slots)"]
      - ["r=ROPE(x,pos,n_dims=$d,mode=$mode,n_ctx_orig=4096,freq_scale=0.25,ext_factor=1,beta_fast=16)", *rows, "y=SET_ROWS(cache,v,slots)"]

  - name: several-positions
    why: The multi-position modes have fused kernels of their own.
    op: ROPE_SET_ROWS
    dims: { d: [64, 128] }
    tensors: { pos: { shape: [4 * tokens] }, cache: { type: listed } }
    params: { mode: [mrope, imrope] }
    steps: ["r=ROPE(x,pos,n_dims=$d,mode=$mode,sections=[$(d/4),$(d/8),$(d/8),0])", *rows, "y=SET_ROWS(cache,v,slots)"]
