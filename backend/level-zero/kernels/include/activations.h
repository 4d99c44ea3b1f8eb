// The activations that are both ops of their own and the gates of gated linear units.
#pragma once
#include "tensor.h"

INLINE float sigmoid_of(float x) { return 1.0f / (1.0f + exp(-x)); }

INLINE float silu_of(float x) { return x / (1.0f + exp(-x)); }

INLINE float gelu_of(float x) {
    const float sqrt_2_over_pi = 0.7978845608f;
    return 0.5f * x * (1.0f + tanh(sqrt_2_over_pi * x * (1.0f + 0.044715f * x * x)));
}

INLINE float gelu_erf_of(float x) { return 0.5f * x * (1.0f + erf(x * M_SQRT1_2_F)); }

INLINE float gelu_quick_of(float x) { return x * sigmoid_of(1.702f * x); }
