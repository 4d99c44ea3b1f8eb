version: 1
op: SET_ROWS
# `written` rows of the table change and `kept` do not. The indices repeat r2 and r3 times.
dims: { n0: 32, written: 5, kept: 2, n2: 3, n3: 2, r2: [1, 2], r3: [1, 2] }
fixed: [dst]
tensors:
  a: { shape: [n0, written + kept, n2 * r2, n3 * r3], type: [f16, f32, bf16, q8_0, q4_0] }
  b: { shape: [n0, written, n2 * r2, n3 * r3], type: [f32, f16] }
  ids: { shape: [written, n2, n3], type: [i64, i32] }
fill: [normal, exact, ties, large, tiny, outliers, extreme]
cases:
  - name: cache-formats
    why: Each type of KV cache has a quantiser of its own.
    dims: { n0: [1 block, 3 blocks], kept: [0, 4], n2: 2, n3: 1 }
    tensors: { a: { type: [float, q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] }, ids: { type: listed } }
    fill: [normal, outliers, negative]

  - name: cache-formats-in-batches
    why: Each quantiser's kernel has its own handling of views, shared indices and many rows.
    dims: { n0: 1 block, "written, n2, n3, r2, r3": [[3, 2, 2, 2, 3], [259, 1, 1, 1, 1]] }
    tensors: { a: { type: [q4_1, q5_0, q5_1, iq4_nl] }, b: { layout: [contiguous, padded-planes] }, ids: { layout: [contiguous, padded-rows] } }

  - name: other-formats
    why: Some backends can quantise to the formats of weights too.
    dims: { n0: 2 blocks, n2: 2, n3: 1 }
    tensors: { a: { type: [q1_0, q2_0, mxfp4, nvfp4, q2_K, q3_K, q4_K, q5_K, q6_K, tq1_0, tq2_0, iq4_xs] }, ids: { type: listed } }

  - name: prompts
    why: A batch of tokens goes into a cache whose rows hold all heads.
    dims: { n0: 1024, written: 33, kept: 7, n2: 1, n3: 1 }
    tensors: { a: { type: [float, q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] } }

  - name: transposed-cache
    why: Without flash attention, V is stored one element to a row.
    dims: { n0: 1, written: [128, 1027], kept: 4000, n2: 1, n3: 1 }
    tensors: { a: { type: [f16, f32] }, ids: { type: listed } }
