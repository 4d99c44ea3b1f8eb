// The quantised formats that need no codebook: each block's layout, and a decoder for the eight
// weights from position `j`, a multiple of 8. The layouts are ggml's.
#pragma once
#include "tensor.h"

#define COUNT_UP ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))

// A field of each of eight bytes.
INLINE uint8 fields(global const uchar *bytes, uint shift, uint mask) {
    return convert_uint8(vload8(0, bytes)) >> shift & mask;
}

// The eight fields of `width` bits that `word` starts with.
INLINE uint8 spread(uint word, uint width) {
    return (uint8)(word) >> COUNT_UP * width & ((1u << width) - 1);
}

// Weight j of 32 is the low nibble of byte j, or the high one of byte j - 16.
INLINE uint8 nibbles(global const uchar *qs, uint j) {
    return fields(qs + (j & 8), (j & 16) >> 2, 15);
}

// Each run of 128 weights lies in 32 bytes, two bits at a time.
INLINE uint8 crumbs(global const uchar *qs, uint j) {
    return fields(qs + (j >> 7 << 5) + (j & 31), j >> 4 & 6, 3);
}

// From each word, the byte at that position. It is a table look-up that stays in registers.
INLINE float8 signed_bytes(ulong8 words, uint8 positions) {
    return convert_float8(as_char8(convert_uchar8(words >> convert_ulong8(positions << 3))));
}

INLINE float8 centered(uint8 q, int zero) { return convert_float8(as_int8(q) - zero); }

typedef struct { half d; uchar qs[16]; } block_q1_0;
INLINE float8 decode_q1_0(global const block_q1_0 *b, uint j) {
    return centered(spread(b->qs[j >> 3], 1) << 1, 1) * (float)b->d;
}

typedef struct { half d; ushort qs[8]; } block_q2_0;
INLINE float8 decode_q2_0(global const block_q2_0 *b, uint j) {
    return centered(spread(b->qs[j >> 3], 2), 1) * (float)b->d;
}

typedef struct { half d; uchar qs[16]; } block_q4_0;
INLINE float8 decode_q4_0(global const block_q4_0 *b, uint j) {
    return centered(nibbles(b->qs, j), 8) * (float)b->d;
}

typedef struct { half d, m; uchar qs[16]; } block_q4_1;
INLINE float8 decode_q4_1(global const block_q4_1 *b, uint j) {
    return centered(nibbles(b->qs, j), 0) * (float)b->d + (float)b->m;
}

typedef struct { half d; uchar qh[4], qs[16]; } block_q5_0;
INLINE float8 decode_q5_0(global const block_q5_0 *b, uint j) {
    return centered(nibbles(b->qs, j) | spread(b->qh[j >> 3], 1) << 4, 16) * (float)b->d;
}

typedef struct { half d, m; uchar qh[4], qs[16]; } block_q5_1;
INLINE float8 decode_q5_1(global const block_q5_1 *b, uint j) {
    const uint8 q = nibbles(b->qs, j) | spread(b->qh[j >> 3], 1) << 4;
    return centered(q, 0) * (float)b->d + (float)b->m;
}

typedef struct { half d; char qs[32]; } block_q8_0;
INLINE float8 decode_q8_0(global const block_q8_0 *b, uint j) {
    return convert_float8(vload8(0, b->qs + j)) * (float)b->d;
}

typedef struct { half d, sum; char qs[32]; } block_q8_1;
INLINE float8 decode_q8_1(global const block_q8_1 *b, uint j) {
    return convert_float8(vload8(0, b->qs + j)) * (float)b->d;
}

typedef struct { uchar scales[16], qs[64]; half d, dmin; } block_q2_K;
INLINE float8 decode_q2_K(global const block_q2_K *b, uint j) {
    const int scale = b->scales[j >> 4];
    const float d = (float)b->d * (scale & 15), m = (float)b->dmin * (scale >> 4);
    return centered(crumbs(b->qs, j), 0) * d - m;
}

typedef struct { uchar hmask[32], qs[64], scales[12]; half d; } block_q3_K;
INLINE float8 decode_q3_K(global const block_q3_K *b, uint j) {
    const uint s = j >> 4;
    const int low = b->scales[s & 7] >> (s >> 3 << 2) & 15;
    const int high = b->scales[8 + (s & 3)] >> (s >> 2 << 1) & 3;
    const uint8 q = crumbs(b->qs, j) | fields(b->hmask + (j & 31), j >> 5, 1) << 2;
    return centered(q, 4) * ((float)b->d * ((low | high << 4) - 32));
}

// q4_K and q5_K pack a 6-bit scale and a 6-bit minimum for each 32 weights into 12 bytes.
typedef struct { half d, dmin; uchar packed[12]; } k_scales;
INLINE float8 apply_k_scales(global const k_scales *b, uint j, uint8 q) {
    const uint s = j >> 5;
    const int first = b->packed[s & 3], second = b->packed[4 + (s & 3)];
    const int third = b->packed[8 + (s & 3)];
    const int scale = s < 4 ? first & 63 : (third & 15) | first >> 6 << 4;
    const int least = s < 4 ? second & 63 : third >> 4 | second >> 6 << 4;
    return centered(q, 0) * ((float)b->d * scale) - (float)b->dmin * least;
}

