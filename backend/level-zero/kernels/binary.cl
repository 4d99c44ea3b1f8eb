// Element-wise ops on two tensors, the second of which repeats to fill the first.
// build: optimize no-lines
#include "include/tensor.h"

#define BINARY(name, operator)                                                                     \
    KERNEL name(TENSOR(a), TENSOR(b), TENSOR(dst), uint count) {                                   \
        BIND(a); BIND(b); BIND(dst);                                                               \
        FOR_ELEMENT(i, count, dst.ne);                                                             \
        store(dst, i, load(a, i) operator load(b, i % b.ne));                                      \
    }

BINARY(binary_add, +)
BINARY(binary_sub, -)
BINARY(binary_mul, *)
BINARY(binary_div, /)

// Adds to each row of `a` the row of `b` that `ids` picks for it.
KERNEL add_id(TENSOR(a), TENSOR(b), TENSOR(ids), TENSOR(dst), uint count) {
    BIND(a); BIND(b); BIND(ids); BIND(dst);
    FOR_ELEMENT(i, count, dst.ne);
    const uint row = load_index(ids, (uint4)(i.yz, 0, 0));
    store(dst, i, load(a, i) + load(b, (uint4)(i.x, row, 0, 0)));
}
