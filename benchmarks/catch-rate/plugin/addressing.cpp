// Faults in which elements are taken from the wrong place, or left out.
#include "effects.h"

static Kind strides() {
    return {"Ignores a stride", {
        {"add-row-pitch", "ADD", WHEN(!is_packed(a, 1)), changed(CHANGE(pack(a, 1)))},
        {"mul-f16-b-plane-pitch", "MUL", WHEN(IS(b, F16) && !is_packed(b, 2)),
         changed(CHANGE(pack(b, 2)))},
        {"l2-norm-cube-pitch", "L2_NORM", WHEN(!is_packed(a, 3)), changed(CHANGE(pack(a, 3)))},
        {"rms-norm-long-rows-pitch", "RMS_NORM", WHEN(a->ne[0] >= 1024 && !is_packed(a, 1)),
         changed(CHANGE(pack(a, 1)))},
        {"rope-partial-head-pitch", "ROPE", WHEN(y->op_params[1] < a->ne[0] && !is_packed(a, 2)),
         changed(CHANGE(pack(a, 2)))},
        {"matvec-q5-1-weight-pitch", "MUL_MAT",
         WHEN(IS(a, Q5_1) && b->ne[1] == 1 && !is_packed(a, 1)), changed(CHANGE(pack(a, 1)))},
        {"gemm-f16-b-pitch", "MUL_MAT", WHEN(IS(a, F16) && b->ne[1] > 32 && !is_packed(b, 1)),
         changed(CHANGE(pack(b, 1)))},
        {"experts-ids-pitch", "MUL_MAT_ID", WHEN(IS(a, Q8_0) && !is_packed(c, 1)),
         changed(CHANGE(pack(c, 1)))},
        {"attention-q8-v-batch-pitch", "FLASH_ATTN_EXT",
         WHEN(IS(c, Q8_0) && a->ne[1] >= 32 && !is_packed(c, 1)), changed(CHANGE(pack(c, 1)))},
        {"get-rows-index-pitch", "GET_ROWS", WHEN(!is_packed(b, 1)), changed(CHANGE(pack(b, 1)))},
        {"set-rows-bf16-source-pitch", "SET_ROWS", WHEN(IS(y, BF16) && !is_packed(a, 2)),
         changed(CHANGE(pack(a, 2)))},
        {"cpy-f16-destination-pitch", "CPY", WHEN(IS(a, F32) && IS(y, F16) && !is_packed(y, 3)),
         changed(CHANGE(pack(y, 3)))},
        {"concat-dim-2-b-pitch", "CONCAT", WHEN(y->op_params[0] == 2 && !is_packed(b, 1)),
         changed(CHANGE(pack(b, 1)))},
        {"swiglu-gate-pitch", "SWIGLU", WHEN(b && a->nb[1] != b->nb[1]),
         changed(CHANGE(b->nb[1] = a->nb[1]))},
        {"pool-2d-plane-pitch", "POOL_2D", WHEN(!is_packed(a, 1)), changed(CHANGE(pack(a, 1)))},
        {"out-prod-b-pitch", "OUT_PROD", WHEN(!is_packed(b, 2)), changed(CHANGE(pack(b, 2)))},
    }};
}

