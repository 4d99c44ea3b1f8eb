version: 1
op: [ARGSORT, TOP_K]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
limits: { n0: { min: 2 } }
tensors:
  a: { shape: [n0, n1, n2, n3] }
fill: [normal, exact, ties, negative, dominant, extreme, tiny]
for_op:
  ARGSORT: { params: { order: [asc, desc] } }
  TOP_K: { params: { k: ["min(n0, 4)", 1, (n0 + 1) / 2, n0] } }
cases:
  - name: one-column
    why: A row of one value needs no sorting, but its index must be written.
    dims: { n0: 1 }
    zero_result: true

  - name: experts-and-vocabularies
    why: Routing sorts short rows of many tokens, and sampling one very long row.
    dims: { "n0, n1": [[8, 33], [60, 33], [128, 33], [256, 33], [384, 5], [32000, 1]], n2: 1, n3: 1 }
    fill: [exact, ties]
    vary: 1

  - name: large-vocabulary
    why: Most of the best tokens have an index past 16 bits.
    dims: { n0: 151936, n1: 1, n2: 1, n3: 1 }

  - name: sampling
    why: The algorithm is chosen by both the length of the row and k.
    op: TOP_K
    dims: { n0: [1027, 8193], n1: [1, 9], n2: 1, n3: 1 }
    params: { k: [16, 40, 100, 257, 1024] }

  - name: long-rows-in-batches
    why: Rows that outgrow one group are sorted as segments, or merged in passes.
    op: ARGSORT
    dims: { n0: [2048, 4099], n1: 9, n2: 1, n3: 1 }
    params: { order: listed }

  - name: known-last-segment
    why: CUDA never wrote the last segment's offset when the rows filled their blocks exactly.
    op: ARGSORT
    dims: { n0: 1025, n1: 256, n2: 1, n3: 1 }
