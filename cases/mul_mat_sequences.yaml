# One weight, kept alive while several things are done with it. Backends rearrange a weight on its
# first use, and every later reader has to know.
version: 1
op: MUL_MAT
kinds: []
dims: { k: 1 block, m: 16, n: 9 }
tensors:
  w: { shape: [k, m], type: [quantized, f16], usage: weights }
  one: { shape: [k, 1] }
  many: { shape: [k, n] }
  ids: { shape: [3], type: i32, present: false }
steps:
  - y1=MUL_MAT(w,one)
  - READ(y1)
  - y2=MUL_MAT(w,many)
fill: exact
cases:
  - name: known-reordered-weight
    why: SYCL's mat-vec rearranged a weight, and its tiled path then read the old layout.
    suite: quick
    tensors: { w: { type: [q4_0, q8_0, q2_K, q4_K, q6_K] } }

  - name: life-of-a-weight
    why: A mat-vec, a tiled product, another reader, a read-back and a new upload all see one weight.
    tensors: { w: { type: listed }, ids: { present: true } }
    steps:
      - y1=MUL_MAT(w,one)
      - READ(y1)
      - y2=MUL_MAT(w,many)
      - READ(y2)
      - rows=GET_ROWS(w,ids)
      - READ(rows)
      - READ(w)
      - UPLOAD(w)
      - y3=MUL_MAT(w,one)

  - name: one-reader-after-a-matvec
    why: Each later use alone, since a backend that refuses one would skip the whole sequence.
    dims: { k: 2 blocks, n: [4, 9] }
    tensors: { w: { type: listed } }
    steps:
      - ["y1=MUL_MAT(w,one)", "y2=MUL_MAT(w,many)"]
      - ["y1=MUL_MAT(w,many)", "y2=MUL_MAT(w,one)", "y3=MUL_MAT(w,many)"]
      - ["y1=MUL_MAT(w,one)", READ(y1), UPLOAD(w), "y2=MUL_MAT(w,one)"]
      - ["y1=MUL_MAT(w,one)", "floats=CPY(w)->f32"]
      - ["y1=MUL_MAT(w,one)", "part=VIEW(w,ne=[$k,8],offset=0)", "y2=MUL_MAT(part,one)"]

  - name: new-activations
    why: Activations that were quantised for one product must not be reused once they change.
    tensors: { w: { type: [f16, q4_0, q8_0, q4_K] } }
    steps:
      - ["y1=MUL_MAT(w,one)", READ(y1), UPLOAD(one), "y2=MUL_MAT(w,one)"]
      - ["y1=MUL_MAT(w,many)", "flipped=NEG(many)->many", "y2=MUL_MAT(w,flipped)"]
    passes: 2

  - name: repacked-weight
    why: A weight that is rearranged on upload is rearranged again by the next upload.
    tensors: { w: { type: [q4_0, q4_K, iq4_nl, mxfp4], usage: repacked } }
    steps: ["y1=MUL_MAT(w,one)", READ(y1), UPLOAD(w), "y2=MUL_MAT(w,many)"]
