// Ops that move data. Each work-item moves one block, which for a plain type is one element.
// build: optimize no-lines
#include "include/tensor.h"

// Within one type the bytes move untouched, so integers and NaNs keep every bit.
static void move(uint to_type, address to, uint from_type, address from, uint bytes) {
    if (to_type != from_type) {
        const float value = from_type == I32 ? *(global int *)from : read_float(from_type, from);
        if (to_type == I32) *(global int *)to = convert_int_sat(value);
        else write_float(to_type, to, value);
    } else if (bytes == 4) {
        *(global uint *)to = *(global uint *)from;
    } else if (bytes == 2) {
        *(global ushort *)to = *(global ushort *)from;
    } else if (bytes == 8) {
        *(global ulong *)to = *(global ulong *)from;
    } else {
        for (uint byte = 0; byte < bytes; byte++) to[byte] = from[byte];
    }
}

// How many blocks there are to move, and the elements and bytes in one.
#define BLOCKS uint count, uint block_len, uint block_bytes
#define BIND_BLOCKS(t) BIND(t); t.ne.x /= block_len
#define MOVE(dst, to, src, from) move(dst.type, at(dst, to), src.type, at(src, from), block_bytes)

// The two shapes may differ. Elements keep their order.
KERNEL cpy(TENSOR(src), TENSOR(dst), BLOCKS) {
    BIND_BLOCKS(src); BIND_BLOCKS(dst);
    FOR_ELEMENT(i, count, dst.ne);
    MOVE(dst, i, src, unravel(get_global_id(0), src.ne));
}

KERNEL repeat(TENSOR(src), TENSOR(dst), BLOCKS) {
    BIND_BLOCKS(src); BIND_BLOCKS(dst);
    FOR_ELEMENT(i, count, dst.ne);
    MOVE(dst, i, src, i % src.ne);
}

// An index can pass the end of `a` only in the dim that joins the two.
KERNEL concat(TENSOR(a), TENSOR(b), TENSOR(dst), BLOCKS) {
    BIND_BLOCKS(a); BIND_BLOCKS(b); BIND_BLOCKS(dst);
    FOR_ELEMENT(i, count, dst.ne);
    // Not `?:`, whose vector form crashes Intel's GPU compiler (IGC 2.40).
    const uint4 in_b = select(i, i - a.ne, i >= a.ne);
    const bool is_b = i.x >= a.ne.x || i.y >= a.ne.y || i.z >= a.ne.z || i.w >= a.ne.w;
    move(dst.type, at(dst, i), dst.type, is_b ? at(b, in_b) : at(a, i), block_bytes);
}

KERNEL get_rows(TENSOR(src), TENSOR(ids), TENSOR(dst), BLOCKS) {
    BIND_BLOCKS(src); BIND(ids); BIND_BLOCKS(dst);
    FOR_ELEMENT(i, count, dst.ne);
    MOVE(dst, i, src, (uint4)(i.x, load_index(ids, (uint4)(i.yzw, 0)), i.zw));
}

KERNEL set_rows(TENSOR(src), TENSOR(ids), TENSOR(dst), BLOCKS) {
    BIND_BLOCKS(src); BIND(ids); BIND_BLOCKS(dst);
    FOR_ELEMENT(i, count, src.ne);
    const uint row = load_index(ids, (uint4)(i.y, i.zw % ids.ne.yz, 0));
    MOVE(dst, (uint4)(i.x, row, i.zw), src, i);
}
