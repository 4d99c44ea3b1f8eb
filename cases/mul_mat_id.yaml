version: 1
op: MUL_MAT_ID
# Each token uses `used` of the experts, on one row of `b` or on one row each.
dims: { k: 64, m: 7, tokens: [3, 1, 9], used: 2, unused: 3 }
limits: { used: { max: 1025 }, unused: { max: 1025 } }
tensors:
  a: { shape: [k, m, used + unused], type: [float, q4_0, q8_0, q4_K, mxfp4] }
  b: { shape: [[k, used, tokens], [k, 1, tokens]] }
  ids: { shape: [used, tokens], type: i32 }
params: { prec: [default, f32] }
fill: [exact, normal, ternary, integers, large, tiny, outliers, extreme]
cases:
  - name: every-type-and-path
    why: Each type has a kernel for one token, one for a few, and one for many.
    dims: { k: 2 blocks, m: 17, tokens: [1, 4, 19] }
    tensors: { a: { type: [float, quantized], usage: weights }, ids: { layout: padded-rows } }
    fill: [exact, normal]

  - name: routing
    why: The ids are a view of a sort over all experts, and some experts get no token at all.
    dims: { "used, unused": [[1, 3], [2, 6], [4, 28], [6, 58], [8, 120], [8, 0]], tokens: [1, 5, 33, 129], k: 1 block, m: 5 }
    tensors: { a: { type: [f16, q4_0], usage: weights }, b: { shape: listed }, ids: { layout: "pad(8)" } }

  - name: tile-tails
    why: An expert's share of the tokens ends anywhere within a tile.
    dims: { k: 1..3 blocks, m: [31, 64, 65], tokens: [17, 64, 130], unused: 1 }
    tensors: { a: { usage: weights } }
    draw: 30

  - name: batches-of-every-type
    why: Each type's kernels have their own tile sizes, limits on tokens, and handling of a shared row.
    dims: { k: 1 block, "m, tokens": [[67, 35], [128, 64], [3, 517], [259, 1]], unused: 1 }
    tensors: { a: { type: [float, quantized], usage: weights }, b: { shape: [k, 1, tokens] } }

  - name: long-reductions
    why: Real row lengths split k between sub-groups.
    dims: { k: 2880, m: 3, tokens: [1, 9], unused: 1 }
    tensors: { a: { type: [float, quantized], usage: weights } }

  - name: repacked
    why: A backend may interleave the rows of each expert as it is uploaded.
    dims: { k: 2 blocks, m: 16, tokens: [1, 7] }
    tensors: { a: { type: [q4_0, q8_0, q2_K, q4_K, q5_K, q6_K, iq4_nl, mxfp4], usage: repacked }, b: { shape: listed } }

  - name: experts-of-models
    why: The experts of real models, at the batch sizes of decoding and of prompts.
    suite: full
    dims: { "k, m, used, unused": [[2048, 768, 8, 120], [2880, 2880, 4, 28]], tokens: [1, 8, 512] }
    tensors: { a: { type: [q4_0, q8_0, mxfp4], usage: weights }, b: { shape: listed } }
    fill: [exact, normal]
