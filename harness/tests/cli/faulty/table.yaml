version: 1
entries:
  - op: CONT
    types: { src0: f32, dst: f32 }
    layout: { dst: contiguous }
    args: src0, src0.ne, src0.nb, dst, dst.elements
    <<: &common
      module: faulty.spv
      constants: 1
      group_size: 64
      group_count: ceil(dst.elements / 64)

  - op: SCALE
    types: { src0: f32, dst: f32 }
    layout: { src0: contiguous, dst: contiguous }
    args: src0, dst, dst.elements, scale, bias
    <<: *common

  - op: GET_ROWS
    types: { src0: i32, src1: i32, dst: i32 }
    layout: { src0: contiguous, src1: contiguous, dst: contiguous }
    require: src0.rows == src0.ne1
    args: src0, src1, dst, dst.ne0, dst.elements
    <<: *common

  - op: ADD
    types: { src0: f32, src1: f32, dst: f32 }
    layout: { src0: contiguous, src1: contiguous, dst: contiguous }
    require: src1.elements == dst.elements
    args: src0, src1, dst, dst.elements
    <<: *common
