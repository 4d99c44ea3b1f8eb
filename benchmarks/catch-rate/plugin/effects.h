// The vocabulary in which faults are written.
#pragma once

#include <cmath>
#include <cstdint>

#include "fault.h"

// One element of a tensor that is not quantised.
struct Element {
    double x;
    // What a result's memory held before the op.
    double old;
    int64_t i[GGML_MAX_DIMS];
    const int64_t *ne;
    int64_t flat;
    bool is_last;

    bool ends(int dim) const { return i[dim] == ne[dim] - 1; }
    bool in_tail(int dim, int64_t tile) const { return i[dim] >= ne[dim] / tile * tile; }
};

using Value = double (*)(const Element &);
using Place = bool (*)(const Element &);
using Change = void (*)(ggml_tensor *node);

// In a trigger or a change, `y` is the node and `a` to `d` are its first sources.
#define OPERANDS \
    [[maybe_unused]] auto *a = y->src[0], *b = y->src[1], *c = y->src[2], *d = y->src[3]
#define WHEN(...) [](const ggml_tensor *y) { OPERANDS; return bool(__VA_ARGS__); }
#define CHANGE(...) [](ggml_tensor *y) { OPERANDS; __VA_ARGS__; }
#define VALUE(...) []([[maybe_unused]] const Element &e) { return double(__VA_ARGS__); }
#define AT(...) []([[maybe_unused]] const Element &e) { return bool(__VA_ARGS__); }
#define BYTES(...) [](uint8_t *block) { __VA_ARGS__; }
#define ALWAYS WHEN(true)
#define IS(tensor, TYPE) ((tensor)->type == GGML_TYPE_##TYPE)

// Runs the op as it should be run.
void faithfully(const Launch &launch);

// Replaces each element of the result.
Effect result(Value value);
// Multiplies some elements of the result by 1 + `relative`.
Effect off_by(double relative, Place place = AT(true));
// Leaves some elements of the result as they were.
Effect unwritten(Place place);
// Runs the op on a copy of a source, in which each element is replaced.
Effect source(int index, Value value);
// Leaves some elements of a source out of a sum.
Effect dropped(int index, Place place);
// Runs the op on a copy of its contiguous first source, in which each block is edited.
Effect decoded(void (*edit)(uint8_t *block));
// Runs the op with other strides, addresses or parameters.
Effect changed(Change change);
// Zeroes `bytes` bytes, from `gap` bytes after the result's last.
Effect writes_after(size_t bytes, size_t gap = 0);
// Zeroes the element before the result's first.
Effect writes_before();
// Zeroes the element after the result's first row.
Effect writes_after_row();
// Uses the first element of a source as scratch memory.
Effect clobbers(int index);
// Adds `weight` times the element after a source's last to the result's last.
Effect reads_after(int index, double weight);
// Where the result lies over a source, computes some elements from that source once overwritten.
Effect rereads(int index, Place place);
// Takes the maximum of a softmax over some elements only, so that exp may overflow.
Effect maximum_over(Place place);
// Has the effect in one launch of `launches`, on average.
Effect one_in(unsigned launches, Effect effect);
// Has the effect if the allocated node meets a condition.
Effect only_if(bool (*condition)(const ggml_tensor *), Effect effect);
// Leaves zeros in place of the result of the first of two fused ops.
Effect loses_intermediate();
// Runs a consumer before its producer.
Effect overtakes();
// Rearranges the weights of a product with one column, unknown to the nodes that are `unaware`.
Effect rearranges(bool (*unaware)(const ggml_tensor *));
// Keeps a copy of a source from its first use, and misses later uploads.
Effect caches(int index);
// Aborts, as a failed assertion does.
Effect aborts();

// Gives `dim` the stride that follows from the dim below it.
void pack(ggml_tensor *tensor, int dim);
bool is_packed(const ggml_tensor *tensor, int dim);
// Moves a view's address down to a multiple of `bytes` within its owner.
void align_down(ggml_tensor *tensor, size_t bytes);
float real_param(const ggml_tensor *node, int index);
void set_real_param(ggml_tensor *node, int index, float value);

// `x` with `bits` significant bits, by the given rounding of a real to an integer.
double with_bits(double x, int bits, double (*rounding)(double) = std::nearbyint);
double through_f16(double x);
