/* Rows by mask. A selection is worked out once and then applied to any number of columns. */
#ifndef TF_COLUMN_FILTER_H
#define TF_COLUMN_FILTER_H

#include "column/column.h"

/* It may point into itself, so must not be moved. */
typedef struct {
    int64_t length, kept;
    uint64_t *words;      /* a bit a row, from bit 0; zero past the end */
    int64_t *starts;      /* how many rows are kept before each chunk, and then in all */
    tf_buffer *positions; /* of the rows kept, once a column has needed them */
    uint64_t few[18];     /* holds the words and starts of a short mask */
} tf_selection;

/* The rows where a boolean or null column is true. Clear it afterwards, on failure too. */
tf_status tf_selection_init(tf_selection *selection, const tf_column *mask, tf_error *error);
void tf_selection_clear(tf_selection *selection);

/* The selected rows of a column of the mask's length: the column itself, if that is all of them. */
tf_column *tf_column_filter(const tf_column *column, tf_selection *selection, tf_error *error);

#endif
