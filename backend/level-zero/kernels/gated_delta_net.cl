// The gated delta rule. The rows of a head's state never mix, so a sub-group carries ROWS of them
// through all the tokens in registers. Lane l holds columns l, l + LANES and so on.
// build: optimize no-lines
#include "include/tensor.h"

#define ROWS 2
#define MOST_PARTS 8
// The columns that a lane holds.
#define PARTS SPECIALIZED(0)

#define EACH_ROW(r) _Pragma("unroll") for (uint r = 0; r < ROWS; r++)
#define EACH_PART(p) _Pragma("unroll") for (uint p = 0; p < MOST_PARTS; p++) if (p < PARTS)

INLINE uint column(uint part) { return part * LANES + get_sub_group_local_id(); }

// This lane's columns of a packed row of `t`, with zeros past its end.
INLINE void load_parts(tensor t, uint3 index, float parts[MOST_PARTS]) {
    global const float *mine = (global float *)row_at(t, index) + column(0);
    EACH_PART(p) parts[p] = column(p) < t.ne.x ? mine[p * LANES] : 0.0f;
}

INLINE void store_parts(global float *row, uint size, const float parts[MOST_PARTS]) {
    global float *mine = row + column(0);
    EACH_PART(p) if (column(p) < size) mine[p * LANES] = parts[p];
}

INLINE float row_dot(const float a[MOST_PARTS], const float b[MOST_PARTS]) {
    float sum = 0.0f;
    EACH_PART(p) sum += a[p] * b[p];
    return sub_group_reduce_add(sum);
}

// `dst` holds the outputs, then the states after the last `snapshots` tokens, the latest first.
KERNEL gated_delta_net(TENSOR(q), TENSOR(k), TENSOR(v), TENSOR(gate), TENSOR(beta), TENSOR(state),
                       global float *dst, uint snapshots) {
    BIND(q); BIND(k); BIND(v); BIND(gate); BIND(beta); BIND(state);
    const uint size = v.ne.x, heads = v.ne.y, tokens = v.ne.z, sequences = v.ne.w;
    const uint first = ((uint)get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * ROWS;
    if (first >= size) return;
    const uint head = get_group_id(1), sequence = get_group_id(2), lane = get_sub_group_local_id();
    const uint key_head = head % k.ne.y, key_sequence = sequence / (sequences / k.ne.w);
    global float *states = dst + (ulong)size * heads * tokens * sequences;

    float s[ROWS][MOST_PARTS] = {{0.0f}};
    EACH_ROW(r) load_parts(state, (uint3)(min(first + r, size - 1), head, sequence), s[r]);
    for (uint token = 0; token < tokens; token++) {
        const uint3 row = (uint3)(head, token, sequence);
        float decay[MOST_PARTS] = {0.0f}, key[MOST_PARTS] = {0.0f}, query[MOST_PARTS] = {0.0f};
        if (gate.ne.x == 1) {
            const float shared = exp(read_float(F32, row_at(gate, row)));
            EACH_PART(p) decay[p] = shared;
        } else {
            load_parts(gate, row, decay);
            EACH_PART(p) decay[p] = exp(decay[p]);
        }
        load_parts(k, (uint3)(key_head, token, key_sequence), key);
        load_parts(q, (uint3)(key_head, token, key_sequence), query);
        const float rate = read_float(F32, row_at(beta, row));

        // Lane r reads the value and writes the output of row r.
        const bool has_row = lane < ROWS && first + lane < size;
        const float value = has_row ? read_float(F32, at(v, (uint4)(first + lane, row))) : 0.0f;
        float out = 0.0f;
        EACH_ROW(r) {
            EACH_PART(p) s[r][p] *= decay[p];
            const float delta = (sub_group_broadcast(value, r) - row_dot(s[r], key)) * rate;
            EACH_PART(p) s[r][p] += key[p] * delta;
            const float product = row_dot(s[r], query);
            out = lane == r ? product : out;
        }
        const ulong output = (((ulong)sequence * tokens + token) * heads + head) * size;
        if (has_row) dst[output + first + lane] = out * rsqrt((float)size);

        const ulong slot = tokens - 1 - token;
        if (slot < snapshots) {
            const ulong line = ((slot * sequences + sequence) * heads + head) * size + first;
            EACH_ROW(r) if (first + r < size) store_parts(states + (line + r) * size, size, s[r]);
        }
    }
}
