# Rolling back: a scan keeps its last few states, and decoding goes on from an earlier one.
version: 1
op: SSM_SCAN_ROLLBACK
kinds: [plain, batch-patterns, repeats]
dims: { width: 8, heads: 4, seqs: 2, tokens: [4, 9], size: [128, 256], back: [1, 2] }
fixed: [tokens, size, back]
limits: { width: { max: 65 } }
tensors:
  state: { shape: [size, width, heads, seqs] }
  x: { shape: [width, heads, tokens, seqs] }
  dt: { shape: [heads, tokens, seqs] }
  a: { shape: [1, heads] }
  b: { shape: [size, 1, tokens, seqs] }
  c: { shape: [size, 1, tokens, seqs] }
  ids: { shape: [seqs], type: i32 }
fill: [normal, exact]
steps:
  - first=SSM_SCAN(state,x,dt,a,b,c,ids,snapshots=3)
  - kept=VIEW(first,ne=[$size,$width,$heads,$seqs],strides=[$size,$(size*width),$(size*width*heads)],offset=$(width*heads*seqs*(tokens+back*size)))
  - again=SSM_SCAN(kept,x,dt,a,b,c,ids)
  - READ(first)
