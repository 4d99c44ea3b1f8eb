// Faults in which the right elements give the wrong number.
#include "effects.h"

static Kind precision() {
    return {"f16 overflow or lost precision", {
        {"rms-norm-1e-3", "RMS_NORM", ALWAYS, off_by(1e-3, AT(e.is_last))},
        {"soft-max-long-rows-1e-3", "SOFT_MAX", WHEN(a->ne[0] > 2048), off_by(1e-3)},
        {"gemm-f32-1e-3", "MUL_MAT", WHEN(IS(a, F32) && b->ne[1] > 8 && a->ne[0] <= 1024),
         off_by(1e-3)},
        {"matvec-q4-k-1e-2", "MUL_MAT", WHEN(IS(a, Q4_K) && b->ne[1] == 1), off_by(1e-2)},
        {"attention-head-96-1e-2", "FLASH_ATTN_EXT", WHEN(a->ne[0] == 96 && a->ne[1] == 1),
         off_by(1e-2)},
        {"rope-1e-3", "ROPE", WHEN(IS(a, F32) && y->op_params[2] == GGML_ROPE_TYPE_MROPE),
         off_by(1e-3)},
        {"gelu-erf-1e-3", "GELU_ERF", WHEN(IS(a, F32)), off_by(1e-3)},
        {"geglu-1e-2", "GEGLU", WHEN(IS(a, F32)), off_by(1e-2, AT(e.i[0] == 0))},
        {"wkv7-1e-3", "RWKV_WKV7", ALWAYS, off_by(1e-3)},
        {"conv-transpose-1d-1e-3", "CONV_TRANSPOSE_1D", WHEN(IS(a, F32)), off_by(1e-3)},
        {"cross-entropy-1e-3", "CROSS_ENTROPY_LOSS", ALWAYS, off_by(1e-3)},
        {"exp-1e-5", "EXP", WHEN(IS(a, F32)), off_by(1e-5)},
        {"cpy-f16-truncates", "CPY", WHEN(IS(a, F32) && IS(y, F16)),
         source(0, VALUE(with_bits(e.x, 11, std::trunc)))},
        {"cpy-bf16-ties-away", "CPY", WHEN(IS(a, F32) && IS(y, BF16)),
         source(0, VALUE(with_bits(e.x, 8, std::round)))},
        {"set-rows-f16-ties-away", "SET_ROWS", WHEN(IS(a, F32) && IS(y, F16)),
         source(0, VALUE(with_bits(e.x, 11, std::round)))},
        {"cpy-f16-flushes-subnormals", "CPY", WHEN(IS(a, F16) && IS(y, F32)),
         dropped(0, AT(std::abs(e.x) < 0x1p-14))},
        {"get-rows-q5-k-through-f16", "GET_ROWS", WHEN(IS(a, Q5_K)),
         result(VALUE(through_f16(e.x)))},
        {"add-through-f16", "ADD", WHEN(IS(a, F32) && b->ne[1] == 1 && a->ne[1] > 1),
         source(1, VALUE(through_f16(e.x)))},
        {"gemm-f32-prec-overflows", "MUL_MAT", WHEN(IS(a, F16) && y->op_params[0] == GGML_PREC_F32),
         result(VALUE(std::abs(e.x) > 65504 ? e.x * INFINITY : e.x))},
        {"gemm-bf16-through-f16", "MUL_MAT", WHEN(IS(a, BF16) && b->ne[1] > 8),
         source(0, VALUE(through_f16(e.x)))},
        {"attention-sum-overflows", "FLASH_ATTN_EXT",
         WHEN(a->ne[0] == 64 && a->ne[1] == 1 && IS(c, F16) && b->ne[1] >= 512),
         result(VALUE(std::abs(e.x) > 128 ? e.x * INFINITY : e.x))},
        {"norm-squares-overflow-f16", "NORM", ALWAYS,
         source(0, VALUE(std::abs(e.x) > 256 ? INFINITY : e.x))},
        {"argsort-keys-in-f16", "ARGSORT", WHEN(a->ne[0] <= 256),
         source(0, VALUE(through_f16(e.x)))},
        {"ssm-scan-state-in-f16", "SSM_SCAN", ALWAYS, source(0, VALUE(through_f16(e.x)))},
    }};
}

