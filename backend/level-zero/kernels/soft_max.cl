// Softmax of f32 rows, one work-group for each. The destination holds the logits and then their
// exponentials between the passes, and a work-item keeps to its own elements throughout.
// build: optimize no-lines
#include "include/alibi.h"
#include "include/reduce.h"

KERNEL soft_max(TENSOR(src), TENSOR(mask), TENSOR(sinks), TENSOR(dst), float scale,
                float max_bias) {
    local float partial[LANES];
    BIND(src); BIND(mask); BIND(sinks); BIND(dst);
    const uint3 row = group_index();
    const uint length = src.ne.x, head = row.y;
    const address x = row_at(src, row);
    const address bias = mask.data ? row_at(mask, (uint3)(row.x, row.yz % mask.ne.zw)) : 0;
    global float *y = (global float *)row_at(dst, row);
    const float slope = alibi_slope(max_bias, head, src.ne.z);
    // A sink is one more logit, whose probability is dropped.
    const float sink = sinks.data ? load(sinks, (uint4)(head, 0, 0, 0)) : -INFINITY;

    float peak = sink;
    FOR_SHARE(i, length) {
        float logit = *(global float *)(x + i * src.nb.x) * scale;
        if (mask.data) logit += slope * read_float(mask.type, bias + i * mask.nb.x);
        y[i] = logit;
        peak = fmax(peak, logit);
    }
    peak = group_max(peak, partial);

    float sum = 0.0f;
    FOR_SHARE(i, length) sum += y[i] = exp(y[i] - peak);
    const float inverse = 1.0f / (group_sum(sum, partial) + exp(sink - peak));
    FOR_SHARE(i, length) y[i] *= inverse;
}
