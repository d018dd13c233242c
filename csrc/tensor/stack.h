/* Columns of numbers, side by side in a row-major matrix. */
#ifndef TF_TENSOR_STACK_H
#define TF_TENSOR_STACK_H

#include "column/column.h"

typedef struct {
    tf_column *const *columns;
    int64_t n_columns, n_rows;
    tf_type_id id;      /* of the matrix, in which a boolean takes a byte */
    const void *filler; /* one value of the matrix, which stands for nulls */
} tf_stack;

typedef struct {
    int64_t row, column;
} tf_stack_cell;

/* The bytes of one value in a matrix of a numeric type. */
TF_INLINE int tf_stack_width(tf_type_id id) {
    return id == TF_BOOL ? 1 : tf_type_plain(id)->width;
}

/* A matrix takes columns of its own type or the null type; one of floats rounds any number. */
TF_INLINE bool tf_stack_takes(tf_type_id matrix, tf_type_id column) {
    return column == matrix || column == TF_NULL ||
           (tf_type_is_float(matrix) && tf_type_is_numeric(column));
}

/* Fills `matrix`. `overflow` is the first finite value that became infinite, or has the row -1. */
tf_status tf_stack_write(const tf_stack *stack, void *matrix, tf_stack_cell *overflow,
                         tf_error *error);

#endif
