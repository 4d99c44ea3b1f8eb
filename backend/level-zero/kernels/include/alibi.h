// ALiBi, which scales the mask differently for each head.
#pragma once
#include "tensor.h"

// The slopes fall geometrically over the first 2^n heads, and the others lie between them.
INLINE float alibi_slope(float max_bias, uint head, uint heads) {
    if (max_bias <= 0.0f) return 1.0f;
    const uint first = 1u << (31 - clz(heads));
    const float steps = head < first ? head + 1.0f : head - first + 0.5f;
    return exp2(-max_bias * steps / first);
}
