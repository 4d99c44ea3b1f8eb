// The formats whose weights come from a codebook, eight or four at a time. As in blocks.h, a
// decoder gives the eight weights from position `j`.
#pragma once
#include "blocks.h"
#include <codebooks.h> // Made by scripts/pack-codebooks.py from the reference's own copy.

#define ROW(book, index) ((uint)((constant ushort *)book##_rows)[index])
#define ROW_OF_8(book, index) signed_bytes((ulong8)(book##_levels), spread(ROW(book, index), 2))
#define ROWS_OF_4(book, first, second)                                                             \
    signed_bytes((ulong8)(book##_levels), spread(ROW(book, first) | ROW(book, second) << 16, 4))

INLINE float8 with_signs(float8 values, uint signs) {
    return as_float8(as_uint8(values) ^ spread(signs, 1) << 31);
}

// The eighth sign makes the number of negative ones even.
INLINE uint with_parity(uint signs) { return (signs & 127) | popcount(signs & 127) << 7; }

// The scale for a 4-bit code.
INLINE float odd_scale(half d, uint code, float unit) {
    return (float)d * (int)(2 * (code & 15) + 1) * unit;
}

// For 32 weights: four groups of seven signs, then a scale.
INLINE float8 signed_and_scaled(float8 values, global const ushort *word, uint j, half d,
                                float unit) {
    const uint bits = word[0] | (uint)word[1] << 16;
    const uint signs = with_parity(bits >> 7 * (j >> 3 & 3));
    return with_signs(values * odd_scale(d, bits >> 28, unit), signs);
}

typedef struct { half d; struct { uchar qs[4]; ushort word[2]; } runs[8]; } block_iq2_xxs;
INLINE float8 decode_iq2_xxs(global const block_iq2_xxs *b, uint j) {
    const float8 values = ROW_OF_8(iq2_xxs, b->runs[j >> 5].qs[j >> 3 & 3]);
    return signed_and_scaled(values, b->runs[j >> 5].word, j, b->d, 0.125f);
}

typedef struct { half d; ushort qs[32]; uchar scales[8]; } block_iq2_xs;
INLINE float8 decode_iq2_xs(global const block_iq2_xs *b, uint j) {
    const uint q = b->qs[j >> 3];
    const float scale = odd_scale(b->d, b->scales[j >> 5] >> (j >> 2 & 4), 0.125f);
    return with_signs(ROW_OF_8(iq2_xs, q & 511) * scale, with_parity(q >> 9));
}

typedef struct { half d; uchar qs[32], signs[32], qh[8], scales[8]; } block_iq2_s;
INLINE float8 decode_iq2_s(global const block_iq2_s *b, uint j) {
    const uint index = b->qs[j >> 3] | (b->qh[j >> 5] >> (j >> 2 & 6) & 3) << 8;
    const float scale = odd_scale(b->d, b->scales[j >> 5] >> (j >> 2 & 4), 0.125f);
    return with_signs(ROW_OF_8(iq2_s, index) * scale, b->signs[j >> 3]);
}

typedef struct { half d; uchar qs[64]; ushort words[8][2]; } block_iq3_xxs;
INLINE float8 decode_iq3_xxs(global const block_iq3_xxs *b, uint j) {
    const float8 values = ROWS_OF_4(iq3_xxs, b->qs[j >> 2], b->qs[(j >> 2) + 1]);
    return signed_and_scaled(values, b->words[j >> 5], j, b->d, 0.25f);
}

typedef struct { half d; uchar qs[64], qh[8], signs[32], scales[4]; } block_iq3_s;
INLINE float8 decode_iq3_s(global const block_iq3_s *b, uint j) {
    const uint high = b->qh[j >> 5] >> (j >> 2 & 6);
    const uint first = b->qs[j >> 2] | (high & 1) << 8;
    const uint second = b->qs[(j >> 2) + 1] | (high & 2) << 7;
    const float scale = odd_scale(b->d, b->scales[j >> 6] >> (j >> 3 & 4), 1.0f);
    return with_signs(ROWS_OF_4(iq3_s, first, second) * scale, b->signs[j >> 3]);
}

// The values -1, 0 and 1, all moved down or up by an eighth.
INLINE float8 shifted_ternary(uint index, bool is_down) {
    return ROW_OF_8(iq1_s, index) + (is_down ? -0.125f : 0.125f);
}

typedef struct { half d; uchar qs[32]; ushort qh[8]; } block_iq1_s;
INLINE float8 decode_iq1_s(global const block_iq1_s *b, uint j) {
    const uint high = b->qh[j >> 5], index = b->qs[j >> 3] | (high >> 3 * (j >> 3 & 3) & 7) << 8;
    return shifted_ternary(index, high >> 15) * odd_scale(b->d, high >> 12 & 7, 1.0f);
}

// The block's f16 scale is spread over the top nibbles of the four words of 3-bit scales.
typedef struct { uchar qs[32], qh[16]; ushort scales[4]; } block_iq1_m;
INLINE float8 decode_iq1_m(global const block_iq1_m *b, uint j) {
    const uint4 top = convert_uint4(vload4(0, b->scales)) >> 12;
    const half d = as_half((ushort)(top.x | top.y << 4 | top.z << 8 | top.w << 12));
    const uint high = b->qh[j >> 4] >> (j >> 1 & 4), code = b->scales[j >> 6] >> 3 * (j >> 4 & 3);
    const uint index = b->qs[j >> 3] | (high & 7) << 8;
    return shifted_ternary(index, high & 8) * odd_scale(d, code & 7, 1.0f);
}
