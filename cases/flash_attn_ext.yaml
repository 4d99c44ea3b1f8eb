version: 1
op: FLASH_ATTN_EXT
# Each of the `kv_heads` serves `group` heads. Backends support few head sizes, so the kinds leave
# those alone and treat the cache's length as the row length.
dims: { kv: 24, tokens: [2, 1, 9], kv_heads: 2, group: [1, 2], seqs: [1, 2], dk: 64, dv: dk }
fixed: [dk, dv]
limits: { tokens: { max: 1025 }, kv_heads: { max: 257 }, group: { max: 257 }, seqs: { max: 257 } }
tensors:
  q: { shape: [dk, tokens, kv_heads * group, seqs] }
  k: { shape: [dk, kv, kv_heads, seqs], type: [f16, f32, bf16, q8_0, q4_0] }
  v: { shape: [dv, kv, kv_heads, seqs], type: k }
  mask: { shape: [[kv, tokens, 1, seqs], [kv, tokens], [kv, tokens + 3, kv_heads * group, seqs]], type: f16, present: [true, false] }
  sinks: { shape: [kv_heads * group], present: [false, true] }
params: { scale: [0.125, 0.1], max_bias: [0, 8], logit_softcap: [0, 3], prec: [f32, default] }
fill: [normal, exact, ternary, large, tiny, outliers, dominant]
cases:
  - name: negative-logits
    why: A running maximum that starts at 0 loses every term.
    dims: { kv: [7, 24, 259, 1027], tokens: listed }
    tensors: { k: { type: listed }, mask: { present: listed } }
    fill: negative

  - name: overwhelming-sink
    why: The maximum has to include the sink, which then takes all the weight.
    dims: { kv: [24, 259], tokens: listed }
    tensors: { sinks: { present: true } }
    fill: negative
    zero_result: true

  - name: head-sizes
    why: Each head size has kernels of its own, for one query and for many.
    dims:
      dk, dv: &heads [[40, 40], [64, 64], [72, 72], [80, 80], [96, 96], [112, 112], [128, 128], [192, 128], [256, 256], [512, 512], [576, 512]]
      kv: [67, 256]
      tokens: [1, 5]
      kv_heads: 1
      group: 2
    fill: [exact, normal]

  - name: logits-of-each-head-size
    why: A lost channel of Q or K shows only if few positions share the weight, and none is masked.
    dims: { "dk, dv": *heads, kv: [5, 256], tokens: [1, 5], kv_heads: 1, group: 4 }
    tensors: { mask: { present: false } }
    fill: [ternary, dominant]

  - name: cache-types
    why: Each pair of types for K and V is another kernel, which needs a cache padded to 256.
    dims: { dk: 128, kv: 256, tokens: [1, 3], kv_heads: 1 }
    tensors:
      k: { type: &cached [f16, bf16, q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] }
      v: { type: *cached }
    fill: exact

  - name: head-sizes-in-prompts
    why: The tiled kernel of each head size has ragged edges, and barriers, of its own.
    dims: { "dk, dv": *heads, kv: 131, tokens: 19, kv_heads: 1 }
    repeats: 16

  - name: options-of-each-head-size
    why: Soft caps, sinks, slopes and quantised caches are compiled in for some head sizes only.
    dims: { dk: [64, 96, 128, 256], kv: 256, tokens: [1, 3], kv_heads: 1, group: 2 }
    tensors: { k: { type: [f16, q8_0, q4_0] }, sinks: { present: true } }
    params: { logit_softcap: 3, max_bias: 8 }

  - name: other-cache-types
    why: The rarer types have tiled kernels too, and share heads and sequences in the same ways.
    dims: { dk: 128, kv: 512, tokens: [1, 9], kv_heads: 1, group: 4, seqs: 2 }
    tensors: { k: { type: [q4_1, q5_0, q5_1, iq4_nl, q1_0, q2_0] }, sinks: { present: true } }
    fill: exact

  - name: latent-heads
    why: Heads of 320 and more are shared by large groups, in kernels with smaller tiles.
    dims: { "dk, dv": [[320, 256], [512, 512], [576, 512]], kv: 512, tokens: [1, 3], kv_heads: 1, group: 16 }
    tensors: { k: { layout: swapped-1-2 }, sinks: { present: listed } }
    fill: exact

  - name: group-sizes
    why: The heads of a group are packed into one tile, by the largest power of two that divides it.
    dims: { dk: 128, kv: 256, tokens: [1, 2], kv_heads: 2, group: [2, 3, 5, 7, 12, 16] }

  - name: cache-views-in-prompts
    why: For many queries the cache is first converted to f16, by another kernel for each type.
    dims: { kv: 256, tokens: 33, group: 1 }
    tensors: { k: { type: [f16, bf16, q4_0, q5_1, q8_0], layout: [swapped-1-2, padded-planes] }, v: { layout: [swapped-1-2, padded-rows] } }
    fill: exact

  - name: as-models-run-it
    why: Q is permuted, K and V are views of a padded cache, and a group of heads shares them.
    dims: { dk: [64, 128], kv: [256, 512], tokens: [1, 3, 17], group: [1, 4, 6, 8], seqs: [1, 2] }
    tensors:
      q: { layout: [swapped-1-2, contiguous] }
      k: { type: [f16, q8_0], layout: &cache [swapped-1-2, "order(0,2,1,3):pad(0,256)", "pad(0,256)"] }
      v: { layout: *cache }
      sinks: { present: listed }
    params: { max_bias: listed, logit_softcap: listed, scale: listed }
    fill: [normal, exact, ternary, dominant]
    draw: 48
    vary: none

  - name: prompts
    why: Whole tiles of queries, in groups, take the main kernel; a long cache is split for them too.
    dims: { "dk, kv, tokens, group": [[128, 256, 64, 4], [64, 512, 128, 1], [64, 2048, 16, 2]], kv_heads: 1 }
    tensors: { k: { type: [f16, q8_0] } }
    fill: exact

  - name: vision-encoders
    why: Every patch sees every other, with no mask, and heads of odd sizes.
    dims: { dk: [64, 72, 80], kv: 81, tokens: kv, kv_heads: 2 }
    tensors: { mask: { present: false } }
    fill: [exact, dominant]

  - name: ragged-tiles
    why: Neither the queries nor the cache fill their last tile.
    dims: { kv: [33, 113, 257], tokens: [7, 35, 75], kv_heads: 1, group: [1, 3] }
    fill: [exact, ternary]

  - name: alibi-slopes
    why: Heads past the last power of two take their slopes from another series.
    dims: { kv: 32, tokens: 1, kv_heads: 1, group: [1..9, 12, 20] }
    params: { max_bias: 8 }

  - name: long-contexts
    why: A long cache is split between groups, whose partial results are merged by their maxima.
    dims: { dk: [64, 128], kv: [1024, 8192], tokens: 1, kv_heads: 1, group: 4 }
    tensors: { k: { type: [f16, q8_0] }, sinks: { present: listed } }
    fill: [exact, dominant]

  - name: ragged-long-contexts
    why: The last split of a long cache is short. Some rows of the mask show little else.
    dims: { kv: [2051, 4099, 16411], tokens: 3, kv_heads: 1, group: 4 }
    tensors: { mask: { shape: [kv, tokens, group] } }
    fill: exact

  - name: sparse-masks
    why: With few finite entries in a mask row, a kernel may gather just those positions.
    dims: { dk: [64, 128], kv: 512, tokens: [1, 5], kv_heads: 1, group: 4 }
    params: { n_kv_max: [1, 32, 100] }

  - name: known-hidden-rows
    why: Vulkan divided by zero for a query whose mask, or one split of it, hid everything.
    dims: { kv: 512, tokens: 33, kv_heads: 1 }
    fill: [exact, normal]

  - name: known-half-accumulator
    why: With flat attention on large values of one sign, CUDA's f16 sum passed 65504.
    dims: { kv: 1024, tokens: [1, 8], kv_heads: 1 }
    tensors: { mask: { present: listed } }
    fill: large

  - name: known-permuted-quantised-cache
    why: SYCL gave unrelated results for a permuted q8_0 cache with many queries.
    dims: { dk: 256, kv: 1024, tokens: [1, 64], kv_heads: 2, group: 16 }
    tensors: { k: { type: q8_0, layout: swapped-1-2 }, v: { layout: swapped-1-2 } }
    suite: full

  - name: known-group-of-head-512
    why: SYCL's kernel for few queries outgrew local memory at this head size.
    dims: { dk: 512, kv: 256, tokens: [1, 2], kv_heads: 1 }

  - name: known-reloaded-tile
    why: OpenCL's fast threads reloaded a tile of K and V while slow ones still read it.
    dims: { kv: 160, tokens: 37, kv_heads: 1 }
    repeats: 3

  - name: contexts-of-models
    why: Contexts of 32768 and more are split in ways that short ones never are.
    suite: full
    dims: { dk: 128, kv: [32768, 131072], tokens: [1, 32], kv_heads: 2, group: 4 }
    tensors: { k: { type: [f16, q8_0], layout: swapped-1-2 }, v: { layout: swapped-1-2 } }
    fill: [exact, normal, dominant]

  - name: known-dead-stack-frame
    why: SYCL's oneDNN path read its scale from a dead stack frame, with a long cache in a graph.
    suite: full
    dims: { dk: 128, kv: 26624, tokens: 32, kv_heads: 1, group: 4 }
    steps: ["s=SCALE(q,scale=0.5)", "a=FLASH_ATTN_EXT(s,k,v,mask,scale=0.125)", "y=SCALE(a,scale=2)"]
