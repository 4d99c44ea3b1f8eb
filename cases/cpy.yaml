version: 1
op: CPY
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [float, i32, q4_0, q8_0] }
  dst:
    shape: [[n0, n1, n2, n3], [n0 * n1, n2 * n3], [n0, n2, n3, n1]]
    type: [a, float, i32, q4_0, q8_0]
fill: [normal, exact, ties, large, outliers, extreme]
cases:
  - name: decode
    why: Each format has a decoder of its own, with scales at the edges of their encoding.
    dims: { n0: [1 block, 3 blocks], n2: 1, n3: 1 }
    tensors: { a: { type: quantized }, dst: { type: [f32, f16, a] } }
    fill: [normal, extreme]

  - name: decode-once
    why: Decoding is a path of its own, which the smallest suite should reach too.
    suite: quick
    tensors: { a: { type: q8_0 }, dst: { type: f32 } }

  - name: encode
    why: A cache is quantised on the device, into a view.
    dims: { n0: [1 block, 3 blocks], n2: 2, n3: 1 }
    tensors:
      a: { layout: [contiguous, swapped-1-2] }
      dst: { type: [q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl], layout: [contiguous, padded-planes] }
    fill: [normal, exact, outliers, tiny, negative]

  - name: formats-in-batches
    why: Each format's kernel counts its strides in blocks, on either side.
    dims: { n0: 2 blocks, n1: 3, n2: 2, n3: 2 }
    tensors:
      a: { type: quantized, layout: [swapped-1-2, padded-rows] }
      dst: { type: [f32, a], layout: [contiguous, swapped-2-3] }

  - name: encode-other-formats
    why: Some backends can quantise to the formats of weights too.
    dims: { n0: 2 blocks, n1: 3, n2: 2, n3: 2 }
    tensors:
      a: { type: float, layout: [contiguous, swapped-1-2] }
      dst: { type: [q4_1, q5_0, q5_1, iq4_nl, q1_0, q2_0, mxfp4, nvfp4, q2_K, q3_K, q4_K, q5_K, q6_K, tq1_0, tq2_0, iq4_xs] }

  - name: conversions
    why: Each pair of plain types rounds to nearest even, and keeps infinities and subnormals.
    dims: { n0: [32, 67] }
    tensors: { a: { type: [float, i32], layout: [contiguous, swapped-1-2] }, dst: { type: [float, i32] } }
    fill: [ties, extreme]

  - name: every-16-bit-value
    why: A conversion that is written by hand is wrong for a few codes.
    dims: { n0: 2^16, n1: 1, n2: 1, n3: 1 }
    tensors: { a: { type: float }, dst: { type: float } }
    fill: extreme

  - name: blocks-of-zeros
    why: A quantiser divides by the block's maximum.
    tensors: { a: { values: [0, 0] }, dst: { type: [q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] } }
    zero_result: true

  - name: subnormal-halves
    why: Small values lose bits in f16, and must be rounded rather than flushed.
    tensors: { a: { type: float }, dst: { type: float } }
    fill: tiny

  - name: integers
    why: Integers lose their low bits if they pass through a float.
    tensors: { a: { type: integer, layout: [contiguous, transposed, padded-rows] } }

  - name: both-sides-strided
    why: The two sides have their own strides and their own shapes.
    tensors:
      a: { layout: [swapped-1-2, transposed, padded-rows] }
      dst: { shape: listed, type: [f32, f16], layout: [swapped-1-2, transposed, padded-planes] }

  - name: transposed-tiles
    why: A transpose goes through tiles in local memory, which both edges leave ragged.
    dims: { n0: [15, 32, 70], n1: [17, 64, 65], n2: [1, 3], n3: 1 }
    tensors: { a: { type: float, layout: transposed }, dst: { type: [a, f16] } }
