/* The n by n matrix of distances. */
#ifndef TF_DCOR_MATRIX_H
#define TF_DCOR_MATRIX_H

#include "dcor/sample.h"

/*
 * The distances between a sample's points, each to within rounding, raised to `exponent`. The
 * caller releases `matrix`, even after a failure.
 */
tf_status tf_matrix_of_distances(tf_buffer **matrix, const tf_sample *sample, const tf_rows *rows,
                                 double exponent, tf_progress *progress, tf_error *error);

#endif
