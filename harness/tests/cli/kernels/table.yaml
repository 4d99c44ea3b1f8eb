version: 1
entries:
  - op: CONT
    layout: { dst: contiguous }
    require: &no-zero-stride src0.nb1 > 0, src0.nb2 > 0, src0.nb3 > 0
    args: src0, dst, dst.elements
    <<: &common
      module: faults.spv
      types: { src0: f32, dst: f32 }
      group_size: 64
      group_count: ceil(dst.elements / 64)

  - op: SCALE
    layout: { src0: unaliased, dst: contiguous }
    require: *no-zero-stride
    args: src0, dst, dst.elements, scale
    <<: *common

  - op: NEG
    layout: { src0: contiguous, dst: contiguous }
    args: src0, dst, dst.elements
    <<: *common
