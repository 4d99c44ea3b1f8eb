version: 1
op: SOFT_MAX
# The mask has `spare` more rows than `a`, and its planes repeat r2 and r3 times.
dims: { n0: 32, rows: 5, heads: 3, seqs: 2, r2: [1, 2], r3: [1, 2], spare: [0, 3] }
fixed: [spare]
limits: { n0: { min: 2 } }
tensors:
  a: { shape: [n0, rows, heads * r2, seqs * r3] }
  mask: { shape: [n0, rows + spare, heads, seqs], type: [f32, f16], present: [true, false] }
  sinks: { shape: [heads * r2], present: [false, true], values: [-3, 5] }
params: { scale: [1, 0.125], max_bias: [0, 8] }
fill: [normal, exact, ternary, integers, tiny, outliers, extreme, dominant, ties]
cases:
  - name: far-from-zero
    why: Without the row's maximum, exp overflows or underflows; a maximum that starts at 0 is wrong.
    dims: { n0: [7, 32, 259, 1027, 4100], rows: 2, seqs: 1 }
    tensors: { mask: { present: listed } }
    fill: [large, negative]

  - name: overwhelming-sink
    why: The maximum has to include the sink, which may then take all the weight.
    tensors: { sinks: { present: true, values: [90, 200] } }
    dims: { n0: [32, 1027] }
    zero_result: true

  - name: dominant-lane
    why: The maximum lies in each sub-group in turn, so far above the rest that exp overflows.
    dims: { n0: [32, 128, 512, 1024, 2048, 4099], rows: 48, heads: 1, seqs: 1 }
    tensors: { mask: { present: false } }
    fill: [dominant, negative]

  - name: specialised-widths
    why: Backends have a kernel for each power of two, with and without a mask.
    dims: { n0: [32, 64, 128, 256, 512, 1024, 2048, 4096], rows: 3, heads: 2, seqs: 1 }
    tensors: { mask: { type: listed, present: listed }, sinks: { present: listed } }
    fill: [exact, normal]

  - name: alibi-slopes
    why: Heads past the last power of two take their slopes from another series.
    dims: { heads: 1, r2: [1..9, 12, 32, 40], seqs: [1, 2] }
    params: { max_bias: 8, scale: 0.125 }

  - name: attention-scores
    why: Long rows of many tokens and heads share one mask.
    dims: { n0: [768, 2051], rows: 17, heads: 1, r2: 12, seqs: 1 }
    tensors: { mask: { type: listed } }
    params: { max_bias: listed, scale: 0.125 }

  - name: one-column
    why: A row of one logit gives 1, or shares it with the sink.
    dims: { n0: 1 }
    tensors: { sinks: { present: listed } }

  - name: known-group-of-1024
    why: SYCL assumed 1024 threads and 16 sub-groups, and reset its scratch with no barrier.
    dims: { n0: 1024, rows: 16, heads: 1, seqs: 1 }
    tensors: { mask: { present: listed } }
    fill: [normal, dominant]
    repeats: 3
