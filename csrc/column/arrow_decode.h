/*
 * Arrow layouts that no column has, turned into ones that columns have. Each checks what it
 * reads, and ignores what lies under a null. Those that take a `result` complete a column that
 * has its type, length and validity, and no offset.
 */
#ifndef TF_COLUMN_ARROW_DECODE_H
#define TF_COLUMN_ARROW_DECODE_H

#include "column/column.h"

tf_status tf_decode_float16(tf_column *result, const void *halves, tf_error *error);
tf_status tf_decode_date64(tf_column *result, const void *milliseconds, tf_error *error);

/* The offsets of rows that all have `size` bytes or items. */
tf_status tf_decode_fixed_size(tf_column *result, int64_t size, tf_error *error);

typedef struct {
    const void *views; /* 16 bytes a row */
    const void *const *buffers;
    const void *sizes; /* an int64 for each buffer */
    int64_t n_buffers;
} tf_byte_views;

tf_status tf_decode_byte_views(tf_column *result, const tf_byte_views *source, tf_error *error);
tf_status tf_decode_list_views(tf_column *result, const int64_t *starts, const int64_t *sizes,
                               const tf_column *items, tf_error *error);

/* `indices` and `ends` are integer columns. Runs are decoded from row `start` on. */
tf_column *tf_decode_dictionary(const tf_column *indices, const tf_column *values, tf_error *error);
tf_column *tf_decode_runs(const tf_column *ends, const tf_column *values, int64_t start,
                          int64_t length, tf_error *error);

#endif
