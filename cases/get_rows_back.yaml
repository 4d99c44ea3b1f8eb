version: 1
op: GET_ROWS_BACK
dims: { n0: 32, rows: 5, picked: 7 }
tensors:
  grad: { shape: [n0, picked], type: [f32, f16] }
  ids: { shape: [picked], type: i32 }
  dst: { shape: [n0, rows] }
fill: [exact, normal, outliers]
cases:
  - name: known-tall-table
    why: CUDA used the table's rows as an axis of the grid, which ends at 65535.
    dims: { n0: 1, rows: 70000, picked: 4 }