static Kind limits() {
    return {"Work-group or grid limit", {
        {"soft-max-group-of-512", "SOFT_MAX", WHEN(a->ne[0] == 1024), unwritten(AT(e.i[0] >= 512))},
        {"norm-grid-y", "NORM", WHEN(a->ne[1] > 65535), unwritten(AT(e.i[1] >= 65535))},
        {"add-grid-z-of-two-dims", "ADD",
         WHEN(y->ne[2] > 1 && y->ne[3] > 1 && y->ne[2] * y->ne[3] > 65535),
         unwritten(AT(e.i[3] * e.ne[2] + e.i[2] >= 65535))},
        {"silu-grid-of-a-million", "SILU", WHEN(ggml_nelements(y) > 1 << 20),
         unwritten(AT(e.flat >= 1 << 20))},
        {"get-rows-q4-0-grid", "GET_ROWS", WHEN(IS(a, Q4_0) && b->ne[0] > 65535),
         unwritten(AT(e.i[1] >= 65535))},
        {"argsort-one-group", "ARGSORT", WHEN(a->ne[0] > 1024 && a->ne[0] <= 2048),
         unwritten(AT(e.i[0] >= 1024))},
        {"gemm-q6-k-columns-past-512", "MUL_MAT", WHEN(IS(a, Q6_K) && b->ne[1] > 512),
         unwritten(AT(e.i[1] >= 512))},
        {"experts-tokens-past-1024", "MUL_MAT_ID", WHEN(IS(a, Q4_K) && y->ne[1] * y->ne[2] > 1024),
         unwritten(AT(e.i[2] * e.ne[1] + e.i[1] >= 1024))},
        {"rope-f16-heads-past-768", "ROPE", WHEN(IS(a, F16) && a->ne[1] > 768),
         unwritten(AT(e.i[1] >= 768))},
        {"wkv6-channels-past-1024", "RWKV_WKV6", WHEN(y->ne[0] > 1024),
         unwritten(AT(e.i[0] >= 1024))},
        {"arange-grid", "ARANGE", WHEN(y->ne[0] > 65535), unwritten(AT(e.flat >= 65535))},
        {"im2col-grid-y", "IM2COL", WHEN(y->ne[1] > 65535), unwritten(AT(e.i[1] >= 65535))},
    }};
}

static Kind offsets() {
    return {"View offset or alignment", {
        {"add-b-offset-of-a", "ADD", WHEN(b->view_offs > 0 && a->view_offs == 0),
         changed(CHANGE(align_down(b, SIZE_MAX)))},
        {"scale-vector-loads", "SCALE", WHEN(a->view_offs % 16),
         changed(CHANGE(align_down(a, 16)))},
        {"matvec-f16-odd-pitch", "MUL_MAT",
         WHEN(IS(a, F16) && b->ne[1] == 1 && a->ne[0] >= 128 && a->nb[1] % 4),
         off_by(1, AT(e.i[0] % 2))},
        {"cpy-f16-destination-offset", "CPY", WHEN(IS(y, F16) && y->view_offs % 4),
         changed(CHANGE(align_down(y, 4)))},
        {"soft-max-mask-offset", "SOFT_MAX", WHEN(b && b->view_offs),
         changed(CHANGE(align_down(b, SIZE_MAX)))},
        {"rope-position-offset", "ROPE", WHEN(b->view_offs),
         changed(CHANGE(align_down(b, SIZE_MAX)))},
        {"attention-k-offset", "FLASH_ATTN_EXT", WHEN(b->view_offs % 16),
         changed(CHANGE(align_down(b, 16)))},
        {"gelu-long-rows-vector-loads", "GELU",
         WHEN(a->ne[0] >= 256 && a->ne[0] % 4 == 0 && a->view_offs % 16),
         changed(CHANGE(align_down(a, 16)))},
    }};
}

