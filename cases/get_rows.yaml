version: 1
op: GET_ROWS
dims: { n0: 32, rows: 7, picked: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, rows, n2, n3], type: [float, i32, q4_0, q8_0, q4_K] }
  ids: { shape: [picked, n2, n3], type: i32 }
fill: [normal, exact, extreme]
cases:
  - name: every-format
    why: Each format has a decoder of its own, which must not pass through f16.
    suite: quick
    dims: { n0: 2 blocks, n2: 1, n3: 1 }
    tensors: { a: { type: quantized, usage: weights } }

  - name: formats-in-batches
    why: Scales at the edges of their encoding, odd block counts, and strides counted in blocks.
    dims: { n0: [1 block, 3 blocks], n2: 2, n3: 2 }
    tensors: { a: { type: quantized, layout: [contiguous, padded-rows, swapped-1-2] } }
    fill: [normal, extreme]

  - name: views-of-indices
    why: The indices are a view of a sort, and each format's kernel reads them itself.
    dims: { n0: 1 block, n2: 2, n3: 2 }
    tensors: { a: { type: quantized }, ids: { layout: padded-rows } }

  - name: embeddings
    why: A token's index passes 16 bits.
    dims: { n0: 32, rows: 70001, picked: [1, 33], n2: 1, n3: 1 }
    tensors: { a: { type: [f16, q4_0], usage: weights } }

  - name: many-quantised-rows
    why: Quantised tables have a grid of their own, which the count of indices outgrows.
    dims: { n0: 32, picked: 65537, n2: 1, n3: 1 }
    tensors: { a: { type: q4_0 } }

  - name: wide-rows
    why: A row of many blocks is shared between groups.
    dims: { n0: 17 blocks, rows: 3, picked: 9, n2: 1, n3: 1 }
    tensors: { a: { type: [float, i32, quantized], usage: weights } }

  - name: known-scale-edges
    why: SYCL decoded NVFP4's unsigned scales as signed, which shows at the top exponent.
    dims: { n0: 256, n2: 1, n3: 1 }
    tensors: { a: { type: nvfp4 } }
    fill: extreme

  - name: known-through-f16
    why: In an f16 build, SYCL passed K-quants through f16 on their way to f32.
    dims: { n0: 256, n2: 1, n3: 1 }
    tensors: { a: { type: [q2_K, q4_K, q5_K] } }

  - name: embeddings-of-a-model
    why: A real table, whose byte offsets need nearly 32 bits.
    suite: full
    dims: { n0: 4096, rows: 151936, picked: [1, 512], n2: 1, n3: 1 }
    tensors: { a: { type: [f32, f16, q4_0, q4_K, q6_K], usage: weights } }
