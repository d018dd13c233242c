/*
 * A row for each item of a column of lists or maps. With `keep_empty`, an empty or null list has
 * one row too, whose item is null.
 */
#ifndef TF_COLUMN_EXPLODE_H
#define TF_COLUMN_EXPLODE_H

#include "column/column.h"

/* The items; shared, if they lie in the lists just so. */
tf_column *tf_explode_items(const tf_column *lists, bool keep_empty, tf_error *error);

/* As int64, the row of `lists` that each of those came from. */
tf_column *tf_explode_rows(const tf_column *lists, bool keep_empty, tf_error *error);

/* The first row where two such columns of one length differ in their number of items, or -1. */
tf_status tf_explode_mismatch(const tf_column *a, const tf_column *b, int64_t *first,
                              tf_error *error);

#endif
