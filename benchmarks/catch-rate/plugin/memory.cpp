// Faults that touch other memory, or depend on what ran before.
#include "effects.h"

static Kind stray_writes() {
    return {"Write out of bounds", {
        {"relu-whole-vectors", "RELU", WHEN(IS(y, F32) && ggml_nelements(y) % 4), writes_after(4)},
        {"cpy-f16-whole-words", "CPY", WHEN(IS(y, F16) && ggml_nelements(y) % 2), writes_after(2)},
        {"matvec-q3-k-extra-row", "MUL_MAT", WHEN(IS(a, Q3_K) && b->ne[1] == 1 && a->ne[1] % 2),
         writes_after(4)},
        {"argmax-slab-of-512", "ARGMAX", WHEN(a->ne[1] > 512 && a->ne[1] % 512), writes_after(4)},
        {"pad-before-start", "PAD", WHEN(y->op_params[0] > 0), writes_before()},
        {"cpy-into-row-gap", "CPY",
         WHEN(IS(y, F32) && y->nb[0] == 4 && y->ne[0] % 4 && y->ne[1] > 1 && !is_packed(y, 1) &&
              !ggml_is_permuted(y)),
         writes_after_row()},
        {"sum-rows-2-kib-away", "SUM_ROWS", WHEN(a->ne[1] % 2), writes_after(4, 2048)},
        {"top-k-scratch-in-input", "TOP_K", WHEN(a->ne[0] > 1024), clobbers(0)},
        {"gla-state-in-input", "GATED_LINEAR_ATTN", ALWAYS, clobbers(4)},
    }};
}

static Kind stray_reads() {
    return {"Read out of bounds", {
        {"gemm-f16-times-zero", "MUL_MAT",
         WHEN(IS(a, F16) && a->ne[0] % 32 && b->ne[1] > 1 && a->ne[0] < 512), reads_after(1, 0)},
        {"sum-one-more", "SUM", WHEN(ggml_nelements(a) % 32), reads_after(0, 1)},
        {"conv-3d-times-zero", "CONV_3D", WHEN(y->op_params[3] > 0 && y->op_params[0] > 1),
         reads_after(1, 0)},
        {"upscale-edge-times-zero", "UPSCALE",
         WHEN((y->op_params[0] & 0xff) == GGML_SCALE_MODE_BILINEAR), reads_after(0, 0)},
        {"solve-tri-times-zero", "SOLVE_TRI", WHEN(a->ne[0] % 32), reads_after(0, 0)},
    }};
}

static Kind uninitialised() {
    const Effect scales_old = result(VALUE(e.x + 0 * e.old));
    return {"Uninitialised memory", {
        {"gemm-bf16-beta-zero", "MUL_MAT", WHEN(IS(a, BF16) && b->ne[1] > 8), scales_old},
        {"out-prod-beta-zero", "OUT_PROD", WHEN(IS(a, F32)), scales_old},
        {"timestep-odd-column", "TIMESTEP_EMBEDDING", WHEN(y->op_params[0] % 2),
         unwritten(AT(e.ends(0)))},
        {"get-rows-back-unused-rows", "GET_ROWS_BACK", ALWAYS, unwritten(AT(e.x == 0))},
        {"diag-zeros", "DIAG", WHEN(y->ne[0] > 32), unwritten(AT(e.i[0] > e.i[1] + 32))},
        {"argsort-last-segment", "ARGSORT", WHEN(a->ne[0] > 1024 && ggml_nrows(a) % 256 == 0),
         unwritten(AT(e.is_last))},
        {"fill-zero-is-skipped", "FILL", WHEN(real_param(y, 0) == 0), unwritten(AT(true))},
    }};
}

static Kind barriers() {
    const Effect stale = unwritten(AT(e.flat == e.ne[0] / 2));
    return {"Missing barrier", {
        {"soft-max-one-in-20", "SOFT_MAX", WHEN(a->ne[0] > 32),
         one_in(20, off_by(0.01, AT(e.flat < 32)))},
        {"norm-one-in-50", "NORM", WHEN(a->ne[0] >= 1024),
         one_in(50, off_by(0.01, AT(e.flat < 32)))},
        {"gemm-q4-k-one-in-20", "MUL_MAT", WHEN(IS(a, Q4_K) && b->ne[1] > 8), one_in(20, stale)},
        {"attention-one-in-10", "FLASH_ATTN_EXT",
         WHEN(a->ne[0] == 256 && IS(b, F16) && a->ne[1] > 1 && b->ne[1] > 64 && b->ne[1] <= 1024),
         one_in(10, stale)},
        {"cumsum-one-in-100", "CUMSUM", WHEN(a->ne[0] > 32), one_in(100, stale)},
    }};
}

static Kind waits() {
    return {"Missing wait", {
        {"add-overtakes-product", "MUL_MAT+ADD", WHEN(y->ne[1] > 1), overtakes()},
        {"product-overtakes-norm", "RMS_NORM+MUL_MAT", ALWAYS, overtakes()},
        {"set-rows-overtakes-rope", "ROPE+SET_ROWS", ALWAYS, one_in(10, overtakes())},
        {"product-overtakes-soft-max", "SOFT_MAX+MUL_MAT", ALWAYS, overtakes()},
    }};
}

