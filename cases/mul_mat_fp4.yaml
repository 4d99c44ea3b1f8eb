# FP4 weights, with activations that a backend may take down to 4 bits, or only to 8.
version: 1
op: [MUL_MAT_W4A4, MUL_MAT_W4A8, MUL_MAT_ID_W4A4, MUL_MAT_ID_W4A8]
kinds: [plain, common-tails, fills]
dims: { k: 256, m: 17, n: [9, 1, 33] }
tensors:
  a: { shape: [k, m], type: [nvfp4, mxfp4] }
  b: { shape: [k, n] }
fill: [exact, ternary, normal]
for_op:
  MUL_MAT_W4A4: { steps: ["y=MUL_MAT(a,b)"] }
  MUL_MAT_W4A8: { steps: ["y=MUL_MAT(a,b,src_prec=q8)"] }
  MUL_MAT_ID_W4A4:
    tensors: &experts { a: { shape: [k, m, 4] }, b: { shape: [k, 1, n] }, ids: { shape: [2, n], type: i32 } }
    steps: ["y=MUL_MAT_ID(a,b,ids)"]
  MUL_MAT_ID_W4A8: { tensors: *experts, steps: ["y=MUL_MAT_ID(a,b,ids,src_prec=q8)"] }
