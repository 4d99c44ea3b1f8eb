// Attention for one query in each work-group, in one pass over the keys with a running softmax.
//
// The keys go by in tiles of TILE. First each work-item scores one key. Then the work-items form
// teams that share out the tile's values, and each member adds up one chunk of them.
// build: optimize no-lines
#include "include/alibi.h"
#include "include/chunk.h"
#include "include/reduce.h"

#define TILE 64

// The rows of `t` for a head and a sequence of `q`. Each of its own serves a run of those.
INLINE address shared_rows(tensor t, tensor q, uint3 query) {
    return row_at(t, (uint3)(0, query.yz / (q.ne.zw / t.ne.zw)));
}

__attribute__((reqd_work_group_size(TILE, 1, 1)))
KERNEL flash_attn_ext(TENSOR(q), TENSOR(k), TENSOR(v), TENSOR(mask), TENSOR(sinks), TENSOR(dst),
                      float scale, float max_bias, float softcap) {
    local float partial[LANES], weights[TILE];
    local float8 team_sums[TILE];
    BIND(q); BIND(k); BIND(v); BIND(mask); BIND(sinks); BIND(dst);
    k.type = SPECIALIZED(0);
    v.type = SPECIALIZED(1);

    const uint3 query = group_index();
    const address q_row = row_at(q, query);
    const address keys = shared_rows(k, q, query), values = shared_rows(v, q, query);
    const address bias = mask.data ? row_at(mask, (uint3)(query.x, query.yz % mask.ne.zw)) : 0;
    const float slope = alibi_slope(max_bias, query.y, q.ne.z);
    const uint item = get_local_id(0), chunks = (v.ne.x + CHUNK - 1) / CHUNK;
    const uint teams = TILE / chunks, team = item / chunks, channel = item % chunks * CHUNK;

    // A sink is one more key, whose value is zero.
    float peak = sinks.data ? load(sinks, (uint4)(query.y, 0, 0, 0)) : -INFINITY;
    float total = item == 0 && peak != -INFINITY ? 1.0f : 0.0f;
    float8 sum = 0.0f;
    for (uint first = 0; first < k.ne.y; first += TILE) {
        const uint key = first + item, count = min(k.ne.y - first, (uint)TILE);
        float logit = item < count ? 0.0f : -INFINITY;
        if (mask.data && item < count)
            logit = slope * read_float(mask.type, bias + key * mask.nb.x);
        if (logit != -INFINITY) {
            float score = 0.0f;
            for (uint d = 0; d < k.ne.x; d += CHUNK)
                score = add_products(score, load_chunk(k, keys + key * k.nb.y, d),
                                     load_float_chunk(q, q_row, d));
            logit += softcap != 0.0f ? softcap * tanh(score * (scale / softcap)) : score * scale;
        }

        const float tile_peak = group_max(logit, partial);
        if (tile_peak == -INFINITY) continue;
        if (tile_peak > peak) {
            const float shrink = exp(peak - tile_peak);
            total *= shrink;
            sum *= shrink;
            peak = tile_peak;
        }
        const float weight = exp(logit - peak);
        total += weight;
        // The barriers in group_max keep this from overtaking the reads of the last tile.
        weights[item] = weight;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint j = team < teams ? team : count; j < count; j += teams) {
            // What is masked may be anything, a NaN included.
            if (weights[j] != 0.0f)
                sum += weights[j] * load_chunk(v, values + (first + j) * v.nb.y, channel);
        }
    }

    team_sums[item] = sum;
    total = group_sum(total, partial);
    if (team != 0) return;
    for (uint other = 1; other < teams; other++) sum += team_sums[other * chunks + item];
    store_chunk(dst, row_at(dst, query.yxz), channel, total != 0.0f ? sum / total : 0.0f);
}
