# Experts that are kept alive between products. Backends rearrange them as they do plain weights.
version: 1
op: MUL_MAT_ID
kinds: []
dims: { k: 1 block, m: 16, tokens: 9 }
tensors:
  w: { shape: [k, m, 4], type: [quantized, f16], usage: weights }
  one: { shape: [k, 1, 1] }
  few: { shape: [2, 1], type: i32 }
  many: { shape: [k, 1, tokens] }
  ids: { shape: [2, tokens], type: i32 }
steps:
  - ["y1=MUL_MAT_ID(w,one,few)", "y2=MUL_MAT_ID(w,many,ids)"]
  - ["y1=MUL_MAT_ID(w,many,ids)", "y2=MUL_MAT_ID(w,one,few)", READ(y2), UPLOAD(w), "y3=MUL_MAT_ID(w,one,few)"]
fill: exact
cases:
  - name: life-of-the-experts
    why: One token, a batch and a new upload all see the same experts.
    tensors: { w: { type: listed } }
    steps: listed
