// Element-wise ops on one tensor, computed in f32.
// build: optimize no-lines
#include "include/activations.h"

// `formula` is in terms of the element `x` and of any parameters that follow it.
#define UNARY(name, formula, ...)                                                                  \
    KERNEL unary_##name(TENSOR(src), TENSOR(dst), uint count, ##__VA_ARGS__) {                     \
        BIND(src); BIND(dst);                                                                      \
        FOR_ELEMENT(i, count, dst.ne);                                                             \
        const float x = load(src, i);                                                              \
        store(dst, i, formula);                                                                    \
    }

INLINE float hard_sigmoid_of(float x) { return fmin(1.0f, fmax(0.0f, (x + 3.0f) / 6.0f)); }

INLINE float softplus_of(float x) { return x > 20.0f ? x : log1p(exp(x)); }

// The two slopes come before their softplus, as models store them.
INLINE float xielu_of(float x, float alpha_n, float alpha_p, float beta, float eps) {
    if (x > 0.0f) return softplus_of(alpha_p) * x * x + beta * x;
    return (expm1(fmin(x, eps)) - x) * (beta + softplus_of(alpha_n)) + beta * x;
}

UNARY(abs, fabs(x))
UNARY(neg, -x)
UNARY(sgn, x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : 0.0f)
UNARY(step, x > 0.0f ? 1.0f : 0.0f)
UNARY(floor, floor(x))
UNARY(ceil, ceil(x))
UNARY(round, round(x))
UNARY(trunc, trunc(x))
UNARY(sqr, x * x)
UNARY(sqrt, sqrt(x))
UNARY(exp, exp(x))
UNARY(expm1, expm1(x))
UNARY(log, log(x))
UNARY(sin, sin(x))
UNARY(cos, cos(x))
UNARY(tanh, tanh(x))
UNARY(relu, x > 0.0f ? x : 0.0f)
UNARY(elu, x > 0.0f ? x : expm1(x))
UNARY(sigmoid, sigmoid_of(x))
UNARY(hardsigmoid, hard_sigmoid_of(x))
UNARY(hardswish, x * hard_sigmoid_of(x))
UNARY(softplus, softplus_of(x))
UNARY(silu, silu_of(x))
UNARY(gelu, gelu_of(x))
UNARY(gelu_erf, gelu_erf_of(x))
UNARY(gelu_quick, gelu_quick_of(x))
UNARY(fill, ((void)x, value), float value)
UNARY(scale, x * scale + bias, float scale, float bias)
UNARY(clamp, fmax(fmin(x, high), low), float low, float high)
UNARY(leaky_relu, x > 0.0f ? x : x * slope, float slope)
UNARY(xielu, xielu_of(x, alpha_n, alpha_p, beta, eps), float alpha_n, float alpha_p, float beta,
      float eps)
