/* The inner loops of the distance statistics, in each SIMD variant. */
#ifndef TF_DCOR_KERNELS_H
#define TF_DCOR_KERNELS_H

#include "base/cpu.h"

/* Points are held in blocks of so many, and two blocks make a tile of a distance matrix. */
enum { TF_BLOCK = 32 };

/* One number for each point of a block. */
typedef struct {
    _Alignas(64) double at[TF_BLOCK];
} tf_strip;

typedef struct {
    tf_strip rows[TF_BLOCK];
} tf_tile;

/* The sums of a tile's rows, not yet added across the lanes of a vector. */
typedef struct {
    _Alignas(64) double lanes[TF_BLOCK][8];
} tf_row_sums;

/* One column of a few rows of a matrix in single precision. */
enum { TF_GROUP = 8 };

typedef struct {
    _Alignas(32) float at[TF_GROUP];
} tf_group;

/*
 * Σ rows[r][c] groups[max(places[c], least)].at[r], over a group of rows and whole blocks of
 * columns. No term is rounded more than 24 times. The group of rows that follows in `rows` is
 * prefetched.
 */
typedef double tf_crossed_dot(const float *const rows[2 * TF_GROUP], int64_t width,
                              const tf_group *groups, const int32_t *places, int32_t least);

tf_crossed_dot tf_crossed_dot_baseline, tf_crossed_dot_avx2;

/* A row of two samples on lines, as line_product.c moves it about. */
typedef struct {
    double x, y;   /* distances from the medians */
    int64_t place; /* on y's line */
} tf_couple;

enum { TF_SPLIT_BITS = 3, TF_SPLIT_WAYS = 1 << TF_SPLIT_BITS, TF_LEAF_SIZE = 128 };

typedef struct {
    /* `a` and `b` are `width` strips of coordinates. The squared distances between them. */
    void (*squares)(tf_tile *tile, const tf_strip *a, const tf_strip *b, int64_t width);
    /* The distances, to within about an ulp, less g_i + g_j. */
    void (*lengths)(tf_tile *tile, const tf_strip *a, const tf_strip *b, int64_t width,
                    const tf_strip *g_a, const tf_strip *g_b);
    /* Raises each entry, which is not negative, to a power in (0, 2], and takes off g_i + g_j. */
    void (*powers)(tf_tile *tile, double exponent, const tf_strip *g_a, const tf_strip *g_b);
    /* Adds to the sums of the rows and the columns, and returns the sum of the squares. */
    double (*moments)(const tf_tile *tile, tf_row_sums *row_sums, tf_strip *column_sums);
    double (*dot)(const tf_tile *a, const tf_tile *b);

    /*
     * Both take couples with x descending, and sum min(x) min(y) over pairs of them: `leaf` over
     * all pairs, `split` over those that it parts. A couple goes the way (place - first) >> shift,
     * to ways[way]++; y descends with the place.
     */
    double (*leaf)(const tf_couple *couples, int64_t count);
    double (*split)(const tf_couple *couples, int64_t count, int64_t first, int shift,
                    tf_couple *ways[TF_SPLIT_WAYS]);

    tf_crossed_dot *crossed_dot;
} tf_dcor_kernels;

extern const tf_dcor_kernels tf_dcor_baseline, tf_dcor_avx2, tf_dcor_avx512;

TF_INLINE const tf_dcor_kernels *tf_dcor_kernels_current(void) {
#ifdef __x86_64__
    if (tf_simd_current() != TF_SIMD_BASELINE)
        return tf_simd_current() == TF_SIMD_AVX512 ? &tf_dcor_avx512 : &tf_dcor_avx2;
#endif
    return &tf_dcor_baseline;
}

#endif
