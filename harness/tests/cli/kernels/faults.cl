// Kernels with known faults, for the tests of findings and of hangs.

// One fault: takes every tensor to be packed.
kernel void cont(global const float *x, global float *y, uint count) {
    const uint i = get_global_id(0);
    if (i < count) y[i] = x[i];
}

// Two faults with one symptom: ignores the stride between rows, and the bias.
kernel void scale(global const float *x, global float *y, uint count, float scale) {
    const uint i = get_global_id(0);
    if (i < count) y[i] = x[i] * scale;
}

// Right, but never ends on seven elements.
kernel void neg(global const float *x, global float *y, uint count) {
    const uint i = get_global_id(0);
    volatile uint length = count;
    while (length == 7) {}
    if (i < count) y[i] = -x[i];
}
