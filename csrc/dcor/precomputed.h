/* Samples given as distance matrices, which are checked and then read in place. */
#ifndef TF_DCOR_PRECOMPUTED_H
#define TF_DCOR_PRECOMPUTED_H

#include "dcor/space.h"

/* The points that no matrix lacks. A point is lacking if all its distances are NaN or null. */
tf_status tf_precomputed_rows(tf_rows *rows, const tf_sample *matrices, int count, tf_error *error);

/* As tf_space_load, for a square matrix. Fails unless it holds distances. */
tf_status tf_precomputed_load(tf_space *space, const tf_sample *matrix, const tf_rows *rows,
                              double exponent, double *longest, tf_progress *progress,
                              tf_error *error);

/* As it was given. */
double tf_precomputed_at(const tf_space *space, int64_t i, int64_t j);

/* Scaled, and zero beyond the last point. */
void tf_precomputed_tile(const tf_space *space, int64_t a, int64_t b, tf_tile *tile);

#endif
