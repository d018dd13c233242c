/* Whole n by n matrices, for when one is asked for or pays. */
#ifndef TF_DCOR_MATRIX_H
#define TF_DCOR_MATRIX_H

#include "dcor/space.h"

/* Both store in `matrix` a buffer of doubles, which the caller releases, even after a failure. */

/* The entries of a space, with zeros on the diagonal. */
tf_status tf_matrix_of_space(tf_buffer **matrix, const tf_space *space, tf_progress *progress,
                             tf_error *error);

/* The distances between a sample's points, each to within rounding, raised to `exponent`. */
tf_status tf_matrix_of_distances(tf_buffer **matrix, const tf_sample *sample, const tf_rows *rows,
                                 double exponent, tf_progress *progress, tf_error *error);

TF_INLINE double tf_matrix_cost(int64_t n, int64_t width, double exponent) {
    return (double)n * (double)n * (1 + tf_space_cost(width, exponent) / 2);
}

#endif
