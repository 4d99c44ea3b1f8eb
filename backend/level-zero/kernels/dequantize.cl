// Copies out of quantised tensors. Each work-item decodes one chunk.
// build: optimize no-lines
#include "include/chunk.h"

#define SOURCE_TYPE SPECIALIZED(0)

INLINE uint4 in_chunks(uint4 ne) { return (uint4)(ne.x / CHUNK, ne.yzw); }

KERNEL cpy(TENSOR(src), TENSOR(dst), uint chunks) {
    BIND(src); BIND(dst);
    src.type = SOURCE_TYPE;
    FOR_ELEMENT(from, chunks, in_chunks(src.ne));
    const uint4 to = unravel(get_global_id(0), in_chunks(dst.ne));
    const float8 chunk = load_chunk(src, row_at(src, from.yzw), from.x * CHUNK);
    store_chunk(dst, row_at(dst, to.yzw), to.x * CHUNK, chunk);
}

KERNEL get_rows(TENSOR(src), TENSOR(ids), TENSOR(dst), uint chunks) {
    BIND(src); BIND(ids); BIND(dst);
    src.type = SOURCE_TYPE;
    FOR_ELEMENT(i, chunks, in_chunks(dst.ne));
    const address row = row_at(src, (uint3)(load_index(ids, (uint4)(i.yzw, 0)), i.zw));
    store_chunk(dst, row_at(dst, i.yzw), i.x * CHUNK, load_chunk(src, row, i.x * CHUNK));
}
