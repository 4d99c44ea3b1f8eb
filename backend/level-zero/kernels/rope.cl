// Rotary position embedding. Each work-item rotates one pair of channels, or copies one.
// build: optimize no-lines
#include "include/tensor.h"

// ggml's numbers for the modes. The last three have four positions for each token.
enum { NORMAL = 0, NEOX = 2, MROPE = 8, VISION = 24, IMROPE = 40 };

// Which of a token's positions a pair turns by, and the power of the base frequency.
INLINE uint2 axis_and_power(uint mode, uint pair, uint4 sections) {
    if (!(mode & MROPE)) return (uint2)(0, pair);
    const uint second = sections.x, third = second + sections.y, fourth = third + sections.z;
    const uint sector = pair % (fourth + sections.w);
    if (mode == IMROPE) {
        const uint axis = sector % 3;
        const uint size = axis == 0 ? sections.x : axis == 1 ? sections.y : sections.z;
        return (uint2)(sector < 3 * size ? axis : 3, pair);
    }
    const uint axis = (sector >= second) + (sector >= third) + (sector >= fourth);
    const uint start = axis == 0 ? 0 : axis == 1 ? second : axis == 2 ? third : fourth;
    return (uint2)(axis, mode == VISION ? sector - start : pair);
}

// The pair that makes `turns` full turns over the original context.
INLINE float pair_with_turns(float turns, uint n_dims, uint n_ctx_orig, float freq_base) {
    return n_dims * log(n_ctx_orig / (turns * 2.0f * M_PI_F)) / (2.0f * log(freq_base));
}

KERNEL rope(TENSOR(src), TENSOR(positions), TENSOR(factors), TENSOR(dst), uint pairs, uint mode,
            uint n_dims, uint n_offs, uint4 sections, uint n_ctx_orig, float freq_base,
            float freq_scale, float ext_factor, float attn_factor, float beta_fast,
            float beta_slow) {
    BIND(src); BIND(positions); BIND(factors); BIND(dst);
    FOR_ELEMENT(i, pairs, (uint4)(src.ne.x / 2, src.ne.yzw));
    const uint rotated = mode == VISION ? n_dims : n_dims / 2;
    const uint start = mode == VISION ? 0 : n_offs;
    // This wraps round for the channels before `start`.
    const uint pair = i.x - start / 2;
    const bool is_split = pair < rotated && mode != NORMAL;
    const uint4 first = (uint4)(is_split ? start + pair : 2 * i.x, i.yzw);
    const uint4 second = (uint4)(first.x + (is_split ? rotated : 1), i.yzw);
    float2 x = (float2)(load(src, first), load(src, second));

    if (pair < rotated) {
        const uint2 plan = axis_and_power(mode, pair, sections);
        const int position = load_index(positions, (uint4)(i.z + plan.x * src.ne.z, 0, 0, 0));
        float angle = position * pow(freq_base, -2.0f * plan.y / n_dims);
        if (factors.data) angle /= load(factors, (uint4)(pair, 0, 0, 0));

        // YaRN leaves the fast pairs unscaled, scales the slow ones, and blends those between.
        float unscaled = 0.0f, magnitude = attn_factor;
        if (ext_factor != 0.0f) {
            const float fast = pair_with_turns(beta_fast, n_dims, n_ctx_orig, freq_base);
            const float slow = pair_with_turns(beta_slow, n_dims, n_ctx_orig, freq_base);
            const float low = fmax(floor(fast), 0.0f), high = fmin(ceil(slow), n_dims - 1.0f);
            const float ramp = (pair - low) / fmax(high - low, 0.001f);
            unscaled = (1.0f - fmin(fmax(ramp, 0.0f), 1.0f)) * ext_factor;
            magnitude *= 1.0f - 0.1f * log(freq_scale);
        }
        angle *= freq_scale * (1.0f - unscaled) + unscaled;
        const float c = cos(angle) * magnitude, s = sin(angle) * magnitude;
        x = (float2)(x.x * c - x.y * s, x.x * s + x.y * c);
    }
    store(dst, first, x.x);
    store(dst, second, x.y);
}
