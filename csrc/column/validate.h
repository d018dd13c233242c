/* Checks of columns whose buffers came from outside: Arrow import and pickles. */
#ifndef TF_COLUMN_VALIDATE_H
#define TF_COLUMN_VALIDATE_H

#include "column/column.h"

/* More rows than any memory holds, and few enough that no size in bytes overflows. */
#define TF_COLUMN_MOST_ROWS (INT64_C(1) << 56)

/*
 * Checks all that column.h promises, but for the null count: the buffers' presence, size and
 * alignment, the offsets, and that strings are UTF-8. The children must be valid already.
 * Fails with a TF_VALUE_ERROR.
 */
tf_status tf_column_validate(const tf_column *column, tf_error *error);

/* Its two halves: everything but the text, and then the text. */
tf_status tf_column_validate_layout(const tf_column *column, tf_error *error);
tf_status tf_column_validate_text(const tf_column *column, tf_error *error);

/* What the address of a type's `values` must be a multiple of. */
TF_INLINE int64_t tf_column_alignment(const tf_type *type) {
    return type->id == TF_BOOL ? 1 : type->width == 0 ? 8 : tf_min(type->width, 8);
}

#endif
