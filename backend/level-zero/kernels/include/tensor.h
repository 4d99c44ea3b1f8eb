// Strided tensors as kernels receive them, and access to single elements.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define INLINE static inline __attribute__((always_inline))

// Every Intel GPU has sub-groups of 16.
#define LANES 16
#define KERNEL __attribute__((intel_reqd_sub_group_size(LANES))) kernel void

// The value at position `id` of the table's `constants`, fixed when the module is created.
int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);
#define SPECIALIZED(id) ((uint)__spirv_SpecConstant(id, 0))

// ggml's numbers for the types.
enum {
    F32 = 0, F16 = 1, Q4_0 = 2, Q4_1 = 3, Q5_0 = 6, Q5_1 = 7, Q8_0 = 8, Q8_1 = 9,
    Q2_K = 10, Q3_K = 11, Q4_K = 12, Q5_K = 13, Q6_K = 14, Q8_K = 15,
    IQ2_XXS = 16, IQ2_XS = 17, IQ3_XXS = 18, IQ1_S = 19, IQ4_NL = 20, IQ3_S = 21, IQ2_S = 22,
    IQ4_XS = 23, I32 = 26, I64 = 27, IQ1_M = 29, BF16 = 30, TQ1_0 = 34, TQ2_0 = 35,
    MXFP4 = 39, NVFP4 = 40, Q1_0 = 41, Q2_0 = 42,
};

typedef global uchar *address;

// Packed, since copies of padding would keep it in memory.
typedef struct __attribute__((packed)) {
    address data; // Null for an optional operand that was left out.
    uint4 ne;
    ulong4 nb;
    uint type;
} tensor;

// TENSOR declares the four parameters that the table's `X.view` fills, and BIND gathers them.
#define TENSOR(t) address t##_data, uint4 t##_ne, ulong4 t##_nb, uint t##_type
#define BIND(t) tensor t = {t##_data, t##_ne, t##_nb, t##_type}

// The index of the element at position `flat`, counting with dim 0 innermost.
INLINE uint4 unravel(uint flat, uint4 ne) {
    const uint row = flat / ne.x, plane = row / ne.y, batch = plane / ne.z;
    return (uint4)(flat - row * ne.x, row - plane * ne.y, plane - batch * ne.z, batch);
}

// For kernels with one work-item per element: declares `i`, and ends the work-items past `count`.
#define FOR_ELEMENT(i, count, ne)                                                                  \
    if (get_global_id(0) >= (count)) return;                                                       \
    const uint4 i = unravel((uint)get_global_id(0), ne)

// For kernels with one work-group per row: its index in dims 1 to 3.
INLINE uint3 group_index(void) {
    return (uint3)((uint)get_group_id(0), (uint)get_group_id(1), (uint)get_group_id(2));
}

INLINE address row_at(tensor t, uint3 i) {
    return t.data + (i.x * t.nb.y + i.y * t.nb.z + i.z * t.nb.w);
}

// `i.x` counts blocks.
INLINE address at(tensor t, uint4 i) { return row_at(t, i.yzw) + i.x * t.nb.x; }

static float read_float(uint type, address p) {
    if (type == F32) return *(global float *)p;
    if (type == F16) return vload_half(0, (global half *)p);
    return as_float((uint)*(global ushort *)p << 16);
}

// Rounds to nearest even.
static void write_float(uint type, address p, float value) {
    if (type == F32) {
        *(global float *)p = value;
    } else if (type == F16) {
        vstore_half_rte(value, 0, (global half *)p);
    } else {
        const uint bits = as_uint(value);
        const uint rounded = isnan(value) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
        *(global ushort *)p = rounded >> 16;
    }
}

INLINE float load(tensor t, uint4 i) { return read_float(t.type, at(t, i)); }

INLINE void store(tensor t, uint4 i, float value) { write_float(t.type, at(t, i), value); }

// An element of an i32 or i64 tensor that is a position in another tensor.
INLINE uint load_index(tensor t, uint4 i) {
    const address p = at(t, i);
    return t.type == I64 ? (uint)*(global long *)p : *(global uint *)p;
}