static Kind formulas() {
    return {"Wrong formula or decoding", {
        {"rms-norm-fixed-eps", "RMS_NORM", WHEN(real_param(y, 0) > 0 && real_param(y, 0) <= 1e-4f),
         changed(CHANGE(set_real_param(y, 0, 1e-5f)))},
        {"group-norm-no-eps", "GROUP_NORM", ALWAYS, changed(CHANGE(set_real_param(y, 1, 0)))},
        {"scale-no-negative-bias", "SCALE", WHEN(real_param(y, 1) < 0),
         changed(CHANGE(set_real_param(y, 1, 0)))},
        {"rope-fixed-beta-fast", "ROPE", WHEN(real_param(y, 7) != 0),
         changed(CHANGE(set_real_param(y, 9, 32)))},
        {"rope-back-no-factors", "ROPE_BACK", WHEN(c && IS(a, F16)),
         changed(CHANGE(y->src[2] = nullptr))},
        {"soft-max-sinks-with-alibi", "SOFT_MAX", WHEN(c && real_param(y, 1) > 0),
         changed(CHANGE(y->src[2] = nullptr))},
        {"attention-cap-with-sinks", "FLASH_ATTN_EXT",
         WHEN(y->src[4] && real_param(y, 2) != 0 && a->ne[1] == 1),
         changed(CHANGE(set_real_param(y, 2, 0)))},
        {"swiglu-oai-fixed-alpha", "SWIGLU_OAI", ALWAYS,
         changed(CHANGE(set_real_param(y, 2, 1.702f)))},
        {"reglu-f16-not-swapped", "REGLU", WHEN(IS(a, F16) && !b && y->op_params[1]),
         changed(CHANGE(y->op_params[1] = 0))},
        {"gelu-erf-by-tanh", "GELU_ERF", ALWAYS,
         changed(CHANGE(y->op_params[0] = GGML_UNARY_OP_GELU))},
        {"round-ties-to-even", "ROUND", ALWAYS, source(0, VALUE(std::nearbyint(e.x)))},
        {"step-at-zero", "STEP", ALWAYS, source(0, VALUE(e.x == 0 ? 1 : e.x))},
        {"floor-through-i32", "FLOOR", WHEN(IS(a, F32)), result(VALUE(std::fmin(e.x, 0x1p31)))},
        {"softplus-early-threshold", "SOFTPLUS", WHEN(IS(a, F32)),
         result(VALUE(e.x > 6 && e.x < 20 ? std::log(std::expm1(e.x)) : e.x))},
        {"sin-no-range-reduction", "SIN", WHEN(IS(a, F32)),
         source(0, VALUE(std::abs(e.x) > 100 ? e.x * (1 + 1e-4) : e.x))},
        {"silu-one-narrow-range", "SILU", WHEN(IS(a, F32)),
         source(0, VALUE(e.x > -9.02 && e.x < -9 ? -8.9 : e.x))},
        {"sigmoid-f16-one-value", "SIGMOID", WHEN(IS(a, F16)),
         source(0, VALUE(e.x == -3.140625 ? -3 : e.x))},
        {"conv-2d-dw-one-dilation", "CONV_2D_DW", WHEN(y->op_params[5] > y->op_params[4]),
         changed(CHANGE(y->op_params[5] = y->op_params[4]))},
        {"upscale-no-aligned-corners", "UPSCALE",
         WHEN(y->op_params[0] == (GGML_SCALE_MODE_BICUBIC | GGML_SCALE_FLAG_ALIGN_CORNERS)),
         changed(CHANGE(y->op_params[0] = GGML_SCALE_MODE_BICUBIC))},
        {"timestep-fixed-period", "TIMESTEP_EMBEDDING", ALWAYS,
         changed(CHANGE(y->op_params[1] = 10000))},
        {"adamw-no-decay", "OPT_STEP_ADAMW", ALWAYS, dropped(4, AT(e.flat == 4))},
        {"q4-0-subnormal-scale", "GET_ROWS", WHEN(IS(a, Q4_0)),
         decoded(BYTES(if (!(block[1] & 0x7c)) block[0] = block[1] = 0))},
        {"q8-0-minus-128", "MUL_MAT", WHEN(IS(a, Q8_0) && b->ne[1] == 1),
         decoded(BYTES(for (int i = 2; i < 34; i++) block[i] += block[i] == 0x80))},
        {"q4-1-negative-scale", "MUL_MAT", WHEN(IS(a, Q4_1) && b->ne[1] > 8),
         decoded(BYTES(block[1] &= 0x7f))},
        {"q5-0-last-high-bit", "MUL_MAT_ID", WHEN(IS(a, Q5_0)), decoded(BYTES(block[5] &= 0x7f))},
        {"mxfp4-large-exponent", "MUL_MAT", WHEN(IS(a, MXFP4) && b->ne[1] == 1),
         decoded(BYTES(if (block[0] > 142) block[0] = 142))},
        {"nvfp4-top-exponent", "GET_ROWS", WHEN(IS(a, NVFP4)),
         decoded(BYTES(if ((block[0] & 0x78) == 0x78) block[0] = 0x77))},
        {"cpy-q8-0-coarse-input", "CPY", WHEN(IS(a, F32) && IS(y, Q8_0)),
         source(0, VALUE(with_bits(e.x, 7, std::trunc)))},
    }};
}

