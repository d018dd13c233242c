/* Keys of one type as keys of another, so that values match exactly when they are equal. */
#ifndef TF_RELATION_CONVERT_H
#define TF_RELATION_CONVERT_H

#include "base/progress.h"
#include "column/column.h"

/* These match: numbers; durations; timestamps with a zone; those without; nulls and anything. */
bool tf_keys_can_convert(const tf_type *from, const tf_type *to);

/* A value that `type` cannot hold exactly becomes null, since it equals nothing of that type. */
tf_column *tf_keys_convert(const tf_column *column, const tf_type *type, tf_progress *progress,
                           tf_error *error);

#endif