static Kind tails() {
    return {"Tail of a tile", {
        {"gemm-f32-last-k", "MUL_MAT", WHEN(IS(a, F32) && a->ne[0] > 1024 && a->ne[0] % 8),
         dropped(1, AT(e.ends(0)))},
        {"matvec-q4-0-odd-block", "MUL_MAT",
         WHEN(IS(a, Q4_0) && b->ne[1] == 1 && a->ne[0] > 2048 && a->ne[0] % 64),
         dropped(1, AT(e.in_tail(0, 64)))},
        {"gemm-q5-k-corner", "MUL_MAT", WHEN(IS(a, Q5_K) && y->ne[0] > 64 && y->ne[1] > 64),
         unwritten(AT(e.in_tail(0, 64) && e.in_tail(1, 64)))},
        {"matvec-iq4-nl-seven-columns", "MUL_MAT", WHEN(IS(a, IQ4_NL) && b->ne[1] == 7),
         unwritten(AT(e.is_last))},
        {"attention-head-80-tail", "FLASH_ATTN_EXT", WHEN(a->ne[0] == 80 && a->ne[1] == 1),
         dropped(0, AT(e.ends(0)))},
        {"attention-long-context-last-value", "FLASH_ATTN_EXT",
         WHEN(b->ne[1] > 4096 && b->ne[1] % 256), dropped(2, AT(e.ends(1)))},
        {"sum-rows-long-tail", "SUM_ROWS", WHEN(a->ne[0] > 4096 && a->ne[0] % 4),
         dropped(0, AT(e.ends(0)))},
        {"rms-norm-large-batch-tail", "RMS_NORM", WHEN(a->ne[0] > 1024 && ggml_nrows(a) > 128),
         unwritten(AT(e.in_tail(0, 4)))},
        {"cont-transposed-tile", "CONT",
         WHEN(ggml_is_transposed(a) && a->ne[0] > 32 && a->ne[1] > 32),
         unwritten(AT(e.in_tail(0, 32) && e.in_tail(1, 32)))},
        {"tanh-f16-odd-count", "TANH",
         WHEN(IS(a, F16) && ggml_nelements(a) > 2048 && ggml_nelements(a) % 2),
         unwritten(AT(e.is_last))},
        {"ssm-conv-token-chunk", "SSM_CONV", WHEN(y->ne[1] > 32 && y->ne[0] >= 128),
         unwritten(AT(e.in_tail(1, 32)))},
        {"delta-net-chunk-of-64", "GATED_DELTA_NET", WHEN(c->ne[2] > 64 && c->ne[0] >= 64),
         dropped(2, AT(e.in_tail(2, 64)))},
        {"conv-2d-channel-tail", "CONV_2D", WHEN(b->ne[2] > 16 && b->ne[2] % 16 && a->ne[0] == 3),
         dropped(1, AT(e.ends(2)))},
        {"count-equal-tail", "COUNT_EQUAL",
         WHEN(ggml_nelements(a) > 4096 && ggml_nelements(a) % 128),
         source(0, VALUE(e.is_last ? e.x + 1 : e.x))},
    }};
}

static Kind sub_groups() {
    return {"Assumed sub-group size", {
        {"soft-max-first-256", "SOFT_MAX", WHEN(a->ne[0] > 256 && !b),
         maximum_over(AT(e.i[0] % 1024 < 256))},
        {"soft-max-lane-31", "SOFT_MAX", WHEN(a->ne[0] >= 32 && !b),
         maximum_over(AT(e.i[0] % 32 != 31))},
        {"argmax-one-sub-group-lost", "ARGMAX", WHEN(a->ne[0] >= 1024),
         source(0, VALUE(e.i[0] % 1024 / 32 == 17 ? -INFINITY : e.x))},
        {"top-k-lane-63", "TOP_K", WHEN(a->ne[0] > 2048 && y->ne[0] <= 8),
         source(0, VALUE(e.i[0] % 64 == 63 ? -INFINITY : e.x))},
        {"mean-upper-lanes", "MEAN", WHEN(a->ne[0] > 16 && a->ne[0] < 32),
         dropped(0, AT(e.i[0] >= 16))},
        {"matvec-q2-k-upper-lanes", "MUL_MAT",
         WHEN(IS(a, Q2_K) && b->ne[1] == 1 && a->ne[0] > 4096),
         dropped(1, AT(e.i[0] / 256 % 32 >= 16))},
        {"cumsum-carry-between-sub-groups", "CUMSUM", WHEN(a->ne[0] > 512),
         dropped(0, AT(e.i[0] == 511))},
    }};
}

