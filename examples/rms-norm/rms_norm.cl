// RMS_NORM with a planted bug. docs/kernels.md walks through finding it.

// One work-group for each row. Rows are contiguous, and follow one another.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void rms_norm(global const float *x, global float *y, uint length, float eps) {
    local float partial[16];
    x += get_group_id(0) * length;
    y += get_group_id(0) * length;

    float sum = 0.0f;
    for (uint i = get_local_id(0); i < length; i += get_local_size(0))
        sum += x[i] * x[i];
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0)
        partial[get_sub_group_id()] = sum;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);

    float total = 0.0f;
    for (uint i = 0; i < get_num_sub_groups(); i++)
        total += partial[i];
    const float scale = rsqrt(total / length + eps);
    for (uint i = get_local_id(0); i < length; i += get_local_size(0))
        y[i] = x[i] * scale;
}
