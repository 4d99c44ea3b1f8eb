#include "effects.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>

#include "ggml-backend.h"

namespace {

template <typename T> T read(const char *at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
}

template <typename T> void write(char *at, T value) { std::memcpy(at, &value, sizeof value); }

double load(ggml_type type, const char *at) {
    switch (type) {
    case GGML_TYPE_F32: return read<float>(at);
    case GGML_TYPE_F16: return ggml_fp16_to_fp32(read<ggml_fp16_t>(at));
    case GGML_TYPE_BF16: return ggml_bf16_to_fp32(read<ggml_bf16_t>(at));
    case GGML_TYPE_I16: return read<int16_t>(at);
    case GGML_TYPE_I32: return read<int32_t>(at);
    case GGML_TYPE_I64: return double(read<int64_t>(at));
    default: return 0;
    }
}

void store(ggml_type type, char *at, double x) {
    switch (type) {
    case GGML_TYPE_F32: return write(at, float(x));
    case GGML_TYPE_F16: return write(at, ggml_fp32_to_fp16(float(x)));
    case GGML_TYPE_BF16: return write(at, ggml_fp32_to_bf16(float(x)));
    case GGML_TYPE_I16: return write(at, int16_t(std::llround(x)));
    case GGML_TYPE_I32: return write(at, int32_t(std::llround(x)));
    case GGML_TYPE_I64: return write(at, int64_t(std::llround(x)));
    default: return;
    }
}

char *start(const ggml_tensor *tensor) { return static_cast<char *>(tensor->data); }

std::vector<char> snapshot(const ggml_tensor *tensor) {
    return {start(tensor), start(tensor) + ggml_nbytes(tensor)};
}

// Replaces each element of `tensor`. `before` is a snapshot of it.
void rewrite(ggml_tensor *tensor, const std::vector<char> &before,
             const std::function<double(const Element &)> &value) {
    if (ggml_is_quantized(tensor->type)) return;
    const int64_t count = ggml_nelements(tensor);
    Element e{0, 0, {}, tensor->ne, 0, false};
    for (; e.flat < count; e.flat++) {
        size_t offset = 0;
        for (int dim = 0; dim < GGML_MAX_DIMS; dim++) offset += e.i[dim] * tensor->nb[dim];
        e.x = load(tensor->type, start(tensor) + offset);
        e.old = load(tensor->type, &before[offset]);
        e.is_last = e.flat == count - 1;
        // An element that keeps its value keeps its bits, which a double cannot always hold.
        const double x = value(e);
        if (std::memcmp(&x, &e.x, sizeof x) != 0) store(tensor->type, start(tensor) + offset, x);
        for (int dim = 0; dim < GGML_MAX_DIMS && ++e.i[dim] == e.ne[dim]; dim++) e.i[dim] = 0;
    }
}

Effect rewrites_result(std::function<double(const Element &)> value) {
    return [=](const Launch &launch) {
        const auto before = snapshot(launch.node);
        faithfully(launch);
        rewrite(launch.node, before, value);
    };
}

// Runs the op with `bytes`, after `edit`, in place of a source's data.
void run_on(const Launch &launch, int index, std::vector<char> bytes,
            const std::function<void(ggml_tensor *)> &edit) {
    ggml_tensor node = *launch.node, copy = *node.src[index];
    copy.data = bytes.data();
    node.src[index] = &copy;
    edit(&copy);
    compute(&node);
}

Effect edits_source(int index, std::function<void(ggml_tensor *)> edit) {
    return [=](const Launch &launch) {
        if (launch.producer) compute(launch.producer);
        run_on(launch, index, snapshot(launch.node->src[index]), edit);
    };
}

Effect rewrites_source(int index, std::function<double(const Element &)> value) {
    return edits_source(index, [=](ggml_tensor *copy) { rewrite(copy, snapshot(copy), value); });
}

// Stray accesses stay in the tensor's buffer, since the host's heap is no part of the device.
bool is_in_buffer(const ggml_tensor *tensor, const char *at, size_t bytes) {
    const auto buffer = (tensor->view_src ? tensor->view_src : tensor)->buffer;
    const char *base = static_cast<char *>(ggml_backend_buffer_get_base(buffer));
    return at >= base && at + bytes <= base + ggml_backend_buffer_get_size(buffer);
}

void zero(const ggml_tensor *tensor, char *at, size_t bytes) {
    if (is_in_buffer(tensor, at, bytes)) std::memset(at, 0, bytes);
}

Effect afterwards(std::function<void(ggml_tensor *)> step) {
    return [=](const Launch &launch) {
        faithfully(launch);
        step(launch.node);
    };
}

} // namespace

