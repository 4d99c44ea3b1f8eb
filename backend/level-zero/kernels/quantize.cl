// Copies into quantised tensors. A sub-group encodes one block of 32 values, and lane j holds
// values j and j + 16, which share a byte in the 4-bit and 5-bit formats.
// build: optimize no-lines
#pragma OPENCL FP_CONTRACT OFF
#include "include/blocks.h"

#define BLOCK 32

// The value of largest magnitude in the block, the first of them if there is a tie.
INLINE float extreme(float2 x) {
    const float2 size = fabs(x);
    const float largest = sub_group_reduce_max(fmax(size.x, size.y));
    const uint lane = get_sub_group_local_id();
    const uint first = sub_group_reduce_min(size.x == largest   ? lane
                                            : size.y == largest ? lane + LANES
                                                                : BLOCK - 1);
    return largest == 0.0f ? 0.0f : sub_group_broadcast(first < LANES ? x.x : x.y, first % LANES);
}

INLINE float inverse(float d) { return d != 0.0f ? 1.0f / d : 0.0f; }

INLINE void put_scale(global half *field, float value) {
    if (get_sub_group_local_id() == 0) vstore_half_rte(value, 0, field);
}

INLINE void put_nibbles(global uchar *qs, int2 q) {
    qs[get_sub_group_local_id()] = (q.x & 15) | q.y << 4;
}

INLINE void put_fifth_bits(global uchar *qh, int2 q) {
    const uint lane = get_sub_group_local_id();
    const uint bits = sub_group_reduce_add((uint)(q.x >> 4 | q.y >> 4 << LANES) << lane);
    if (lane < 4) qh[lane] = bits >> 8 * lane;
}

// Codes from 0 to 2 * zero - 1, where code 0 is the extreme value.
INLINE int2 symmetric_codes(float2 x, int zero, global half *d) {
    const float scale = extreme(x) / -zero;
    put_scale(d, scale);
    return min(convert_int2(x * inverse(scale) + (zero + 0.5f)), 2 * zero - 1);
}

// Codes from 0 to `top`, spread from the least value to the greatest.
INLINE int2 affine_codes(float2 x, int top, global half *d, global half *m) {
    const float least = sub_group_reduce_min(fmin(x.x, x.y));
    const float scale = (sub_group_reduce_max(fmax(x.x, x.y)) - least) / top;
    put_scale(d, scale);
    put_scale(m, least);
    return min(convert_int2((x - least) * inverse(scale) + 0.5f), top);
}

INLINE void encode_q8_0(global block_q8_0 *b, float2 x) {
    const float scale = fabs(extreme(x)) / 127.0f;
    const char2 q = convert_char2_sat(round(x * inverse(scale)));
    put_scale(&b->d, scale);
    b->qs[get_sub_group_local_id()] = q.x;
    b->qs[get_sub_group_local_id() + LANES] = q.y;
}

// Picks the nearest levels, then the scale that fits them best when large values count most.
INLINE void encode_iq4_nl(global block_iq4_nl *b, float2 x) {
    const float peak = extreme(x);
    const float2 scaled = fabs(peak) < 1e-15f ? 0.0f : x * inverse(peak / IQ4_LEVELS.s0);
    int2 code = 0;
    float2 level = IQ4_LEVELS.s0;
#pragma unroll
    for (uint next = 1; next < 16; next++) {
        const int2 nearer = scaled >= 0.5f * (IQ4_LEVELS[next - 1] + IQ4_LEVELS[next]);
        code -= nearer;
        level = select(level, (float2)(IQ4_LEVELS[next]), nearer);
    }
    const float2 weighted = x * x * level;
    const float numerator = sub_group_reduce_add(dot(weighted, x));
    const float denominator = sub_group_reduce_add(dot(weighted, level));
    put_scale(&b->d, denominator > 0.0f ? numerator / denominator : 0.0f);
    put_nibbles(b->qs, code);
}

static void encode(uint type, address block, float2 x) {
    if (type == Q4_0) {
        global block_q4_0 *b = (global void *)block;
        put_nibbles(b->qs, symmetric_codes(x, 8, &b->d));
    } else if (type == Q4_1) {
        global block_q4_1 *b = (global void *)block;
        put_nibbles(b->qs, affine_codes(x, 15, &b->d, &b->m));
    } else if (type == Q5_0) {
        global block_q5_0 *b = (global void *)block;
        const int2 q = symmetric_codes(x, 16, &b->d);
        put_nibbles(b->qs, q);
        put_fifth_bits(b->qh, q);
    } else if (type == Q5_1) {
        global block_q5_1 *b = (global void *)block;
        const int2 q = affine_codes(x, 31, &b->d, &b->m);
        put_nibbles(b->qs, q);
        put_fifth_bits(b->qh, q);
    } else if (type == Q8_0) {
        encode_q8_0((global void *)block, x);
    } else {
        encode_iq4_nl((global void *)block, x);
    }
}

INLINE uint4 in_blocks(uint4 ne) { return (uint4)(ne.x / BLOCK, ne.yzw); }

INLINE uint my_block(void) { return get_group_id(0) * get_num_sub_groups() + get_sub_group_id(); }

// This lane's two values of a block of `src`.
INLINE float2 load_pair(tensor src, uint4 block) {
    const address p = at(src, (uint4)(block.x * BLOCK + get_sub_group_local_id(), block.yzw));
    return (float2)(read_float(src.type, p), read_float(src.type, p + LANES * src.nb.x));
}

KERNEL cpy(TENSOR(src), TENSOR(dst), uint blocks) {
    BIND(src); BIND(dst);
    if (my_block() >= blocks) return;
    const float2 x = load_pair(src, unravel(my_block(), in_blocks(src.ne)));
    encode(dst.type, at(dst, unravel(my_block(), in_blocks(dst.ne))), x);
}

KERNEL set_rows(TENSOR(src), TENSOR(ids), TENSOR(dst), uint blocks) {
    BIND(src); BIND(ids); BIND(dst);
    if (my_block() >= blocks) return;
    const uint4 i = unravel(my_block(), in_blocks(src.ne));
    const uint row = load_index(ids, (uint4)(i.y, i.zw % ids.ne.yz, 0));
    encode(dst.type, at(dst, (uint4)(i.x, row, i.zw)), load_pair(src, i));
}
