// Access to a row in chunks of eight elements, whatever its type.
#pragma once
#include "blocks.h"
#include "codebook_blocks.h"

#define CHUNK 8

#define DECODER(TYPE, name, length)                                                                \
    case TYPE:                                                                                     \
        return decode_##name((global const block_##name *)(row + k / length * stride), k % length)

// A chunk of floats that is strided, or cut short by the end of its row and filled with zeros.
static float8 gather_chunk(uint type, address row, ulong stride, uint k, uint length) {
    float values[CHUNK];
#pragma unroll
    for (uint j = 0; j < CHUNK; j++)
        values[j] = k + j < length ? read_float(type, row + (k + j) * stride) : 0.0f;
    return (float8)(values[0], values[1], values[2], values[3], values[4], values[5], values[6],
                    values[7]);
}

static float8 read_float_chunk(uint type, address row, ulong stride, uint k, uint length) {
    if (stride != (type == F32 ? 4 : 2) || length - k < CHUNK)
        return gather_chunk(type, row, stride, k, length);
    if (type == F32) return vload8(0, (global float *)row + k);
    if (type == F16) return vload_half8(0, (global half *)row + k);
    return as_float8(convert_uint8(vload8(0, (global ushort *)row + k)) << 16);
}

// `type` should be a specialisation constant, so that only one decoder is left.
static float8 read_chunk(uint type, address row, ulong stride, uint k, uint length) {
    switch (type) {
        DECODER(Q1_0, q1_0, 128);
        DECODER(Q2_0, q2_0, 64);
        DECODER(Q4_0, q4_0, 32);
        DECODER(Q4_1, q4_1, 32);
        DECODER(Q5_0, q5_0, 32);
        DECODER(Q5_1, q5_1, 32);
        DECODER(Q8_0, q8_0, 32);
        DECODER(Q8_1, q8_1, 32);
        DECODER(Q2_K, q2_K, 256);
        DECODER(Q3_K, q3_K, 256);
        DECODER(Q4_K, q4_K, 256);
        DECODER(Q5_K, q5_K, 256);
        DECODER(Q6_K, q6_K, 256);
        DECODER(Q8_K, q8_K, 256);
        DECODER(TQ1_0, tq1_0, 256);
        DECODER(TQ2_0, tq2_0, 256);
        DECODER(MXFP4, mxfp4, 32);
        DECODER(NVFP4, nvfp4, 64);
        DECODER(IQ4_NL, iq4_nl, 32);
        DECODER(IQ4_XS, iq4_xs, 256);
        DECODER(IQ1_S, iq1_s, 256);
        DECODER(IQ1_M, iq1_m, 256);
        DECODER(IQ2_XXS, iq2_xxs, 256);
        DECODER(IQ2_XS, iq2_xs, 256);
        DECODER(IQ2_S, iq2_s, 256);
        DECODER(IQ3_XXS, iq3_xxs, 256);
        DECODER(IQ3_S, iq3_s, 256);
    default:
        return read_float_chunk(type, row, stride, k, length);
    }
}

// The chunk from element `k` of a row of `t`.
INLINE float8 load_chunk(tensor t, address row, uint k) {
    return read_chunk(t.type, row, t.nb.x, k, t.ne.x);
}

// The same, for a tensor that is known not to be quantised.
INLINE float8 load_float_chunk(tensor t, address row, uint k) {
    return read_float_chunk(t.type, row, t.nb.x, k, t.ne.x);
}

// Writes the part of a chunk that lies within a row of `length` floats.
__attribute__((unused))
static void write_chunk(uint type, address row, ulong stride, uint k, uint length, float8 chunk) {
    if (type == F32 && stride == 4 && length - k >= CHUNK) {
        vstore8(chunk, 0, (global float *)row + k);
        return;
    }
    for (const uint end = k + min(length - k, (uint)CHUNK); k < end; k++) {
        write_float(type, row + k * stride, chunk.s0);
        chunk = chunk.s12345670;
    }
}

INLINE void store_chunk(tensor t, address row, uint k, float8 chunk) {
    write_chunk(t.type, row, t.nb.x, k, t.ne.x, chunk);
}

// Adds the products of two chunks to `sum`.
INLINE float add_products(float sum, float8 a, float8 b) {
#pragma unroll
    for (uint j = 0; j < CHUNK; j++) sum = mad(a[j], b[j], sum);
    return sum;
}