INLINE uint8 k_nibbles(global const uchar *qs, uint j) {
    return fields(qs + (j >> 6 << 5) + (j & 31), j >> 3 & 4, 15);
}

typedef struct { k_scales scales; uchar qs[128]; } block_q4_K;
INLINE float8 decode_q4_K(global const block_q4_K *b, uint j) {
    return apply_k_scales(&b->scales, j, k_nibbles(b->qs, j));
}

typedef struct { k_scales scales; uchar qh[32], qs[128]; } block_q5_K;
INLINE float8 decode_q5_K(global const block_q5_K *b, uint j) {
    const uint8 q = k_nibbles(b->qs, j) | fields(b->qh + (j & 31), j >> 5, 1) << 4;
    return apply_k_scales(&b->scales, j, q);
}

typedef struct { uchar ql[128], qh[64]; char scales[16]; half d; } block_q6_K;
INLINE float8 decode_q6_K(global const block_q6_K *b, uint j) {
    const uint8 low = fields(b->ql + (j >> 7 << 6) + (j & 63), j >> 4 & 4, 15);
    return centered(low | crumbs(b->qh, j) << 4, 32) * ((float)b->d * b->scales[j >> 4]);
}

typedef struct { float d; char qs[256]; short sums[16]; } block_q8_K;
INLINE float8 decode_q8_K(global const block_q8_K *b, uint j) {
    return convert_float8(vload8(0, b->qs + j)) * b->d;
}

// A byte is a base-3 fraction of up to five digits. The weights take one digit at a time from a
// run of 32 bytes, then from one of 16, then from one of 4.
typedef struct { uchar qs[48], qh[4]; half d; } block_tq1_0;
INLINE float8 decode_tq1_0(global const block_tq1_0 *b, uint j) {
    uint8 shifted;
    if (j < 240) {
        const uint digit = j < 160 ? j >> 5 : (j - 160) >> 4;
        const uint power_of_3 = (uint)(0x511b090301ul >> 8 * digit);
        shifted = fields(b->qs + (j < 160 ? j & 31 : 32 + (j & 15)), 0, 255) * power_of_3;
    } else {
        const uint4 bytes = convert_uint4(vload4(0, b->qh)) * (j == 240 ? 1u : 9u);
        shifted = (uint8)(bytes, bytes * 3);
    }
    return centered((shifted & 255) * 3 >> 8, 1) * (float)b->d;
}

typedef struct { uchar qs[64]; half d; } block_tq2_0;
INLINE float8 decode_tq2_0(global const block_tq2_0 *b, uint j) {
    return centered(crumbs(b->qs, j), 1) * (float)b->d;
}

// Twice the value of each E2M1 code, looked up in a word of eight nibbles.
INLINE float8 twice_e2m1(uint8 code) {
    const int8 size = as_int8((uint8)(0xc8643210u) >> ((code & 7) << 2) & 15);
    const int8 negative = -as_int8(code >> 3);
    return convert_float8((size ^ negative) - negative);
}

typedef struct { uchar exponent, qs[16]; } block_mxfp4;
INLINE float8 decode_mxfp4(global const block_mxfp4 *b, uint j) {
    const uint e = b->exponent;
    const float half_scale = as_float(e < 2 ? 0x200000u << e : (e - 1) << 23);
    return twice_e2m1(nibbles(b->qs, j)) * half_scale;
}

// The scales are unsigned E4M3, whose NaN stands for zero.
typedef struct { uchar scales[4], qs[32]; } block_nvfp4;
INLINE float8 decode_nvfp4(global const block_nvfp4 *b, uint j) {
    const uint code = b->scales[j >> 4], e = code >> 3 & 15, fraction = code & 7;
    const uint units = code == 0x7f ? 0 : e == 0 ? fraction : (8 + fraction) << (e - 1);
    return twice_e2m1(fields(b->qs + (j >> 4 << 3), (j & 8) >> 1, 15)) * (units * 0x1p-10f);
}

#define IQ4_LEVELS                                                                                 \
    ((char16)(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113))

INLINE float8 iq4_levels(uint8 code) {
    const ulong2 levels = as_ulong2(IQ4_LEVELS);
    const ulong8 word = select((ulong8)(levels.x), (ulong8)(levels.y), convert_long8(code > 7));
    return signed_bytes(word, code & 7);
}

typedef block_q4_0 block_iq4_nl;
INLINE float8 decode_iq4_nl(global const block_iq4_nl *b, uint j) {
    return iq4_levels(nibbles(b->qs, j)) * (float)b->d;
}

typedef struct { half d; ushort scales_high; uchar scales_low[4], qs[128]; } block_iq4_xs;
INLINE float8 decode_iq4_xs(global const block_iq4_xs *b, uint j) {
    const uint s = j >> 5;
    const int low = b->scales_low[s >> 1] >> (s << 2 & 4) & 15, high = b->scales_high >> 2 * s & 3;
    return iq4_levels(nibbles(b->qs + 16 * s, j)) * ((float)b->d * ((low | high << 4) - 32));
}
