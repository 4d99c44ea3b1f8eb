// The ops of state-space and linear-attention layers.
// build: optimize no-lines
#include "include/chunk.h"

// Each channel has its own filter, which slides along the tokens.
KERNEL ssm_conv(TENSOR(src), TENSOR(filter), TENSOR(dst), uint count) {
    BIND(src); BIND(filter); BIND(dst);
    FOR_ELEMENT(i, count, dst.ne);
    const address window = at(src, (uint4)(i.yxz, 0)), taps = row_at(filter, (uint3)(i.x, 0, 0));
    float sum = 0.0f;
    for (uint tap = 0; tap < filter.ne.x; tap++)
        sum += *(global float *)(window + tap * src.nb.x) * *(global float *)(taps + tap * filter.nb.x);
    *(global float *)at(dst, i) = sum;
}

INLINE float8 my_chunk(tensor t, uint3 row) {
    const uint first = get_sub_group_local_id() * CHUNK;
    return first < t.ne.x ? read_float_chunk(F32, row_at(t, row), t.nb.x, first, t.ne.x) : 0.0f;
}

INLINE float sub_group_dot(float8 a, float8 b) {
    return sub_group_reduce_add(add_products(0.0f, a, b));
}

// The rows of a head's state never mix, so a sub-group carries one through all the tokens, a chunk
// in each lane. `dst` holds the outputs, then the states after the last `snapshots` tokens, the
// latest first.
KERNEL gated_delta_net(TENSOR(q), TENSOR(k), TENSOR(v), TENSOR(gate), TENSOR(beta), TENSOR(state),
                       global float *dst, uint snapshots) {
    BIND(q); BIND(k); BIND(v); BIND(gate); BIND(beta); BIND(state);
    const uint size = v.ne.x, heads = v.ne.y, tokens = v.ne.z, sequences = v.ne.w;
    const uint j = (uint)get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
    const uint head = get_group_id(1), sequence = get_group_id(2);
    const uint first = get_sub_group_local_id() * CHUNK;
    if (j >= size) return;
    const uint3 q_row = (uint3)(head % q.ne.y, 0, sequence / (sequences / q.ne.w));
    const uint3 k_row = (uint3)(head % k.ne.y, 0, sequence / (sequences / k.ne.w));
    global float *states = dst + (ulong)size * heads * tokens * sequences;

    float8 s = my_chunk(state, (uint3)(j, head, sequence));
    for (uint token = 0; token < tokens; token++) {
        const uint3 row = (uint3)(head, token, sequence), later = (uint3)(0, token, 0);
        if (gate.ne.x == 1) s *= exp(load(gate, (uint4)(0, row)));
        else s *= exp(my_chunk(gate, row));
        const float8 key = my_chunk(k, k_row + later);
        s += key * ((load(v, (uint4)(j, row)) - sub_group_dot(s, key)) * load(beta, (uint4)(0, row)));

        const float out = sub_group_dot(s, my_chunk(q, q_row + later)) * rsqrt((float)size);
        if (first == 0) dst[(((ulong)sequence * tokens + token) * heads + head) * size + j] = out;
        const ulong slot = tokens - 1 - token;
        if (slot < snapshots && first < size) {
            const ulong place = (((slot * sequences + sequence) * heads + head) * size + j) * size;
            write_chunk(F32, (address)(states + place), sizeof(float), first, size, s);
        }
    }
}
