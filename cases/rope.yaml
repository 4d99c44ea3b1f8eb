version: 1
op: [ROPE, ROPE_BACK]
dims: { d: 32, heads: 3, tokens: 5, seqs: 2, rotated: [d, "max(d / 4 * 2, 2)"] }
limits: { d: { step: 2 } }
tensors:
  a: { shape: [d, heads, tokens, seqs], type: [f32, f16] }
  pos: { shape: [tokens], type: i32 }
  factors: { shape: [d / 2], present: [false, true] }
params:
  n_dims: rotated
  mode: [normal, neox]
  n_ctx_orig: 4096
  freq_base: [10000, 1000000]
  freq_scale: [1, 0.25]
  attn_factor: [1, 1.4245]
fill: [normal, exact, large, tiny, outliers, extreme]
variants:
  multi:
    tensors: { pos: { shape: [4 * tokens] } }
    params:
      mode: [mrope, imrope]
      sections:
        - [(rotated + 6) / 8, rotated / 6, rotated / 5, 0]
        - [(rotated + 6) / 8, rotated / 16, rotated / 8, rotated / 8]
  vision:
    dims: { rotated: (d + 2) / 4 * 2 }
    tensors:
      a: { shape: [2 * rotated, heads, tokens, seqs] }
      pos: { shape: [4 * tokens] }
      factors: { shape: [rotated] }
    params: { mode: vision, sections: [rotated / 2, rotated / 2, 0, 0] }
cases:
  - name: yarn
    why: The ramp between scaled and unscaled angles depends on five parameters at once.
    variants: any
    dims: { d: [64, 128], seqs: 1 }
    params: { ext_factor: [1, 0.7465], freq_scale: 0.25, beta_fast: [32, 16], beta_slow: [1, 2] }
    vary: 2

  - name: yarn-in-batches
    why: The ramp is the same in a view, in a partly rotated head, and for many heads and tokens.
    variants: [base, multi]
    dims: { d: 128, rotated: [128, 32], heads: 12, tokens: 35, seqs: 1 }
    tensors: { a: { type: listed, layout: padded-rows-aligned }, factors: { present: true } }
    params: { ext_factor: 1, freq_scale: 0.25 }

  - name: heads-of-models
    why: Real heads, whole or partly rotated, at positions past 65535 too.
    dims:
      d, rotated: [[64, 64], [80, 20], [80, 32], [96, 96], [128, 128], [192, 64], [256, 64]]
      heads: 8
      tokens: [1, 7]
      seqs: 1
    params: { mode: listed }
    fill: [normal, large]
    vary: 1

  - name: prompts
    why: A whole batch of tokens is a large grid, on which a kernel may take several rows at once.
    dims: { d: 128, heads: 2, tokens: 512, seqs: 1 }
    params: { mode: listed }

  - name: rotated-window
    why: Channels before and after the rotated ones are copied.
    variants: [base, multi]
    dims: { d: 64, rotated: 16 }
    params: { n_offs: [2, 16, 48], mode: listed }
    tensors: { a: { layout: [contiguous, padded-rows] }, dst: { layout: [contiguous, over a] } }

  - name: known-unrotated-rest
    why: SYCL and CUDA copied the unrotated rest of each row as if the source were packed.
    dims: { d: 128, rotated: 64 }
    params: { mode: listed }
    tensors: { a: { type: listed, layout: [padded-rows-aligned, swapped-1-2] } }
