/* Copies texts end to end. A short one takes one move of fixed size, wherever there is room. */
#ifndef TF_COLUMN_SPANS_H
#define TF_COLUMN_SPANS_H

#include "base/buffer.h"

#include <string.h>

enum { TF_SPAN_SHORT = 32 };

/* A total that overflows stays too large to allocate. */
TF_INLINE int64_t tf_spans_add(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/*
 * Room for `count` pieces end to end, in items of `width` bytes. `starts` holds their sizes, and
 * afterwards where each starts and where the last ends.
 */
tf_buffer *tf_spans_allocate(int64_t *starts, int64_t count, int64_t width, tf_error *error);

typedef struct {
    const char *from;
    char *to;
    int64_t at, last_read, last_write;
} tf_span_copier;

/* It writes [start, end) of `to`, and nothing else. */
TF_INLINE tf_span_copier tf_span_copier_for(const tf_buffer *from, void *to, int64_t start,
                                            int64_t end) {
    return (tf_span_copier){tf_buffer_host(from), to, start, from->size - TF_SPAN_SHORT,
                            end - TF_SPAN_SHORT};
}

/* Returns where the copy ends. */
TF_INLINE int64_t tf_span_copy(tf_span_copier *copier, int64_t start, int64_t size) {
    if (size <= TF_SPAN_SHORT && start <= copier->last_read && copier->at <= copier->last_write)
        memcpy(copier->to + copier->at, copier->from + start, TF_SPAN_SHORT);
    else if (size > 0)
        memcpy(copier->to + copier->at, copier->from + start, (size_t)size);
    return copier->at += size;
}

#endif
