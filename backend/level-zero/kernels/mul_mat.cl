// Matrix products: dst[m, n] is the dot product of row m of the weights `a` and row n of `b`.
// build: optimize no-lines
#include "include/chunk.h"

#define WEIGHT_TYPE SPECIALIZED(0)

// The rows of `a` for one sub-group of a mat-vec kernel. They share each load of the vector.
#define ROWS 4

// Multiplies this sub-group's rows of the matrix at `weights` by `vector`, into the row `out`.
INLINE void matrix_times_vector(tensor a, address weights, tensor b, address vector, tensor dst,
                                address out) {
    const uint lane = get_sub_group_local_id();
    const uint first = ((uint)get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * ROWS;
    if (first >= a.ne.y) return;
    const uint rows = min(a.ne.y - first, (uint)ROWS);
    weights += first * a.nb.y;

    float sums[ROWS] = {0.0f};
    for (uint k = lane * CHUNK; k < a.ne.x; k += LANES * CHUNK) {
        const float8 x = load_float_chunk(b, vector, k);
#pragma unroll
        for (uint r = 0; r < ROWS; r++)
            if (r < rows)
                sums[r] = add_products(sums[r], load_chunk(a, weights + r * a.nb.y, k), x);
    }

    float mine = 0.0f;
#pragma unroll
    for (uint r = 0; r < ROWS; r++) {
        const float sum = sub_group_reduce_add(sums[r]);
        mine = lane == r ? sum : mine;
    }
    if (lane < rows) *(global float *)(out + (first + lane) * dst.nb.x) = mine;
}

// The grid's third dim runs over the batches of `b`. This is the row of `b` or `dst` in one.
INLINE uint3 in_batch(tensor b, uint row) {
    const uint batch = get_group_id(2);
    return (uint3)(row, batch % b.ne.z, batch / b.ne.z);
}

// Each matrix of `a` serves a run of adjacent batches of `b`.
INLINE address weights_for_batch(tensor a, tensor b) {
    return row_at(a, (uint3)(0, in_batch(b, 0).yz / (b.ne.zw / a.ne.zw)));
}

KERNEL mul_mat_vec(TENSOR(a), TENSOR(b), TENSOR(dst)) {
    BIND(a); BIND(b); BIND(dst);
    a.type = WEIGHT_TYPE;
    const uint3 n = in_batch(b, get_group_id(1));
    matrix_times_vector(a, weights_for_batch(a, b), b, row_at(b, n), dst, row_at(dst, n));
}

// Each token picks one matrix of `a`, an expert, for each of its slots.
KERNEL mul_mat_id(TENSOR(a), TENSOR(b), TENSOR(ids), TENSOR(dst)) {
    BIND(a); BIND(b); BIND(ids); BIND(dst);
    a.type = WEIGHT_TYPE;
    const uint slot = get_group_id(1), token = get_group_id(2);
    const uint expert = load_index(ids, (uint4)(slot, token, 0, 0));
    matrix_times_vector(a, row_at(a, (uint3)(0, expert, 0)), b,
                        row_at(b, (uint3)(slot % b.ne.y, token, 0)), dst,
                        row_at(dst, (uint3)(slot, token, 0)));
}

#define SUB_GROUPS 4
#define TILE_M (SUB_GROUPS * LANES)
#define TILE_N LANES
#define TILE_K (SUB_GROUPS * CHUNK)

// A work-group makes a tile of TILE_M x TILE_N results, and each work-item those of one row of `a`,
// whose weights it decodes once into registers. The slice of `b` is shared through local memory:
// a lane picks up one row's chunk from there and broadcasts it to its sub-group.
__attribute__((reqd_work_group_size(TILE_M, 1, 1)))
KERNEL mul_mat_tiled(TENSOR(a), TENSOR(b), TENSOR(dst)) {
    BIND(a); BIND(b); BIND(dst);
    a.type = WEIGHT_TYPE;
    local float8 slice[SUB_GROUPS][TILE_N];

    const uint lane = get_sub_group_local_id(), sub_group = get_sub_group_id();
    const uint first_m = (uint)get_group_id(0) * TILE_M + sub_group * LANES, m = first_m + lane;
    const uint first_n = (uint)get_group_id(1) * TILE_N;
    const uint columns = min(b.ne.y - first_n, (uint)TILE_N);
    // Lanes past the last row repeat it, so that the sub-group stays whole for the broadcasts.
    const address weights = weights_for_batch(a, b) + min(m, a.ne.y - 1) * a.nb.y;
    const address vector = row_at(b, in_batch(b, first_n + min(lane, columns - 1)));

    float sums[TILE_N] = {0.0f};
    for (uint first_k = 0; first_k < a.ne.x; first_k += TILE_K) {
        const uint my_k = first_k + sub_group * CHUNK;
        if (my_k < a.ne.x && lane < columns)
            slice[sub_group][lane] = load_float_chunk(b, vector, my_k);
        barrier(CLK_LOCAL_MEM_FENCE);

        const uint end_k = first_m < a.ne.y ? min(first_k + TILE_K, a.ne.x) : 0;
        for (uint k = first_k, part = 0; k < end_k; k += CHUNK, part++) {
            const float8 w = load_chunk(a, weights, k);
            const float8 x = lane < columns ? slice[part][lane] : 0.0f;
#pragma unroll
            for (uint n = 0; n < TILE_N; n++) {
                if (n >= columns) continue;
#pragma unroll
                for (uint j = 0; j < CHUNK; j++)
                    sums[n] = mad(w[j], sub_group_broadcast(x[j], n), sums[n]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (m >= a.ne.y) return;
    const address out = at(dst, (uint4)(m, in_batch(b, first_n)));
#pragma unroll
    for (uint n = 0; n < TILE_N; n++)
        if (n < columns) *(global float *)(out + n * dst.nb.y) = sums[n];
}
