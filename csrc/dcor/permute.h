/* Centred products of two samples, with the rows of one permuted at random. */
#ifndef TF_DCOR_PERMUTE_H
#define TF_DCOR_PERMUTE_H

#include "dcor/line.h"
#include "dcor/space.h"

/* A run of a seed's permutations. Each depends on the seed, its number and n alone. */
typedef struct {
    uint64_t seed;
    int64_t first, count;
} tf_permutations;

/* Both store a product for each permutation π, in which x's row i meets y's row π(i). */
tf_status tf_permute_lines(const tf_line *x, const tf_line *y, tf_permutations permutations,
                           double *products, tf_progress *progress, tf_error *error);
tf_status tf_permute_spaces(tf_space *x, tf_space *y, tf_permutations permutations,
                            double *products, tf_progress *progress, tf_error *error);

/* The costs of one permutation. */
double tf_permute_lines_cost(int64_t n);
double tf_permute_spaces_cost(int64_t n, int64_t x_width, int64_t y_width, double exponent);

#endif
