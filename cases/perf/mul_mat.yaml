version: 1
op: MUL_MAT
cases:
  - name: small-model
    why: The feed-forward weights of a model of half a billion parameters, on one token.
    suite: quick
    dims: { k: 896, m: 4864, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: [f16, q8_0, q4_0], usage: weights } }
    fill: normal

  - name: small-batch
    why: A key projection of that model, on a few dozen tokens.
    suite: quick
    dims: { k: 896, m: 128, n: 32, b2: 1, b3: 1 }
    tensors: { a: { type: [f16, q4_0], usage: weights } }
    fill: normal

  - name: decode
    why: The feed-forward weights of an 8B model, which decoding reads once for each token.
    dims: { k: 14336, m: 4096, n: 1, b2: 1, b3: 1 }
    tensors: { a: { type: [f16, q8_0, q4_0, q4_K, q5_K, q6_K, iq4_xs, mxfp4], usage: weights } }
    fill: normal

  - name: draft
    why: A few tokens at once take other kernels than one does.
    dims: { k: 4096, m: 4096, n: 4, b2: 1, b3: 1 }
    tensors: { a: { type: [f16, q4_0, q4_K], usage: weights } }
    fill: normal

  - name: prompt
    why: A key projection on llama.cpp's default micro-batch.
    dims: { k: 4096, m: 1024, n: 512, b2: 1, b3: 1 }
    tensors: { a: { type: [f16, q4_0, q4_K], usage: weights } }
    fill: normal

  - name: every-type
    why: The feed-forward weights in every type, from one token to a micro-batch.
    suite: full
    dims: { k: 14336, m: 4096, n: [1, 8, 512], b2: 1, b3: 1 }
    tensors: { a: { type: listed, usage: weights } }
    fill: normal