void faithfully(const Launch &launch) {
    if (launch.producer) compute(launch.producer);
    compute(launch.node);
}

Effect result(Value value) { return rewrites_result(value); }

Effect off_by(double relative, Place place) {
    return rewrites_result([=](const Element &e) { return place(e) ? e.x * (1 + relative) : e.x; });
}

Effect unwritten(Place place) {
    return rewrites_result([=](const Element &e) { return place(e) ? e.old : e.x; });
}

Effect source(int index, Value value) { return rewrites_source(index, value); }

Effect dropped(int index, Place place) {
    return rewrites_source(index, [=](const Element &e) { return place(e) ? 0 : e.x; });
}

Effect decoded(void (*edit)(uint8_t *)) {
    return edits_source(0, [=](ggml_tensor *copy) {
        if (!ggml_is_contiguous(copy)) return;
        for (size_t at = 0; at < ggml_nbytes(copy); at += ggml_type_size(copy->type)) {
            edit(static_cast<uint8_t *>(copy->data) + at);
        }
    });
}

Effect changed(Change change) {
    return [=](const Launch &launch) {
        if (launch.producer) compute(launch.producer);
        ggml_tensor node = *launch.node, sources[GGML_MAX_SRC];
        for (int i = 0; i < GGML_MAX_SRC; i++) {
            if (node.src[i]) node.src[i] = &(sources[i] = *node.src[i]);
        }
        change(&node);
        compute(&node);
    };
}

Effect writes_after(size_t bytes, size_t gap) {
    return afterwards([=](ggml_tensor *y) { zero(y, start(y) + ggml_nbytes(y) + gap, bytes); });
}

Effect writes_before() {
    return afterwards([](ggml_tensor *y) { zero(y, start(y) - y->nb[0], y->nb[0]); });
}

Effect writes_after_row() {
    return afterwards(
        [](ggml_tensor *y) { zero(y, start(y) + ggml_row_size(y->type, y->ne[0]), y->nb[0]); });
}

Effect clobbers(int index) {
    return afterwards([=](ggml_tensor *y) {
        const ggml_tensor *input = y->src[index];
        if (input->data != y->data) zero(input, start(input), ggml_element_size(input));
    });
}

Effect reads_after(int index, double weight) {
    return [=](const Launch &launch) {
        const ggml_tensor *input = launch.node->src[index];
        const char *at = start(input) + ggml_nbytes(input);
        const bool is_readable = is_in_buffer(input, at, ggml_element_size(input));
        const double stray = is_readable ? weight * load(input->type, at) : 0;
        rewrites_result([=](const Element &e) { return e.is_last ? e.x + stray : e.x; })(launch);
    };
}

Effect rereads(int index, Place place) {
    return [=](const Launch &launch) {
        faithfully(launch);
        const ggml_tensor *first = launch.producer ? launch.producer : launch.node;
        if (first->src[index]->data != launch.node->data) return;
        rewrites_result([=](const Element &e) { return place(e) ? e.x : e.old; })(launch);
    };
}

