/*
 * Samples of any dimension, or given by their distances: a matrix of t_ij = a_ij - g_i - g_j that
 * is never held, but made a tile at a time.
 *
 * g_i is r_i ** exponent, where r_i is the distance from a central point, less a lift that brings
 * t near zero. Then an outlier adds no more to t than its partner's r does. Subtracting would
 * lose that to rounding, so the few points that lie far out get their entries from a formula
 * that does not subtract.
 *
 * Block k holds points [32 k, 32 k + 32), as strips:  | g | lift | r | Σ_j t_ij | axis 0 | ...
 */
#ifndef TF_DCOR_SPACE_H
#define TF_DCOR_SPACE_H

#include "dcor/estimator.h"
#include "dcor/kernels.h"
#include "dcor/sample.h"

typedef enum {
    TF_STRIP_G,
    TF_STRIP_LIFT,
    TF_STRIP_RADIUS,
    TF_STRIP_SUM,
    TF_STRIP_AXES
} tf_strip_id;

typedef struct {
    tf_spread spread;
    double exponent;
    int64_t width; /* 0 if the distances are given */
    tf_strip *strips;
    double *centre; /* its coordinates */
    bool fitted;
    double far;      /* a radius; infinite if no point is beyond it */
    double squares;  /* Σ t_ij², off the diagonal, once it is measured */
    double noise;    /* the variance that rounding alone might give */
    bool overspread; /* so that, beside its farthest points, the rest underflows */

    const tf_sample *given; /* the distances, if `width` is 0 */
    const tf_rows *rows;
    bool permuted; /* so that `rows` do not ascend */

    const tf_dcor_kernels *kernels;
    tf_buffer *buffer;
    tf_buffer *stored; /* all of t, once a screen has asked for it */
} tf_space;

/*
 * Zero a space first, and release it afterwards, even after a failure. It borrows `sample` and
 * `rows`. Loading takes points as they are, with g zero. Then, or after tf_precomputed_load,
 * fitting scales them and chooses g.
 */
tf_status tf_space_load(tf_space *space, const tf_sample *sample, const tf_rows *rows,
                        double exponent, tf_progress *progress, tf_error *error);
tf_status tf_space_fit(tf_space *space, bool unbiased, double longest, tf_progress *progress,
                       tf_error *error);
void tf_space_release(tf_space *space);

/* For the loaders: the strips of `n` points, uninitialised. */
tf_status tf_space_allocate(tf_space *space, int64_t n, int64_t width, double exponent,
                            tf_error *error);

/* Blocks a and b, a <= b. Only entries with i < j < n are filled; the rest are zero. */
void tf_space_tile(const tf_space *space, int64_t a, int64_t b, tf_tile *tile);

/* One entry, i < j, with no loss to an outlier. */
double tf_space_entry(const tf_space *space, int64_t i, int64_t j);

/* Of one entry of a tile. */
TF_INLINE double tf_space_cost(int64_t width, double exponent) {
    double root = exponent != 1 && exponent != 2 ? 2.5 : width > 1 ? 0.3 : 0.1;
    return root + (width ? 0.05 * (double)width : 1.5);
}

TF_INLINE int64_t tf_space_blocks(const tf_space *space) {
    return tf_pieces(space->spread.n, TF_BLOCK);
}

TF_INLINE tf_strip *tf_space_block(const tf_space *space, int64_t block) {
    return space->strips + block * (TF_STRIP_AXES + space->width);
}

/* How many points a block holds. */
TF_INLINE int tf_space_held(const tf_space *space, int64_t block) {
    return (int)tf_min(TF_BLOCK, space->spread.n - block * TF_BLOCK);
}

TF_INLINE double *tf_space_at(const tf_space *space, int64_t point, int64_t strip) {
    return &tf_space_block(space, point / TF_BLOCK)[strip].at[point % TF_BLOCK];
}

#endif
