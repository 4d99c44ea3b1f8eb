// Correct kernels that use the breadth of OpenCL C. Each runs as 2 work-groups of 32, and each
// work-item emits a list of results, which a test compares with its own.
#ifndef HAS_OPENCL_HEADER
#include <opencl-c.h> // For Intel's sub-group functions.
#endif
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define KERNEL(name, type)                                                                         \
    __attribute__((intel_reqd_sub_group_size(16))) kernel void name(global type *out,              \
                                                                    global int *in)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define LANE ((int)get_sub_group_local_id())
#define EMIT(value) (out[ID] = (value), out += 64)

KERNEL(integers, long) {
    const int a = in[ID], b = in[63 - ID] >> 12 | 1;
    const long wide = (long)a * 100003;
    EMIT(a / b); EMIT(a % b); EMIT((uint)a / (uint)b); EMIT((uint)a % (uint)b);
    EMIT(wide / b); EMIT((ulong)wide % (uint)b); EMIT(wide >> (b & 63)); EMIT((uint)a << b);
    EMIT((char)a >> 2); EMIT((ushort)((uint)a * b)); EMIT((short)a < (short)b); EMIT(~a ^ -b);
    EMIT(abs(a)); EMIT(abs_diff(a, b)); EMIT(add_sat((char)a, (char)b));
    EMIT(sub_sat((uint)a, (uint)b)); EMIT(hadd(a, b)); EMIT(rhadd(a, b)); EMIT(clamp(a, -5, 1 << 20));
    EMIT(clz((ushort)a)); EMIT(ctz(a)); EMIT(popcount(wide)); EMIT(mul_hi(a, b));
    EMIT(mul_hi((ulong)wide, ~0ul)); EMIT(mad_sat(a, b, 3)); EMIT(rotate((uint)a, (uint)b));
    EMIT(upsample((short)a, (ushort)b)); EMIT(mad24(a >> 20, b >> 8, 5)); EMIT(bitselect(a, b, 0xff0));
    EMIT(min((char)a, (char)b)); EMIT(max((ulong)wide, 7ul));
}

KERNEL(conversions, double) {
    const int a = in[ID];
    const float x = a * 0x1p-22f;
    EMIT((int)x); EMIT(convert_int_rte(x)); EMIT(convert_int_rtn(x)); EMIT(convert_long_rtp(x));
    EMIT(convert_uchar_sat(x)); EMIT(convert_short_sat(a >> 14)); EMIT(convert_uint_sat(a));
    EMIT((float)(uint)a); EMIT(convert_float_rtp(a)); EMIT(convert_float_rtz(a / 3.0));
    EMIT((half)x); EMIT((half)x * (half)0.3f); EMIT((float)((long)a << 20));
    ushort bits;
    vstore_half_rtn(x, 0, (private half *)&bits);
    EMIT(vload_half(0, (private half *)&bits));
}

KERNEL(maths, float) {
    const float x = in[ID] * 0x1p-29f, y = fabs(x) + 0.5f;
    EMIT(x / y); EMIT(fma(x, y, 1.0f)); EMIT(sqrt(y)); EMIT(rsqrt(y)); EMIT(floor(x)); EMIT(round(x));
    EMIT(exp(x)); EMIT(native_exp2(x)); EMIT(log(y)); EMIT(log1p(y)); EMIT(pow(y, x)); EMIT(pown(x, 3));
    EMIT(sin(x)); EMIT(cospi(x)); EMIT(tanh(x)); EMIT(atan2(x, y)); EMIT(cbrt(x)); EMIT(rootn(x, 3));
    EMIT(hypot(x, y)); EMIT(fmod(x, y)); EMIT(copysign(y, x)); EMIT(fmax(x, NAN)); EMIT(ldexp(x, -3));
    EMIT(clamp(x, -1.0f, 2.0f)); EMIT(mix(x, y, 0.25f)); EMIT(step(1.0f, x)); EMIT(sign(x));
    EMIT(smoothstep(0.0f, 4.0f, x)); EMIT(nextafter(x, 0.0f) - x); EMIT(degrees(x));
    float second;
    int exponent;
    EMIT(fract(x, &second)); EMIT(second); EMIT(sincos(x, &second)); EMIT(second);
    EMIT(frexp(y, &exponent)); EMIT(exponent); EMIT(ilogb(y));
    EMIT(isnan(sqrt(x))); EMIT(isinf(exp(50 * x))); EMIT(!(sqrt(x) < 1.0f)); EMIT(signbit(x));
    const float3 u = (float3)(x, y, 2), v = (float3)(1, 0, 3);
    EMIT(dot(u, v)); EMIT(length(u)); EMIT(distance(u, v)); EMIT(normalize(u).y); EMIT(cross(u, v).y);
}

KERNEL(vectors, long) {
    const int4 v = vload4(ID / 4, in);
    const uchar16 bytes = as_uchar16(v);
    EMIT((v.wzyx >> 4).x); EMIT(bytes.s6); EMIT(as_long2(v).y); EMIT(as_short2(v.x).y);
    EMIT((v > 0).z); EMIT(any(v < 0)); EMIT(all(v < 0)); EMIT(select(v, (int4)(9), v).y);
    EMIT(shuffle(v, (uint4)(ID)).x); EMIT(shuffle2(v, ~v, (uint2)(ID)).y); EMIT(v[ID % 4]);
    EMIT(vload3(1, (global uchar *)in + ID).z);
    int4 changed = v;
    changed[ID % 4] = 5;
    EMIT(changed.y);
    local short3 triples[32];
    triples[LOCAL_ID] = convert_short3(v.xyz);
    barrier(CLK_LOCAL_MEM_FENCE);
    EMIT(triples[LOCAL_ID ^ 4].z);
}

