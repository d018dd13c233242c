/* Parts of buffers and of columns that stand alone: they start at 0, and copy only if they must. */
#ifndef TF_COLUMN_SHARE_H
#define TF_COLUMN_SHARE_H

#include "column/column.h"

/* Each stores a buffer in `out`, over memory that `owner` keeps alive or over a copy of it. */
tf_status tf_share_bytes(tf_buffer *owner, const void *data, int64_t size, int64_t alignment,
                         tf_buffer **out, tf_error *error);
tf_status tf_share_bits(tf_buffer *owner, const void *bits, int64_t start, int64_t count,
                        tf_buffer **out, tf_error *error);

/* `count` offsets of `width` (4 or 8) bytes, as int64 and less `base`. */
tf_status tf_share_offsets(tf_buffer *owner, const void *offsets, int64_t count, int64_t width,
                           int64_t base, tf_buffer **out, tf_error *error);

/*
 * The same rows with no offset, offsets that start at 0, and buffers and children that hold those
 * rows alone. The children are slices: they are not trimmed in turn.
 */
tf_column *tf_column_trim(const tf_column *column, tf_error *error);

#endif
