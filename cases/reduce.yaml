version: 1
op: [SUM, SUM_ROWS, MEAN, CUMSUM]
dims: { n0: 32, n1: 5, n2: 3, n3: 2 }
tensors:
  a: { shape: [n0, n1, n2, n3], type: [f32, f16] }
# Exact sums show one lost term, however long the row.
fill: [exact, normal, integers, large, tiny, outliers, extreme, negative, dominant]
