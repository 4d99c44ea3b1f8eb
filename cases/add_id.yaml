version: 1
op: ADD_ID
dims: { n0: 32, used: 3, tokens: 5, experts: 8 }
tensors:
  a: { shape: [n0, used, tokens] }
  b: { shape: [n0, experts] }
  ids: { shape: [used, tokens], type: i32 }
