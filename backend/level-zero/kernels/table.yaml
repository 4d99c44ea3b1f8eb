# The supports-op table of the bundled kernels. docs/kernels.md describes the format.
version: 1
entries:
  # ---- Matrix products

  - op: MUL_MAT
    module: mul_mat.spv
    kernel: mul_mat_vec
    types: &product { src0: [float, quantized], src1: float, dst: f32 }
    require: src1.ne1 <= 3
    constants: src0.type
    args: src0.view, src1.view, dst.view
    group_size: 64
    group_count: ceil(dst.ne0 / 16), dst.ne1, dst.ne2 * dst.ne3

  - op: MUL_MAT
    module: mul_mat.spv
    kernel: mul_mat_tiled
    types: *product
    constants: src0.type
    args: src0.view, src1.view, dst.view
    group_size: 64
    group_count: ceil(dst.ne0 / 64), ceil(dst.ne1 / 16), dst.ne2 * dst.ne3

  - op: MUL_MAT_ID
    module: mul_mat.spv
    types: { <<: *product, src2: i32 }
    constants: src0.type
    args: src0.view, src1.view, src2.view, dst.view
    group_size: 64
    group_count: ceil(dst.ne0 / 16), dst.ne1, dst.ne2

  # ---- Attention and recurrences

  - op: FLASH_ATTN_EXT
    module: flash_attn.spv
    types:
      src0: float
      src1: [float, quantized]
      src2: [float, quantized]
      src3: [float, none]
      src4: [f32, none]
      dst: f32
    require: src2.ne0 <= 512
    constants: src1.type, src2.type
    args: >-
      src0.view, src1.view, src2.view, src3.view, src4.view, dst.view,
      scale, max_bias, logit_softcap
    group_size: 64
    group_count: src0.ne1, src0.ne2, src0.ne3

  - op: GATED_DELTA_NET
    module: gated_delta_net.spv
    types: { src0: f32, src1: f32, src2: f32, src3: f32, src4: f32, src5: f32, dst: f32 }
    layout:
      { src0: unit-stride, src1: unit-stride, src3: unit-stride, src5: unit-stride, dst: contiguous }
    require: src2.ne0 <= 128
    constants: ceil(src2.ne0 / 16)
    args: src0.view, src1.view, src2.view, src3.view, src4.view, src5.view, dst, snapshots
    group_size: 64
    group_count: ceil(src2.ne0 / 8), src2.ne1, src2.ne3

  - op: SSM_CONV
    module: ssm_conv.spv
    types: { src0: f32, src1: f32, dst: f32 }
    args: src0.view, src1.view, dst.view, dst.elements
    <<: &per_element
      group_size: 128
      group_count: ceil(dst.elements / 128)

  # ---- Element-wise ops

  - op: [ADD, SUB, MUL, DIV]
    module: binary.spv
    kernel: binary_$op
    types: { src0: float, src1: float, dst: float }
    args: src0.view, src1.view, dst.view, dst.elements
    <<: *per_element

  - op: ADD_ID
    module: binary.spv
    types: { src0: float, src1: float, src2: i32, dst: float }
    args: src0.view, src1.view, src2.view, dst.view, dst.elements
    <<: *per_element

  - op:
      [ABS, NEG, SGN, STEP, FLOOR, CEIL, ROUND, TRUNC, SQR, SQRT, EXP, EXPM1, LOG, SIN, COS, TANH,
       RELU, ELU, SIGMOID, HARDSIGMOID, HARDSWISH, SOFTPLUS, SILU, GELU, GELU_ERF, GELU_QUICK]
    args: src0.view, dst.view, dst.elements
    <<: &unary
      module: unary.spv
      kernel: unary_$op
      types: { src0: float, dst: float }
      <<: *per_element

  - op: SCALE
    args: src0.view, dst.view, dst.elements, scale, bias
    <<: *unary

  - op: FILL
    args: src0.view, dst.view, dst.elements, value
    <<: *unary

  - op: CLAMP
    args: src0.view, dst.view, dst.elements, min, max
    <<: *unary

  - op: LEAKY_RELU
    args: src0.view, dst.view, dst.elements, slope
    <<: *unary

  - op: XIELU
    args: src0.view, dst.view, dst.elements, alpha_n, alpha_p, beta, eps
    <<: *unary

  - op: [REGLU, GEGLU, GEGLU_ERF, GEGLU_QUICK, SWIGLU]
    args: src0.view, src1.view, dst.view, dst.elements, swapped
    <<: &glu
      module: glu.spv
      types: { src0: float, src1: [float, none], dst: float }
      <<: *per_element

  - op: SWIGLU_OAI
    args: src0.view, src1.view, dst.view, dst.elements, swapped, alpha, limit
    <<: *glu

  - op: SWIGLU_CLAMP
    args: src0.view, src1.view, dst.view, dst.elements, swapped, limit
    <<: *glu

  - op: ROPE
    module: rope.spv
    types: { src0: float, src1: i32, src2: [f32, none], dst: float }
    require: src0.ne0 % 2 == 0, n_offs % 2 == 0
    args: >-
      src0.view, src1.view, src2.view, dst.view, dst.elements / 2, mode, n_dims, n_offs, sections,
      n_ctx_orig, freq_base, freq_scale, ext_factor, attn_factor, beta_fast, beta_slow
    group_size: 128
    group_count: ceil(dst.elements / 256)

  # ---- Reductions over rows

  - op: [NORM, RMS_NORM, L2_NORM]
    args: src0.view, dst.view, eps
    <<: &norm
      module: norm.spv
      types: { src0: float, dst: src0 }
      constants: src0.type
      layout: { src0: unit-stride, dst: unit-stride }
      <<: &per_row
        # Whole sub-groups, with about four elements for each work-item.
        group_size: min(256, 16 * ceil(src0.ne0 / 64))
        group_count: src0.ne1, src0.ne2, src0.ne3

  - op: [SUM_ROWS, MEAN]
    args: src0.view, dst.view
    <<: *norm

  - op: ARGSORT
    args: src0.view, dst.view, order
    <<: &sort
      module: sort.spv
      types: { src0: f32, dst: i32 }
      layout: { dst: unit-stride }
      <<: *per_row

  - op: TOP_K
    args: src0.view, dst.view
    <<: *sort

  - op: SOFT_MAX
    module: soft_max.spv
    types: { src0: f32, src1: [float, none], src2: [f32, none], dst: f32 }
    layout: { dst: unit-stride }
    args: src0.view, src1.view, src2.view, dst.view, scale, max_bias
    <<: *per_row

  # ---- Copies within a type

  - op: [CPY, CONT, DUP]
    kernel: cpy
    types: { src0: any, dst: src0 }
    <<: &move
      module: move.spv
      args: src0.view, dst.view, dst.blocks, dst.block_len, dst.block_bytes
      group_size: 128
      group_count: ceil(dst.blocks / 128)

  - op: REPEAT
    types: { src0: any, dst: src0 }
    <<: *move

  - op: CONCAT
    types: { src0: any, src1: src0, dst: src0 }
    args: src0.view, src1.view, dst.view, dst.blocks, dst.block_len, dst.block_bytes
    <<: *move

  # ---- Copies between types

  - op: CPY
    types: { src0: [float, i32], dst: [float, i32] }
    <<: *move

  - op: CPY
    module: quantize.spv
    require: src0.ne0 % 32 == 0
    types: { src0: float, dst: &encodable [q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl] }
    args: src0.view, dst.view, dst.blocks
    group_size: 64
    group_count: ceil(dst.blocks / 4)

  - op: CPY
    types: { src0: quantized, dst: float }
    require: dst.ne0 % 8 == 0
    args: src0.view, dst.view, dst.elements / 8
    <<: &dequantize
      module: dequantize.spv
      constants: src0.type
      group_size: 64
      group_count: ceil(dst.elements / 512)

  # ---- Copies of chosen rows

  - op: GET_ROWS
    types: { src0: [float, i32], src1: [i32, i64], dst: [f32, src0] }
    args: src0.view, src1.view, dst.view, dst.blocks, dst.block_len, dst.block_bytes
    <<: *move

  - op: GET_ROWS
    types: { src0: quantized, src1: [i32, i64], dst: f32 }
    args: src0.view, src1.view, dst.view, dst.elements / 8
    <<: *dequantize

  - op: SET_ROWS
    module: move.spv
    types: { src0: float, src1: float, src2: [i32, i64], dst: src0 }
    args: src1.view, src2.view, dst.view, src1.blocks, dst.block_len, dst.block_bytes
    group_size: 128
    group_count: ceil(src1.blocks / 128)

  - op: SET_ROWS
    module: quantize.spv
    types: { src0: *encodable, src1: float, src2: [i32, i64], dst: src0 }
    args: src1.view, src2.view, dst.view, src1.elements / 32
    group_size: 64
    group_count: ceil(src1.elements / 128)