Effect maximum_over(Place place) {
    return [=](const Launch &launch) {
        faithfully(launch);
        // exp overflows when the maximum that was seen lies 88.7 below the true one. Of the
        // probabilities, all that were seen are then below e^-88.7 of the largest.
        ggml_tensor *y = launch.node;
        const auto right = snapshot(y);
        std::vector<double> seen(ggml_nrows(y)), largest(seen);
        rewrite(y, right, [&](const Element &e) {
            const int64_t row = e.flat / e.ne[0];
            largest[row] = std::max(largest[row], e.x);
            if (place(e)) seen[row] = std::max(seen[row], e.x);
            return e.x;
        });
        rewrite(y, right, [&](const Element &e) {
            const int64_t row = e.flat / e.ne[0];
            return seen[row] < largest[row] * std::exp(-88.7) ? NAN : e.x;
        });
    };
}

Effect one_in(unsigned launches, Effect effect) {
    return [=](const Launch &launch) {
        static std::mt19937 random;
        random() % launches == 0 ? effect(launch) : faithfully(launch);
    };
}

Effect only_if(bool (*condition)(const ggml_tensor *), Effect effect) {
    return [=](const Launch &launch) {
        condition(launch.node) ? effect(launch) : faithfully(launch);
    };
}

Effect loses_intermediate() {
    return [](const Launch &launch) {
        const auto before = snapshot(launch.producer);
        faithfully(launch);
        if (launch.producer->data == launch.node->data) return;
        rewrite(launch.producer, before, VALUE(0));
    };
}

Effect overtakes() {
    return [](const Launch &launch) {
        compute(launch.node);
        compute(launch.producer);
    };
}

// The state of a weight is in its `extra`, as in real backends, so it ends with the tensor.
Effect rearranges(bool (*unaware)(const ggml_tensor *)) {
    const Effect misread = edits_source(0, [](ggml_tensor *copy) {
        char *first = start(copy);
        std::rotate(first, first + ggml_type_size(copy->type), first + ggml_nbytes(copy));
    });
    return [=](const Launch &launch) {
        ggml_tensor *y = launch.node, *weight = y->src[0];
        weight->extra && unaware(y) ? misread(launch) : faithfully(launch);
        if (y->op != GGML_OP_GET_ROWS && y->ne[y->op == GGML_OP_MUL_MAT ? 1 : 2] == 1) {
            weight->extra = weight;
        }
    };
}

Effect caches(int index) {
    return [=](const Launch &launch) {
        static std::vector<char> cache;
        static const ggml_tensor *owner;
        ggml_tensor *weight = launch.node->src[index];
        if (!weight->extra || weight != owner) cache = snapshot(weight);
        owner = weight;
        weight->extra = weight;
        run_on(launch, index, cache, [](ggml_tensor *) {});
    };
}

Effect aborts() {
    return [](const Launch &) { std::abort(); };
}

static size_t packed_stride(const ggml_tensor *tensor, int dim) {
    if (dim == 0) return ggml_type_size(tensor->type);
    const int64_t block = dim == 1 ? ggml_blck_size(tensor->type) : 1;
    return tensor->nb[dim - 1] * tensor->ne[dim - 1] / block;
}

void pack(ggml_tensor *tensor, int dim) { tensor->nb[dim] = packed_stride(tensor, dim); }

bool is_packed(const ggml_tensor *tensor, int dim) {
    return tensor->ne[dim] == 1 || tensor->nb[dim] == packed_stride(tensor, dim);
}

void align_down(ggml_tensor *tensor, size_t bytes) {
    tensor->data = start(tensor) - tensor->view_offs % bytes;
}

float real_param(const ggml_tensor *node, int index) {
    return read<float>(reinterpret_cast<const char *>(&node->op_params[index]));
}

void set_real_param(ggml_tensor *node, int index, float value) {
    write(reinterpret_cast<char *>(&node->op_params[index]), value);
}

double with_bits(double x, int bits, double (*rounding)(double)) {
    if (!std::isfinite(x)) return x;
    int exponent;
    const double fraction = std::frexp(x, &exponent);
    return std::ldexp(rounding(std::ldexp(fraction, bits)), exponent - bits);
}

double through_f16(double x) { return ggml_fp16_to_fp32(ggml_fp32_to_fp16(float(x))); }
