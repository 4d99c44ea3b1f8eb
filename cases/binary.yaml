version: 1
op: [ADD, SUB, MUL, DIV]
# `b` is n0 x n1 x n2 x n3, and repeats r0, r1, r2 and r3 times.
dims: { n0: 32, n1: 5, n2: 3, n3: 2, r0: [1, 2], r1: [1, 2], r2: [1, 2], r3: [1, 2] }
tensors:
  a: { shape: [n0 * r0, n1 * r1, n2 * r2, n3 * r3], type: float }
  b: { shape: [n0, n1, n2, n3], type: [a, f32, f16] }
fill: [normal, exact, integers, large, outliers, extreme, negative, dominant]
cases:
  - name: tiny-values
    why: Sums and products reach the subnormal range of f16, or underflow.
    tensors: { a: { type: listed }, b: { type: listed } }
    fill: tiny
    zero_result: true

  - name: scalars-and-rows
    why: A scale or a bias has size 1 in most dims, and often a kernel of its own.
    dims: { n0: [1, 64], r0: [1, 64], n1: 1, r1: [1, 7], n2: [1, 3], r2: [1, 2], n3: 1 }
    tensors: { a: { type: [f32, f16] }, b: { type: [a, f32] } }

  - name: bias-of-a-model
    why: One row is added to, or scales, every token of a batch.
    dims: { n0: 4096, n1: 1, r1: [1, 33], n2: 1, n3: 1 }
    tensors: { b: { usage: weights }, dst: { layout: [contiguous, over a] } }

  - name: masks
    why: A mask of -inf is added to logits, and must stay -inf.
    op: ADD
    tensors: { a: { type: [f32, f16] }, b: { type: [a, f32], values: [-inf, -inf] } }

  - name: known-row-pitch
    why: SYCL addressed `a` with the strides of the result, which broke the sum over experts.
    dims: { n0: 8, n1: 4, n2: 1, n3: 1 }
    tensors: { a: { layout: pad(8) } }

  - name: known-permuted-b
    why: SYCL claimed a `b` whose elements are not adjacent, and then asserted.
    tensors: { b: { layout: [transposed, "order(1,2,0,3)"] } }

  - name: known-f16-planes
    why: A rewrite of SYCL's DIV lost precision on this shape.
    dims: { n0: 1, n1: 1, n2: 8, n3: 1 }
    tensors: { a: { type: f16 } }
