/*
 * A permutation test only asks on which side of the observed product each permuted one lies.
 * A screen answers that for nearly all of them, from distances stored once in single precision.
 */
#ifndef TF_DCOR_SCREEN_H
#define TF_DCOR_SCREEN_H

#include "dcor/permute.h"

/* Whether it is quicker than tf_permute_spaces, and its matrix is of a modest size. */
bool tf_screen_pays(int64_t n, int64_t width, double exponent, int64_t permutations);

/* Of one permutation. */
double tf_screen_cost(int64_t n);

/* As tf_permute_spaces, but each product may be off by `margin`. */
tf_status tf_screen(tf_space *x, tf_space *y, tf_permutations permutations, double *products,
                    double *margin, tf_progress *progress, tf_error *error);

#endif
