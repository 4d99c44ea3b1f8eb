// The benchmark's kernels, in the OpenCL C 1.2 that Oclgrind runs: no sub-groups.
// build: optimize

#define GROUP 256
#define TILE 16

static float group_sum(float value, local float *partial) {
    const uint id = get_local_id(0);
    partial[id] = value;
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return partial[0];
}

// Each work-group adds up the products of a row of `a` and of `b`.
kernel void reduction(global float *out, global const float *a, global const float *b, uint n) {
    local float partial[GROUP];
    const uint row = get_group_id(0);
    float sum = 0.0f;
    for (uint i = get_local_id(0); i < n; i += GROUP) sum += a[row * n + i] * b[i];
    sum = group_sum(sum, partial);
    if (get_local_id(0) == 0) out[row] = sum;
}

// The product of two square matrices.
kernel void tiled_product(global float *out, global const float *a, global const float *b, uint n) {
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (uint first = 0; first < n; first += TILE) {
        tile_a[y][x] = a[row * n + first + x];
        tile_b[y][x] = b[(first + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

// Each work-group multiplies a row of Q4_0 blocks (a half scale, then 32 nibbles) by a vector.
kernel void quantised_mat_vec(global float *out, global const uchar *a, global const float *b, uint n) {
    local float partial[GROUP];
    const uint row = get_group_id(0), blocks = n / 32;
    float sum = 0.0f;
    for (uint block = get_local_id(0); block < blocks; block += get_local_size(0)) {
        global const uchar *bytes = a + 18 * (row * blocks + block);
        float unscaled = 0.0f;
        for (uint j = 0; j < 16; j++) {
            const int pair = bytes[2 + j];
            unscaled += ((pair & 15) - 8) * b[32 * block + j] + ((pair >> 4) - 8) * b[32 * block + 16 + j];
        }
        sum += vload_half(0, (global const half *)bytes) * unscaled;
    }
    sum = group_sum(sum, partial);
    if (get_local_id(0) == 0) out[row] = sum;
}
