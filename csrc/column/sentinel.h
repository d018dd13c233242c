/* Values that stand for missing ones where there are no nulls: NaN and NaT. */
#ifndef TF_COLUMN_SENTINEL_H
#define TF_COLUMN_SENTINEL_H

#include "column/column.h"

/*
 * The values of a column without nulls, shared, and null where a float is NaN or a timestamp or
 * a duration is -2**63. Other types have no sentinel.
 */
tf_column *tf_column_sentinels_to_nulls(const tf_column *column, tf_error *error);

#endif
