/* A random order of rows that is computed and not stored, so any process can ask for any part. */
#ifndef TF_TENSOR_PERMUTATION_H
#define TF_TENSOR_PERMUTATION_H

#include "base/error.h"

#define TF_PERMUTATION_MOST_ROWS (INT64_C(1) << 60)

/* The rows in places [start, start + count) of the order that `seed` gives to `n_rows` rows. */
tf_status tf_permutation_read(int64_t n_rows, uint64_t seed, int64_t start, int64_t count,
                              int64_t *rows, tf_error *error);

#endif
