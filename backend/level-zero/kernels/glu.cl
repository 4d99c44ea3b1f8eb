// Gated linear units. The gate and the value are two tensors, or the halves of each row of one.
// build: optimize no-lines
#include "include/activations.h"

INLINE float2 gate_and_value(tensor a, tensor b, uint4 i, uint swapped) {
    if (b.data) return (float2)(load(a, i), load(b, i));
    const float2 halves = (float2)(load(a, i), load(a, (uint4)(i.x + a.ne.x / 2, i.yzw)));
    return swapped ? halves.yx : halves;
}

// `formula` is in terms of `gate`, `value` and any parameters that follow it.
#define GLU(name, formula, ...)                                                                    \
    KERNEL name(TENSOR(a), TENSOR(b), TENSOR(dst), uint count, uint swapped, ##__VA_ARGS__) {      \
        BIND(a); BIND(b); BIND(dst);                                                               \
        FOR_ELEMENT(i, count, dst.ne);                                                             \
        const float2 pair = gate_and_value(a, b, i, swapped);                                      \
        const float gate = pair.x, value = pair.y;                                                 \
        store(dst, i, formula);                                                                    \
    }

INLINE float swish_of(float x, float alpha) { return x / (1.0f + exp(-alpha * x)); }

INLINE float limited(float x, float limit) { return fmax(fmin(x, limit), -limit); }

GLU(reglu, gate > 0.0f ? gate * value : 0.0f)
GLU(geglu, gelu_of(gate) * value)
GLU(geglu_erf, gelu_erf_of(gate) * value)
GLU(geglu_quick, gelu_quick_of(gate) * value)
GLU(swiglu, silu_of(gate) * value)
GLU(swiglu_clamp, silu_of(fmin(gate, limit)) * limited(value, limit), float limit)
GLU(swiglu_oai, swish_of(fmin(gate, limit), alpha) * (limited(value, limit) + 1.0f), float alpha,
    float limit)
