#include <ggml-backend.h>
#include <ggml.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) { puts("failed: " #condition); exit(2); } } while (0)

/* Allocates a buffer, and returns a tensor of bytes that spans it. */
struct ggml_tensor *new_chunk(struct ggml_context *ctx, ggml_backend_buffer_type_t type,
                              enum ggml_backend_buffer_usage usage, size_t size) {
    ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(type, size);
    CHECK(buffer);
    ggml_backend_buffer_set_usage(buffer, usage);
    struct ggml_tensor *chunk = ggml_new_tensor_1d(ctx, GGML_TYPE_I8, size);
    CHECK(ggml_backend_tensor_alloc(buffer, chunk, ggml_backend_buffer_get_base(buffer)) == 0);
    return chunk;
}

void place(struct ggml_tensor *tensor, struct ggml_tensor *chunk, size_t offset) {
    CHECK(ggml_backend_tensor_alloc(chunk->buffer, tensor, (char *)chunk->data + offset) == 0);
}

size_t wrong_bytes(const char *name, const uint8_t *actual, const uint8_t *expected, size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        if (actual[i] != expected[i] && wrong++ < 8) {
            printf("%s: byte %zu is 0x%02x, expected 0x%02x\n", name, i, actual[i], expected[i]);
        }
    }
    if (wrong) printf("%s: %zu of %zu bytes are wrong\n", name, wrong, count);
    return wrong;
}

size_t wrong_values(const char *name, const uint8_t *data, enum ggml_type type, const size_t ne[4],
                    const size_t nb[4], const double *expected, const double *bounds) {
    size_t wrong = 0, count = ne[0] * ne[1] * ne[2] * ne[3];
    for (size_t i = 0; i < count; i++) {
        size_t at[4], offset = 0;
        for (size_t dim = 0, rest = i; dim < 4; rest /= ne[dim++]) {
            at[dim] = rest % ne[dim];
            offset += at[dim] * nb[dim];
        }
        float actual;
        if (type == GGML_TYPE_F32) memcpy(&actual, data + offset, sizeof actual);
        else ggml_get_type_traits(type)->to_float(data + offset, &actual, 1);
        bool right = actual == expected[i] || fabs(actual - expected[i]) <= bounds[i] ||
                     (isnan(actual) && isnan(expected[i])) || isinf(bounds[i]);
        if (!right && wrong++ < 8) {
            printf("%s[%zu, %zu, %zu, %zu] is %.9g, expected %.9g +- %.3g\n", name, at[0], at[1],
                   at[2], at[3], actual, expected[i], bounds[i]);
        }
    }
    if (wrong) printf("%s: %zu of %zu values are wrong\n", name, wrong, count);
    return wrong;
}
