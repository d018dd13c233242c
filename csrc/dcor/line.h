/*
 * Samples of one dimension, in O(n log n).
 *
 * Take g as the distance from the median. Then |x_i - x_j| - g_i - g_j is -2 min(g_i, g_j) for
 * points on the same side, and 0 otherwise. A line sums those minima, none of which is negative.
 *
 *   places   0 ... n/2 - 1                  n/2 ... n - 1
 *   points   the least, up to the median    the greatest, down to the median
 */
#ifndef TF_DCOR_LINE_H
#define TF_DCOR_LINE_H

#include "base/sort.h"
#include "dcor/estimator.h"
#include "dcor/sample.h"

/* Costs, for one row. */
enum { TF_ORDERING_COST = TF_SORT_COST + 2, TF_LINE_COST = 6, TF_LINE_PRODUCT_COST = 10 };

/* An axis, sorted. Each item's row counts among the `rows` that were read. */
typedef struct {
    tf_buffer *buffer;
    tf_keyed *items;
    int64_t count;
    bool is_long;
} tf_ordering;

typedef struct {
    double size; /* g, scaled; it descends along each side */
    double sum;  /* of its row of minima */
} tf_mark;

typedef struct {
    tf_spread spread;
    tf_buffer *buffer;
    tf_mark *marks;  /* by place */
    int64_t *rows;   /* by place */
    int64_t *places; /* by row; -1 for a row that is not on the line */
} tf_line;

/* For both types: zero it first, and release its buffer afterwards, even after a failure. */
tf_status tf_ordering_init(tf_ordering *ordering, const tf_axis *axis, const tf_rows *rows,
                           tf_progress *progress, tf_error *error);

/*
 * The ordering's rows are below `length`. Given `within`, only the rows on that line are taken.
 * If too few are left for the estimator, spread.n says so, and the variance is 0.
 */
tf_status tf_line_init(tf_line *line, const tf_ordering *ordering, int64_t length,
                       const tf_line *within, bool unbiased, tf_progress *progress,
                       tf_error *error);

/* The centred product of lines of the same rows. Given `order`, x's row i meets y's order[i]. */
tf_status tf_line_product(const tf_line *x, const tf_line *y, const int64_t *order, double *product,
                          tf_progress *progress, tf_error *error);

#endif
