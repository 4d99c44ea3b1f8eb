version: 1
entries:
  - op: RMS_NORM
    module: rms_norm.spv
    kernel: rms_norm
    types: { src0: f32, dst: f32 }
    layout: { src0: contiguous, dst: contiguous }
    args: src0, dst, src0.ne0, eps
    group_size: min(256, 16 * ceil(src0.ne0 / 16))
    group_count: src0.rows
