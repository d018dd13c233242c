/* A stable sort of rows by 64-bit keys. */
#ifndef TF_BASE_SORT_H
#define TF_BASE_SORT_H

#include "base/progress.h"

typedef struct {
    uint64_t key;
    int64_t row;
} tf_keyed;

enum { TF_SORT_COST = 20 }; /* of one item */

/* Into ascending order. It takes as much memory again meanwhile. */
tf_status tf_sort(tf_keyed *items, int64_t count, tf_progress *progress, tf_error *error);

#endif
