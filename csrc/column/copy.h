/* Large copies into new buffers, spread over the pool. Sources may have any alignment. */
#ifndef TF_COLUMN_COPY_H
#define TF_COLUMN_COPY_H

#include "base/buffer.h"

/* Part of a result: it ends before item `end`, and starts where the piece before it ends. */
typedef struct {
    const void *from;
    int64_t end;
    int64_t shift; /* added to each offset */
} tf_piece;

/* Lays pieces of bytes end to end. */
tf_status tf_copy_bytes(const tf_piece *pieces, int64_t n_pieces, tf_buffer **out, tf_error *error);

/* Lays pieces of offsets, `width` (4 or 8) bytes each, end to end as int64. */
tf_status tf_copy_offsets(const tf_piece *pieces, int64_t n_pieces, int64_t width, tf_buffer **out,
                          tf_error *error);

/* Items of 1, 2, 4 or 8 bytes. The strides are in bytes, and may be zero or negative. */
typedef struct {
    const char *data;
    int64_t width, n_rows, n_columns, row_stride, column_stride;
} tf_matrix;

/* Stores a buffer for each column in `out`, where the caller finds them after a failure too. */
tf_status tf_copy_columns(const tf_matrix *matrix, tf_buffer **out, tf_error *error);

#endif
