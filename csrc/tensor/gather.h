/* Whole rows, moved into a matrix. Sizes are in bytes. */
#ifndef TF_TENSOR_GATHER_H
#define TF_TENSOR_GATHER_H

#include "base/error.h"

/* The rows of a row-major matrix at `positions`, which must exist. */
tf_status tf_gather_rows(const void *from, int64_t row_size, const int64_t *positions,
                         int64_t count, void *to, tf_error *error);

typedef struct {
    const int64_t *offsets; /* n_rows + 1 */
    const void *items;      /* starting with the one at offsets[0] */
    int64_t n_rows, item_size;
    int64_t length;     /* the items in a row of the matrix */
    const void *filler; /* one item, of 1, 2, 4 or 8 bytes */
} tf_padding;

/* A row for each list: its first items, and then fillers. */
tf_status tf_gather_padded(const tf_padding *lists, void *to, tf_error *error);

#endif
