// The short convolution of state-space layers.
// build: optimize no-lines
#include "include/tensor.h"

// Each channel has its own filter, which slides along the tokens.
KERNEL ssm_conv(TENSOR(src), TENSOR(filter), TENSOR(dst), uint count) {
    BIND(src); BIND(filter); BIND(dst);
    FOR_ELEMENT(i, count, dst.ne);
    const address window = at(src, (uint4)(i.yxz, 0)), taps = row_at(filter, (uint3)(i.x, 0, 0));
    float sum = 0.0f;
    for (uint tap = 0; tap < filter.ne.x; tap++)
        sum += read_float(F32, window + tap * src.nb.x) * read_float(F32, taps + tap * filter.nb.x);
    *(global float *)at(dst, i) = sum;
}