typedef struct { char tag; long value; short history[3]; } record;
typedef struct __attribute__((packed)) { char tag; int value; } packed_record;
constant record records[2] = {{1, -5, {1, 2, 3}}, {2, 1l << 40, {4, 5, 6}}};

__attribute__((noinline)) long drain(record r, int i) {
    r.value += r.history[i];
    return r.value;
}

__attribute__((noinline)) int read_anywhere(const int *p) { return *p; }

KERNEL(aggregates, long) {
    record mine = records[ID % 2];
    mine.history[ID % 3] = ID;
    EMIT(drain(mine, 1)); EMIT(mine.value);
    EMIT(((global packed_record *)in)[ID % 8].value);
    union { float number; uchar bytes[4]; } pun = {ID};
    EMIT(pun.bytes[2]); EMIT(pun.bytes[ID % 4]);
    int counts[40] = {0};
    for (int i = 0; i < ID; i++) counts[i * i % 40]++;
    EMIT(counts[ID % 40]);

    local int shared;
    if (LOCAL_ID == 0) shared = -7;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int own = 100 + ID;
    const int *anywhere = ID % 3 == 0 ? (const int *)&own : ID % 3 == 1 ? (int *)&shared : (int *)&in[ID];
    EMIT(read_anywhere(anywhere)); EMIT(to_local(anywhere) != 0);
}

int collatz(uint n) {
    for (int steps = 0;; steps++) {
        if (n <= 1) return steps;
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
}

KERNEL(control_flow, long) {
    EMIT(collatz(ID));
    int a = 0, b = 1, sum = 0;
    for (int i = 0; i < ID % 11; i++) {
        const int swapped = a;
        a = b;
        b = swapped;
        if (i % 3 == ID % 3) continue;
        for (int j = 0; j < 9; j++) {
            if (i * j > ID) goto done;
            if (j > i) break;
            sum += j + a;
        }
    }
done:
    EMIT(sum); EMIT(b);
    switch (ID % 5) {
    case 0: sum = 10;
    case 1: sum += 1; break;
    case 3: sum = -1; break;
    default: sum = -sum;
    }
    EMIT(sum);
    EMIT(sub_group_reduce_add(1));
}

KERNEL(collectives, long) {
    const int x = in[ID] >> 8;
    EMIT(sub_group_reduce_add(x)); EMIT(sub_group_reduce_min(x)); EMIT(sub_group_reduce_max((float)x));
    EMIT(sub_group_scan_inclusive_add((long)x)); EMIT(sub_group_scan_exclusive_max(x));
    EMIT(sub_group_broadcast(x, 3)); EMIT(sub_group_any(ID == 20) != 0); EMIT(sub_group_all(ID != 20) != 0);
    EMIT(work_group_reduce_max((uint)x)); EMIT(work_group_scan_exclusive_add(x)); EMIT(work_group_broadcast(x, 17));
    EMIT(intel_sub_group_shuffle(x, 15 - LANE)); EMIT(intel_sub_group_shuffle_xor((int2)(x, ID), 5).x);
    EMIT(intel_sub_group_shuffle_down(x, -x, 3)); EMIT(intel_sub_group_shuffle_up(-x, x, 3));
    EMIT((int)intel_sub_group_block_read2((global uint *)in + 4).y);
    EMIT(get_sub_group_id() + 10 * get_num_sub_groups() + 100 * get_sub_group_size());

    local int copy[16];
    event_t copied = async_work_group_strided_copy(copy, in, 16, 3, 0);
    wait_group_events(1, &copied);
    EMIT(copy[LANE]);
}

KERNEL(atomics, long) {
    local int totals[6];
    local long wide;
    if (LOCAL_ID < 6) totals[LOCAL_ID] = 0;
    if (LOCAL_ID == 0) wide = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int x = in[ID] >> 8;
    atomic_add(&totals[0], x);
    atomic_min(&totals[1], x);
    atomic_max((local uint *)&totals[2], (uint)x);
    atomic_xor(&totals[3], x);
    atomic_dec(&totals[4]);
    atom_add(&wide, (long)x << 20);
    volatile local int *sum = &totals[5];
    int seen;
    do seen = *sum;
    while (atomic_cmpxchg(sum, seen, as_int(as_float(seen) + 0.5f)) != seen);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 5; i++) EMIT(totals[i]);
    EMIT(as_float(totals[5])); EMIT(wide);
}

// These need SPIR-V 1.3, so the committed module lacks them.
#ifdef NON_UNIFORM
KERNEL(non_uniform, long) {
    if (ID % 2 == 0) return;
    EMIT(sub_group_elect() != 0); EMIT(sub_group_ballot(LANE > 4).x); EMIT(sub_group_broadcast_first(ID));
    EMIT(sub_group_non_uniform_reduce_mul(LANE)); EMIT(sub_group_shuffle_xor(ID, 2));
    EMIT(sub_group_non_uniform_all_equal(ID % 2) != 0); EMIT(sub_group_non_uniform_all_equal(ID) != 0);
    EMIT(sub_group_non_uniform_scan_exclusive_add(LANE));
}
#endif
