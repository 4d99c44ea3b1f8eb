// Normalisations and sums of packed rows, one work-group for each. A work-item writes only the
// elements that it read, so they also work in place.
// build: optimize no-lines
#include "include/reduce.h"

#define ELEMENT_TYPE SPECIALIZED(0)

#define BIND_ROWS                                                                                  \
    local float partial[LANES];                                                                    \
    BIND(src); BIND(dst);                                                                          \
    const uint length = src.ne.x;                                                                  \
    const address x = row_at(src, group_index()), y = row_at(dst, group_index())

INLINE address element(address row, ulong i) { return row + i * (ELEMENT_TYPE == F32 ? 4 : 2); }

INLINE float get(address row, uint i) { return read_float(ELEMENT_TYPE, element(row, i)); }

INLINE void put(address row, uint i, float value) {
    write_float(ELEMENT_TYPE, element(row, i), value);
}

INLINE float row_sum(address x, uint length, local float *partial) {
    float sum = 0.0f;
    FOR_SHARE(i, length) sum += get(x, i);
    return group_sum(sum, partial);
}

INLINE float squares_about(float center, address x, uint length, local float *partial) {
    float sum = 0.0f;
    FOR_SHARE(i, length) {
        const float distance = get(x, i) - center;
        sum += distance * distance;
    }
    return group_sum(sum, partial);
}

// Two passes, since the mean of squares less the square of the mean cancels badly.
KERNEL norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float mean = row_sum(x, length, partial) / length;
    const float scale = rsqrt(squares_about(mean, x, length, partial) / length + eps);
    FOR_SHARE(i, length) put(y, i, (get(x, i) - mean) * scale);
}

KERNEL rms_norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float scale = rsqrt(squares_about(0.0f, x, length, partial) / length + eps);
    FOR_SHARE(i, length) put(y, i, get(x, i) * scale);
}

KERNEL l2_norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float scale = 1.0f / fmax(sqrt(squares_about(0.0f, x, length, partial)), eps);
    FOR_SHARE(i, length) put(y, i, get(x, i) * scale);
}

KERNEL sum_rows(TENSOR(src), TENSOR(dst)) {
    BIND_ROWS;
    const float sum = row_sum(x, length, partial);
    if (get_local_id(0) == 0) put(y, 0, sum);
}

KERNEL mean(TENSOR(src), TENSOR(dst)) {
    BIND_ROWS;
    const float sum = row_sum(x, length, partial);
    if (get_local_id(0) == 0) put(y, 0, sum / length);
}
