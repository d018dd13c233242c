/* Columns laid end to end. */
#ifndef TF_COLUMN_CONCAT_H
#define TF_COLUMN_CONCAT_H

#include "column/column.h"

/* The rows of `parts`, which all have this type. A part that has all the rows is shared. */
tf_column *tf_column_concat(const tf_type *type, tf_column *const *parts, int64_t n_parts,
                            tf_error *error);

/* A column of one row, `count` times. */
tf_column *tf_column_repeat(const tf_column *one, int64_t count, tf_error *error);

#endif