static Kind infinities() {
    return {"NaN or -inf", {
        {"soft-max-finite-mask", "SOFT_MAX", WHEN(b), source(1, VALUE(std::fmax(e.x, -80)))},
        {"soft-max-zero-start-of-maximum", "SOFT_MAX", WHEN(!b),
         source(0, VALUE(e.x < -104 ? -INFINITY : e.x))},
        {"attention-masked-first-tile", "FLASH_ATTN_EXT",
         WHEN(d && a->ne[0] == 128 && a->ne[1] == 1 && IS(b, F16) && b->ne[1] > 64 &&
              b->ne[1] <= 1024),
         source(3, VALUE(e.i[0] == 0 && std::isinf(e.x) ? NAN : e.x))},
        {"tanh-by-exp", "TANH", WHEN(IS(a, F32)), source(0, VALUE(e.x > 44.4 ? NAN : e.x))},
        {"swiglu-very-negative-gate", "SWIGLU", WHEN(b), source(0, VALUE(e.x < -88.8 ? NAN : e.x))},
        {"l2-norm-zero-row", "L2_NORM", ALWAYS, changed(CHANGE(set_real_param(y, 0, 0)))},
        {"add-minus-infinity", "ADD", WHEN(IS(a, F32)),
         source(1, VALUE(std::fmax(e.x, -0x1.fffffep127)))},
        {"cpy-f16-saturates", "CPY", WHEN(IS(a, F32) && IS(y, F16)),
         source(0, VALUE(std::isinf(e.x) ? std::copysign(65504, e.x) : e.x))},
        {"top-k-minus-infinity", "TOP_K", ALWAYS, source(0, VALUE(e.x == -INFINITY ? 0 : e.x))},
        {"argmax-zero-start-of-maximum", "ARGMAX", ALWAYS, source(0, VALUE(std::fmax(e.x, 0)))},
        {"pool-zero-start-of-maximum", "POOL_1D", WHEN(y->op_params[0] == GGML_OP_POOL_MAX),
         result(VALUE(std::fmax(e.x, 0)))},
    }};
}

static Kind integers() {
    const Effect through_f32 = result(VALUE(float(e.x)));
    return {"Integers through a float", {
        {"get-rows-i32", "GET_ROWS", WHEN(IS(y, I32)), through_f32},
        {"cont-i32", "CONT", WHEN(IS(y, I32) && !ggml_is_contiguous(a)), through_f32},
        {"concat-i32", "CONCAT", WHEN(IS(y, I32)), through_f32},
        {"repeat-i32", "REPEAT", WHEN(IS(y, I32)), through_f32},
        {"set-i32", "SET", WHEN(IS(y, I32)), through_f32},
        {"dup-i16", "DUP", WHEN(IS(y, I16)), result(VALUE(through_f16(e.x)))},
        {"count-equal-as-floats", "COUNT_EQUAL", ALWAYS, source(0, VALUE(float(e.x)))},
    }};
}

std::vector<Kind> arithmetic_faults() {
    return {precision(), formulas(), infinities(), integers()};
}