static Kind fusions() {
    return {"Fusion", {
        {"norm-weight-offset", "RMS_NORM+MUL", WHEN(b->view_offs),
         changed(CHANGE(align_down(b, SIZE_MAX)))},
        {"norm-weight-is-one-row", "RMS_NORM+MUL", WHEN(b->ne[1] == 1 && b->ne[2] > 1),
         changed(CHANGE(b->ne[2] = 1))},
        {"norm-as-second-operand", "RMS_NORM+MUL", WHEN(b->op == GGML_OP_RMS_NORM),
         changed(CHANGE(y->src[0] = b))},
        {"bias-is-one-column", "MUL_MAT+ADD", WHEN(b->ne[1] > 1), changed(CHANGE(b->ne[1] = 1))},
        {"gate-and-up-swapped", "MUL_MAT+GEGLU", WHEN(b && y->ne[1] == 1),
         changed(CHANGE(std::swap(y->src[0], y->src[1])))},
        {"gate-over-its-input", "MUL_MAT+SWIGLU", ALWAYS, rereads(1, AT(e.is_last))},
        {"add-chain-broadcast", "ADD+ADD", WHEN(!ggml_are_same_shape(a, b)),
         dropped(1, AT(e.is_last))},
        {"sum-is-not-stored", "ADD+RMS_NORM", ALWAYS, loses_intermediate()},
        {"softcap-no-bias", "TANH+SCALE", WHEN(real_param(y, 1) != 0),
         changed(CHANGE(set_real_param(y, 1, 0)))},
        {"gated-silu-long-rows", "SILU+MUL", WHEN(y->ne[0] > 4096), unwritten(AT(e.is_last))},
    }};
}

static Kind aliasing() {
    return {"In-place aliasing", {
        {"rope-second-half", "ROPE", WHEN(y->op_params[2] == GGML_ROPE_TYPE_NEOX),
         rereads(0, AT(e.i[0] >= e.ne[0] / 2))},
        {"sub-over-b", "SUB", ALWAYS, rereads(1, AT(e.is_last))},
        {"rms-norm-long-rows", "RMS_NORM", WHEN(a->ne[0] > 1024),
         only_if(WHEN(a->data == y->data), off_by(0.01, AT(e.i[0] >= 1024)))},
        {"soft-max-with-mask", "SOFT_MAX", WHEN(b), rereads(0, AT(e.ends(0)))},
        {"sqr-overlapping-tail", "SQR", WHEN(ggml_nelements(a) % 4), rereads(0, AT(e.is_last))},
        {"silu-back-over-gradient", "SILU_BACK", ALWAYS, rereads(0, AT(e.flat == 0))},
    }};
}

static Kind weight_state() {
    return {"State kept in a weight", {
        {"q8-0-then-gemm", "MUL_MAT", WHEN(IS(a, Q8_0) && ggml_is_contiguous(a)),
         rearranges(WHEN(b->ne[1] > 8))},
        {"q6-k-then-small-batch", "MUL_MAT", WHEN(IS(a, Q6_K) && ggml_is_contiguous(a)),
         rearranges(WHEN(b->ne[1] > 1 && b->ne[1] <= 8))},
        {"q4-0-then-get-rows", "MUL_MAT|GET_ROWS",
         WHEN(IS(a, Q4_0) && ggml_is_contiguous(a) && ggml_is_matrix(a)),
         rearranges(WHEN(y->op == GGML_OP_GET_ROWS))},
        {"experts-then-batch", "MUL_MAT_ID", WHEN(IS(a, Q5_K) && ggml_is_contiguous(a)),
         rearranges(WHEN(y->ne[2] > 1))},
        {"q5-0-stale-after-upload", "MUL_MAT", WHEN(IS(a, Q5_0)), caches(0)},
        {"conv-2d-stale-kernel", "CONV_2D", WHEN(a->ne[0] == 3 && a->ne[1] == 3), caches(0)},
        {"activations-stale", "MUL_MAT", WHEN(IS(a, Q4_1)), caches(1)},
    }};
}

static Kind false_claims() {
    return {"False claim of support", {
        {"product-of-tq2-0", "MUL_MAT", WHEN(IS(a, TQ2_0) && b->ne[1] > 8), aborts()},
        {"mul-permuted-b", "MUL", WHEN(b->nb[0] != ggml_type_size(b->type)), aborts()},
        {"group-norm-ragged-groups", "GROUP_NORM", WHEN(a->ne[2] % y->op_params[0]), aborts()},
        {"attention-unequal-types", "FLASH_ATTN_EXT", WHEN(IS(b, Q8_0) && IS(c, Q4_0)), aborts()},
        {"ssm-conv-width-5", "SSM_CONV", WHEN(b->ne[0] == 5), aborts()},
        {"wkv6-head-128", "RWKV_WKV6", WHEN(a->ne[0] == 128), aborts()},
    }};
}

std::vector<Kind> memory_faults() {
    return {stray_writes(), stray_reads(), uninitialised(), barriers(), waits(),
            fusions(), aliasing(), weight_state(), false_claims()};
}
