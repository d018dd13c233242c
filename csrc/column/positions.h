/* Buffers of int64 positions, for column/take.h. */
#ifndef TF_COLUMN_POSITIONS_H
#define TF_COLUMN_POSITIONS_H

#include "column/column.h"

/* start, start + step, and so on. */
tf_buffer *tf_positions_spaced(int64_t start, int64_t step, int64_t count, tf_error *error);

/* From integers without nulls, which must lie among `length` rows or count back from their end. */
tf_buffer *tf_positions_checked(const tf_column *given, int64_t length, tf_error *error);

#endif
