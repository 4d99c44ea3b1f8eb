version: 1
op: MUL_MAT
# `a` has b2 x b3 planes, each of which serves r2 x r3 planes of `b`.
dims: { k: 64, m: 7, n: [2, 1, 9], b2: 3, b3: 2, r2: [1, 2], r3: [1, 2] }
tensors:
  a: { shape: [k, m, b2, b3], type: [float, quantized] }
  b: { shape: [k, n, b2 * r2, b3 * r3], type: [f32, f16] }
params: { prec: [default, f32] }
fill: [exact, normal, ternary, integers, large, tiny, outliers, extreme]
cases:
  - name: every-type-and-path
    why: Each type has a kernel for one column, often one for a few, and one for many.
    suite: quick
    dims: { k: 2 blocks, m: 17, n: [1, 9], b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }

  - name: column-counts
    why: Kernels are specialised for each small number of columns.
    dims: { k: 1 block, m: 5, n: [2..8, 16, 17, 33], b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }

  - name: matvec-tails
    why: A partial last group of rows, or of blocks, is dropped or overrun.
    dims: { k: [1..5 blocks, 7 blocks, 9 blocks], m: [1, 15, 33], n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    fill: [exact, integers]

  - name: every-column-of-the-weights
    why: Sparse activations use each k only over several passes; the weight stays as it is.
    dims: { k: 17 blocks, m: 3, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    passes: 8

  - name: fills-in-tiles
    why: The tiled path decodes and accumulates in its own way.
    dims: { k: 1 block, m: 33, n: 12, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    fill: listed

  - name: tile-tails
    why: All three edges of a tile are ragged at once.
    dims: { k: [1..3 blocks, 33, 100], m: [31, 32, 63..65, 127, 129], n: [15..17, 31..33, 65], b2: 1, b3: 1 }
    tensors: { a: { usage: weights } }
    draw: 90

  - name: strides-in-tiles
    why: The tiled path converts or packs its operands first, and may ignore a stride there.
    dims: { k: 1 block, m: 5, n: 9, b2: 2, b3: [1, 2] }
    each_tensor: { layout: [realistic, padded-rows, transposed, offset-one] }
    tensors: { a: { type: [f32, f16, bf16, q4_0, q8_0] } }

  - name: strides-of-every-type
    why: Each type's kernels for one column, a few and many find their rows and planes in their own way.
    dims: { k: 1 block, m: 3, n: [1, 4, 35], b2: 2, b3: 1 }
    each_tensor: { layout: [padded-rows, swapped-1-2] }
    tensors: { a: { type: listed } }

  - name: batches-of-every-type
    why: The same for broadcasts, with the batch in either dim.
    dims: { k: 1 block, m: 3, n: [1, 9], "b2, b3, r2, r3": [[1, 2, 1, 1], [1, 1, 3, 1], [2, 1, 2, 2], [1, 2, 2, 2]] }
    tensors: { a: { type: listed } }

  - name: tiles-of-every-type
    why: Each type has its own tile sizes, a kernel for whole tiles, ragged corners, and limits on rows and columns.
    dims: { k: 1 block, "m, n": [[67, 70], [131, 33], [128, 64], [3, 517], [1029, 1]], b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }

  - name: races-in-tiles
    why: Each type's tiled kernel reloads local memory for each block, between barriers of its own.
    dims: { k: 2 blocks, m: 33, n: 17, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    repeats: 8

  - name: prompts
    why: With all three dims large, k is split between groups, or a library takes over.
    dims: { k: 1280, "m, n": [[260, 130], [256, 128], [1024, 1], [1027, 4]], b2: 1, b3: 1 }
    tensors: { a: { type: [float, q4_0, q8_0, q4_K, q6_K], usage: weights } }

  - name: fills-in-matvecs
    why: The kernel for one column decodes and accumulates in its own way.
    dims: { k: 2 blocks, m: 17, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    params: { prec: listed }
    fill: [ternary, large, outliers, extreme]

  - name: range-of-bf16
    why: Weights far outside the range of f16 must not pass through it.
    dims: { k: 32, m: 17, n: [1, 4, 35], b2: 1, b3: 1 }
    tensors: { a: { type: bf16, values: [[1e-7, 2e-7], [1e5, 2e5]] }, b: { values: [[1, 2]] } }
    params: { prec: f32 }

  - name: attention-heads
    why: K and V are views of a cache, shared by a group of heads, and Q is permuted.
    dims: { "k, m": [[64, 33], [33, 64]], n: [1, 5], b2: 2, b3: 1, r2: [1, 4] }
    tensors:
      a: { type: [f16, f32, q8_0], layout: [swapped-1-2, padded-planes, padded-rows-aligned] }
      b: { layout: [contiguous, swapped-1-2] }

  - name: attention-over-a-cache
    why: The same with a real head and a long cache, which is the rows of K and the length of V's.
    dims: { "k, m": [[128, 512], [512, 128]], n: [1, 35], b2: 2, b3: 1, r2: [1, 4] }
    tensors: { a: { type: f16, layout: [swapped-1-2, padded-rows-aligned] }, b: { layout: swapped-1-2 } }

  - name: other-activations
    why: Activations may arrive in the weights' own type, or already quantised.
    dims: { k: 2 blocks, m: 17, n: [1, 9], b2: [1, 2], b3: 1 }
    tensors: { a: { type: [bf16, q4_0, q8_0, iq4_nl] }, b: { type: [a, q8_0] } }
    fill: [exact, normal]

  - name: bf16-activations
    why: They are widened on the way in, by a routine with strides and tails of its own.
    dims: { k: [33, 1027], m: 17, n: [1, 9], b2: 2, b3: 1, r2: 2 }
    tensors: { a: { type: [f32, bf16] }, b: { type: bf16, layout: [contiguous, padded-rows] } }

  - name: activations-of-zero
    why: The quantiser of the activations divides by each block's maximum.
    dims: { k: 1 block, m: 17, n: [1, 9], b2: 1, b3: 1 }
    tensors: { a: { type: [q4_0, q4_1, q4_K] }, b: { values: [0, 0] } }
    zero_result: true

  - name: repacked
    why: A backend may interleave the rows of a weight as it is uploaded.
    dims: { k: 2 blocks, m: [8, 24], n: [1, 4, 7], b2: 1, b3: 1 }
    tensors:
      a: { type: [q4_0, q8_0, q2_K, q4_K, q5_K, q6_K, iq4_nl, mxfp4], usage: repacked }
    fill: [exact, normal]

  - name: long-reductions
    why: Real row lengths split k between groups, and overflow an f16 accumulator.
    dims: { k: [4096, 14336], m: 4, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    fill: [exact, normal]

  - name: long-reductions-in-batches
    why: The same for each type's kernels for a few columns and for many.
    dims: { k: 4352, m: 5, n: [3, 17], b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }

  - name: long-reductions-in-tiles
    why: The same for the tiled path, with and without an f32 accumulator.
    dims: { k: 4096, m: 9, n: 9, b2: 1, b3: 1 }
    tensors: { a: { type: [f32, f16, q4_0, q4_K], usage: weights } }
    params: { prec: listed }
    fill: [exact, large]

  - name: known-partial-row-group
    why: SYCL's reordered mat-vec aborted, or let one more row through, on a partial last group.
    dims: { k: 256, m: [17, 1010], n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: [q4_0, q8_0, q2_K, q3_K, q4_K, q5_K, q6_K], usage: weights } }

  - name: known-misaligned-rows
    why: OpenCL's four-wide loads from rows of odd length gave junk on Intel GPUs.
    dims: { k: 129, m: 16, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: f16 } }

  - name: known-view-of-activations
    why: SYCL dropped the strides of `b` with f16 weights.
    dims: { k: 128, m: 33, n: 1, b2: 2, b3: 1, r2: 4 }
    tensors: { a: { type: f16 }, b: { layout: [padded-rows-aligned, padded-planes] } }

  - name: known-narrow-sub-groups
    why: Vulkan's small quantised tiles needed 32 lanes, which some devices do not have.
    dims: { k: 256, m: 16, n: 16, b2: 1, b3: 1 }
    tensors: { a: { type: [q4_0, q8_0, q4_K] } }

  - name: known-new-formats
    why: SYCL claimed types that it could not dispatch, and misjudged IQ4_NL's values per thread.
    dims: { k: 256, m: 16, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: [q1_0, tq1_0, iq4_nl] } }

  - name: known-read-past-the-end
    why: Vulkan's integer product read past its input at this size.
    dims: { k: 576, m: 576, n: 512, b2: 1, b3: 1 }
    tensors: { a: { type: q4_0 } }

  - name: layers-of-models
    why: The weights of real models, at the batch sizes of decoding and of prompts.
    suite: full
    dims:
      k, m: [[2880, 2880], [4096, 1024], [4096, 4096], [4096, 14336], [14336, 4096], [2048, 120818]]
      n: [1, 4, 8, 64, 512]
      b2: 1
      b3: 1
    tensors: { a: { type: [f16, q4_0, q8_0, q4_K, q6_K, mxfp4], usage: weights } }
    fill: [exact, normal]
