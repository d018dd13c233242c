/* The kernels over tiles of a distance matrix. See kernels.h for what each does. */
#ifndef TF_DCOR_SIMD_TILES_H
#define TF_DCOR_SIMD_TILES_H

#include "dcor/simd/power.h"

enum {
    /* A patch of a tile is summed in registers: ROWS rows of ACROSS vectors. */
    ROWS = 4,
    ACROSS = LANES == 8 ? 4 : 2,
    /* Parts of a sum that go side by side, since each step of one waits for the last. */
    CHAINS = 4,
    /* So many axes are summed at a time, which keeps both blocks in the L1 cache. */
    DEPTH = 48,
};

typedef struct {
    vector at[ROWS][ACROSS];
} patch;

/* Differences are taken directly: |a|² + |b|² - 2 a·b would lose close pairs. */
HELPER patch sum_squares(const tf_strip *a, const tf_strip *b, int64_t depth, int row, int column) {
    patch sums = {0};
    for (int64_t k = 0; k < depth; k++) {
        UNROLLED for (int r = 0; r < ROWS; r++) {
            UNROLLED for (int c = 0; c < ACROSS; c++) {
                vector difference = load(b[k].at, column + c) - a[k].at[row + r];
                sums.at[r][c] = multiply_add(difference, difference, sums.at[r][c]);
            }
        }
    }
    return sums;
}

HELPER vector less_both(vector entries, const tf_strip *g_a, int row, const tf_strip *g_b,
                        int column) {
    return entries - g_a->at[row] - load(g_b->at, column);
}

/* Sums `depth` more axes into the tile. With g, they are the last, and it takes the roots. */
HELPER void add_axes(tf_tile *tile, const tf_strip *a, const tf_strip *b, int64_t depth, bool first,
                     bool last, const tf_strip *g_a, const tf_strip *g_b) {
    for (int row = 0; row < TF_BLOCK; row += ROWS) {
        for (int column = 0; column < STRIP; column += ACROSS) {
            patch sums = sum_squares(a, b, depth, row, column);
            UNROLLED for (int r = 0; r < ROWS; r++) {
                UNROLLED for (int c = 0; c < ACROSS; c++) {
                    double *out = tile->rows[row + r].at;
                    vector sum = first ? sums.at[r][c] : sums.at[r][c] + load(out, column + c);
                    if (last) /* both kinds of root, to keep every unit busy */
                        sum = less_both(c % 2 ? near_root(sum) : root(sum), g_a, row + r, g_b,
                                        column + c);
                    store(out, column + c, sum);
                }
            }
        }
    }
}

KERNEL void squares(tf_tile *tile, const tf_strip *a, const tf_strip *b, int64_t width) {
    add_axes(tile, a, b, tf_min(DEPTH, width), true, false, NULL, NULL);
    for (int64_t k = DEPTH; k < width; k += DEPTH)
        add_axes(tile, a + k, b + k, tf_min(DEPTH, width - k), false, false, NULL, NULL);
}

KERNEL void lengths(tf_tile *tile, const tf_strip *a, const tf_strip *b, int64_t width,
                    const tf_strip *g_a, const tf_strip *g_b) {
    if (width == 1) {
        for (int row = 0; row < TF_BLOCK; row++) {
            UNROLLED for (int column = 0; column < STRIP; column++) {
                vector_bits difference = (vector_bits)(load(b->at, column) - a->at[row]);
                vector length = (vector)(difference & (uint64_t)INT64_MAX);
                store(tile->rows[row].at, column, less_both(length, g_a, row, g_b, column));
            }
        }
    } else if (width <= DEPTH) {
        add_axes(tile, a, b, width, true, true, g_a, g_b);
    } else {
        /* The last axes are summed while the roots are taken. */
        int64_t k = (width - 1) / DEPTH * DEPTH;
        squares(tile, a, b, k);
        add_axes(tile, a + k, b + k, width - k, false, true, g_a, g_b);
    }
}

HELPER void raise_all(tf_tile *tile, vector raise(vector, double), double exponent,
                      const tf_strip *g_a, const tf_strip *g_b) {
    for (int row = 0; row < TF_BLOCK; row++) {
        double *out = tile->rows[row].at;
        for (int column = 0; column < STRIP; column += ACROSS) {
            UNROLLED for (int c = column; c < column + ACROSS; c++) {
                store(out, c, less_both(raise(load(out, c), exponent), g_a, row, g_b, c));
            }
        }
    }
}

HELPER vector first_power(vector x, double exponent) {
    (void)exponent;
    return x;
}

HELPER vector half_power(vector x, double exponent) {
    (void)exponent;
    return root(x);
}

KERNEL void powers(tf_tile *tile, double exponent, const tf_strip *g_a, const tf_strip *g_b) {
    if (exponent == 1)
        raise_all(tile, first_power, exponent, g_a, g_b);
    else if (exponent == 0.5)
        raise_all(tile, half_power, exponent, g_a, g_b);
    else
        raise_all(tile, power, exponent, g_a, g_b);
}

HELPER double sum_all(const vector sums[CHAINS]) {
    vector total = sums[0];
    UNROLLED for (int c = 1; c < CHAINS; c++) {
        total += sums[c];
    }
    return sum_lanes(total);
}

KERNEL double moments(const tf_tile *tile, tf_row_sums *row_sums, tf_strip *column_sums) {
    vector down[STRIP] = {0}, squared[CHAINS] = {0};
    for (int row = 0; row < TF_BLOCK; row++) {
        vector along = load(row_sums->lanes[row], 0);
        UNROLLED for (int column = 0; column < STRIP; column++) {
            vector entries = load(tile->rows[row].at, column);
            along += entries;
            down[column] += entries;
            squared[column % CHAINS] = multiply_add(entries, entries, squared[column % CHAINS]);
        }
        store(row_sums->lanes[row], 0, along);
    }
    UNROLLED for (int column = 0; column < STRIP; column++) {
        store(column_sums->at, column, load(column_sums->at, column) + down[column]);
    }
    return sum_all(squared);
}

KERNEL double dot(const tf_tile *a, const tf_tile *b) {
    vector sums[STRIP] = {0}, total = {0};
    for (int row = 0; row < TF_BLOCK; row++) {
        UNROLLED for (int column = 0; column < STRIP; column++) {
            vector left = load(a->rows[row].at, column), right = load(b->rows[row].at, column);
            sums[column] = multiply_add(left, right, sums[column]);
        }
    }
    UNROLLED for (int column = 0; column < STRIP; column++) {
        total += sums[column];
    }
    return sum_lanes(total);
}

#endif
