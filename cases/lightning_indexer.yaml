version: 1
op: LIGHTNING_INDEXER
dims: { kv: 9, tokens: 3, heads: 4, streams: [1, 2], channels: 128 }
fixed: [channels]
limits: { tokens: { max: 513 }, heads: { max: 257 }, streams: { max: 257 } }
tensors:
  q: { shape: [channels, heads, tokens, streams] }
  k: { shape: [channels, 1, kv, streams], type: [f16, f32, bf16, q8_0, q4_0] }
  weights: { shape: [heads, tokens, 1, streams] }
  mask: { shape: [[kv, tokens, 1, streams], [kv, tokens]], type: f16 }
fill: [exact, normal, ternary, outliers]
cases:
  - name: heads-of-models
    why: GPU kernels are written for 32 and 64 heads, and for each type of the cache.
    dims: { heads: [32, 64], kv: [65, 256], streams: 2 }
    tensors: { k: { type: [float, q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] } }
