/* Numbers keys in the order of their first rows, without sorting those. */
#ifndef TF_RELATION_RANKS_H
#define TF_RELATION_RANKS_H

#include "relation/table.h"

/* Replaces the table's `count` distinct rows below `length` by their ranks, and lists them. */
tf_buffer *tf_table_rank(const tf_table *table, int64_t count, int64_t length,
                         tf_progress *progress, tf_error *error);

#endif