static Kind narrow_indices() {
    return {"Narrow index", {
        {"get-rows-16-bit-index", "GET_ROWS", WHEN(a->ne[1] > 65536),
         source(1, VALUE(uint16_t(int64_t(e.x))))},
        {"set-rows-16-bit-index", "SET_ROWS", WHEN(IS(y, F16) && y->ne[1] > 65536),
         source(1, VALUE(uint16_t(int64_t(e.x))))},
        {"experts-8-bit-id", "MUL_MAT_ID", WHEN(a->ne[2] > 256),
         source(2, VALUE(uint8_t(int64_t(e.x))))},
        {"add-id-8-bit-id", "ADD_ID", WHEN(b->ne[1] > 256),
         source(2, VALUE(uint8_t(int64_t(e.x))))},
        {"rope-16-bit-position", "ROPE", WHEN(y->op_params[2] == GGML_ROPE_TYPE_NEOX && IS(a, F16)),
         source(1, VALUE(uint16_t(int64_t(e.x))))},
        {"argsort-16-bit-index", "ARGSORT", WHEN(a->ne[0] > 32768),
         result(VALUE(int16_t(int64_t(e.x))))},
        {"argmax-16-bit-index", "ARGMAX", WHEN(a->ne[0] > 65536),
         result(VALUE(uint16_t(int64_t(e.x))))},
        {"top-k-16-bit-index", "TOP_K", WHEN(a->ne[0] > 65536),
         result(VALUE(uint16_t(int64_t(e.x))))},
        {"count-equal-16-bit-count", "COUNT_EQUAL", WHEN(ggml_nelements(a) > 65535),
         result(VALUE(uint16_t(int64_t(e.x))))},
        {"roll-8-bit-shift", "ROLL", WHEN(std::abs(y->op_params[0]) > 127),
         changed(CHANGE(y->op_params[0] = int8_t(y->op_params[0])))},
        {"diag-mask-8-bit-past", "DIAG_MASK_INF", WHEN(y->op_params[0] > 255),
         changed(CHANGE(y->op_params[0] &= 255))},
    }};
}

static Kind batches() {
    return {"Broadcast or batch dim", {
        {"div-broadcast-dim-3-only", "DIV", WHEN(b->ne[2] == 1 && b->ne[3] > 1),
         changed(CHANGE(b->ne[3] = 1))},
        {"sub-repeat-is-not-modulo", "SUB", WHEN(b->ne[1] > 1 && b->ne[1] < a->ne[1]),
         changed(CHANGE(b->ne[1] = 1))},
        {"gemm-q8-0-dim-3-only", "MUL_MAT", WHEN(IS(a, Q8_0) && a->ne[2] == 1 && a->ne[3] > 1),
         changed(CHANGE(a->nb[3] = 0))},
        {"soft-max-mask-per-sequence", "SOFT_MAX", WHEN(b && b->ne[2] == 1 && b->ne[3] > 1),
         changed(CHANGE(b->nb[3] = 0))},
        {"attention-mask-per-head", "FLASH_ATTN_EXT", WHEN(d && d->ne[2] > 1),
         changed(CHANGE(d->nb[2] = 0))},
        {"attention-seven-heads-per-group", "FLASH_ATTN_EXT", WHEN(a->ne[2] == 7 * b->ne[2]),
         unwritten(AT(e.i[1] % 7 == 6))},
        {"acc-three-dims", "ACC", WHEN(b->ne[3] > 1), dropped(1, AT(e.i[3] > 0))},
        {"repeat-back-dims-0-and-3", "REPEAT_BACK",
         WHEN(a->ne[0] > y->ne[0] && a->ne[3] > y->ne[3]), dropped(0, AT(e.is_last))},
        {"wkv7-state-of-third-sequence", "RWKV_WKV7", WHEN(y->src[6]->ne[1] > 2),
         dropped(6, AT(e.i[1] >= 2))},
        {"ssm-scan-groups", "SSM_SCAN", WHEN(y->src[4]->ne[1] > 1 && b->ne[3] > 1),
         dropped(4, AT(e.i[1] > 0 && e.i[3] > 0))},
    }};
}

std::vector<Kind> addressing_faults() {
    return {strides(), limits(), offsets(), tails(), sub_groups(), narrow_indices(), batches()};
}
