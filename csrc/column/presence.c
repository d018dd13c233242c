#include "column/presence.h"

#include "base/pool.h"

enum { CHUNK = 1 << 18 }; /* rows; whole words of a bitmap, so that no two tasks share one */

typedef struct {
    tf_column *const *columns;
    int64_t n_columns, length;
    bool all;
    uint64_t *words;
} presence_job;

TF_INLINE uint64_t present(const tf_column *column, int64_t row, int64_t count) {
    if (!column->validity)
        return column->null_count ? 0 : UINT64_MAX;
    return tf_bits_load(tf_buffer_host(column->validity), column->offset + row, count);
}

static void combine(void *context, int64_t chunk) {
    const presence_job job = *(const presence_job *)context;
    int64_t start = chunk * CHUNK, end = tf_min(job.length, start + CHUNK);
    memset(job.words + start / 64, job.all ? 0xff : 0, (size_t)tf_bits_words(end - start) * 8);
    for (int64_t i = 0; i < job.n_columns; i++)
        for (int64_t row = start; row < end; row += 64) {
            uint64_t word = present(job.columns[i], row, tf_min(64, end - row));
            job.words[row / 64] = job.all ? job.words[row / 64] & word : job.words[row / 64] | word;
        }
}

tf_column *tf_columns_present(tf_column *const *columns, int64_t n_columns, int64_t length,
                              bool all, tf_error *error) {
    tf_column *mask = tf_column_new(tf_type_plain(TF_BOOL), length, error);
    if (!mask)
        return NULL;
    mask->values = tf_buffer_new(tf_bits_words(length), 8, error);
    if (!mask->values)
        return tf_column_or_release(mask, TF_MEMORY_ERROR);
    presence_job job = {columns, n_columns, length, all, tf_buffer_host(mask->values)};
    return tf_column_or_release(mask, tf_pool_run(combine, &job, tf_pieces(length, CHUNK), error));
}
