// Normalisations and sums of f32 rows of unit stride, one work-group for each row. A work-item
// writes only the elements that it read, so they also work in place.
// build: optimize no-lines
#include "include/reduce.h"

#define BIND_ROWS                                                                                  \
    local float partial[LANES];                                                                    \
    BIND(src); BIND(dst);                                                                          \
    const uint length = src.ne.x;                                                                  \
    global const float *x = (global float *)row_at(src, group_index());                            \
    global float *y = (global float *)row_at(dst, group_index())

INLINE float row_sum(global const float *x, uint length, local float *partial) {
    float sum = 0.0f;
    FOR_SHARE(i, length) sum += x[i];
    return group_sum(sum, partial);
}

INLINE float squares_about(float center, global const float *x, uint length, local float *partial) {
    float sum = 0.0f;
    FOR_SHARE(i, length) {
        const float distance = x[i] - center;
        sum += distance * distance;
    }
    return group_sum(sum, partial);
}

// Two passes, since the mean of squares less the square of the mean cancels badly.
KERNEL norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float mean = row_sum(x, length, partial) / length;
    const float scale = rsqrt(squares_about(mean, x, length, partial) / length + eps);
    FOR_SHARE(i, length) y[i] = (x[i] - mean) * scale;
}

KERNEL rms_norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float scale = rsqrt(squares_about(0.0f, x, length, partial) / length + eps);
    FOR_SHARE(i, length) y[i] = x[i] * scale;
}

KERNEL l2_norm(TENSOR(src), TENSOR(dst), float eps) {
    BIND_ROWS;
    const float scale = 1.0f / fmax(sqrt(squares_about(0.0f, x, length, partial)), eps);
    FOR_SHARE(i, length) y[i] = x[i] * scale;
}

KERNEL sum_rows(TENSOR(src), TENSOR(dst)) {
    BIND_ROWS;
    const float sum = row_sum(x, length, partial);
    if (get_local_id(0) == 0) *y = sum;
}

KERNEL mean(TENSOR(src), TENSOR(dst)) {
    BIND_ROWS;
    const float sum = row_sum(x, length, partial);
    if (get_local_id(0) == 0) *y = sum / length;
}
