/* Centred products of two samples, with the rows of one permuted at random. */
#ifndef TF_DCOR_PERMUTE_H
#define TF_DCOR_PERMUTE_H

#include "dcor/line.h"
#include "dcor/space.h"

/* Some of a seed's permutations. Each depends on the seed, its number and n alone. */
typedef struct {
    uint64_t seed;
    int64_t count;
    const int64_t *numbers;
} tf_permutations;

TF_INLINE tf_permutations tf_permutations_from(tf_permutations all, int64_t start, int64_t most) {
    return (tf_permutations){all.seed, tf_min(most, all.count - start), all.numbers + start};
}

/* Both store a product for each permutation π, in which x's row i meets y's row π(i). */
tf_status tf_permute_lines(const tf_line *x, const tf_line *y, tf_permutations permutations,
                           double *products, tf_progress *progress, tf_error *error);
tf_status tf_permute_spaces(tf_space *x, tf_space *y, tf_permutations permutations,
                            double *products, tf_progress *progress, tf_error *error);

/* Of one permutation. */
TF_INLINE double tf_permute_lines_cost(int64_t n) {
    return 200 + (TF_LINE_PRODUCT_COST + 2) * (double)n;
}

/* Of two spaces, the one with the cheaper distances moves. */
typedef struct {
    tf_space *still, *moving;
    bool inverse; /* x moves, by the inverse of each permutation */
} tf_pairing;

TF_INLINE tf_pairing tf_pairing_of(tf_space *x, tf_space *y) {
    return x->width < y->width ? (tf_pairing){y, x, true} : (tf_pairing){x, y, false};
}

/*
 * Stores the moving point that meets each still one in permutation p, and all of the product but
 * the entries off the diagonal. The caller frees `order`, even after a failure.
 */
tf_status tf_pairing_draw(const tf_pairing *spaces, tf_permutations permutations, int64_t p,
                          int64_t **order, double *product, tf_progress *progress, tf_error *error);

#endif
