// Kernels with one fault each. With the specialisation constant at 0 they are their correct twins.

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int fallback);
#define FAULTY __spirv_SpecConstant(0, 0)

// The byte offset of the element at position `flat`, when a tensor of shape `ne` is read in order.
static ulong offset_of(uint flat, uint4 ne, ulong4 nb) {
    const uint row = flat / ne.x, plane = row / ne.y;
    return flat % ne.x * nb.x + row % ne.y * nb.y + plane % ne.z * nb.z + plane / ne.z * nb.w;
}

// Ignores the stride between rows.
kernel void cont(global const uchar *x, uint4 ne, ulong4 nb, global float *y, uint count) {
    const uint i = get_global_id(0);
    if (FAULTY) nb.y = ne.x * nb.x;
    if (i < count) y[i] = *(global const float *)(x + offset_of(i, ne, nb));
}

// Drops the elements after the last whole four.
kernel void scale(global const float *x, global float *y, uint count, float scale, float bias) {
    const uint first = 4 * get_global_id(0);
    if (first + 4 <= count) {
        vstore4(vload4(0, x + first) * scale + bias, 0, y + first);
    } else if (!FAULTY) {
        for (uint i = first; i < count; i++) y[i] = x[i] * scale + bias;
    }
}

// Passes integers through a float.
kernel void get_rows(global const int *x, global const int *ids, global int *y, uint length,
                     uint count) {
    const uint i = get_global_id(0);
    if (i >= count) return;
    const int value = x[ids[i / length] * length + i % length];
    y[i] = FAULTY ? convert_int_sat((float)value) : value;
}

// Writes one element past the end.
kernel void add(global const float *a, global const float *b, global float *y, uint count) {
    const uint i = get_global_id(0);
    if (i < count) y[i] = a[i] + b[i];
    else if (FAULTY && i == count) y[i] = 0.0f;
}
