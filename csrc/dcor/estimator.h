/*
 * The two estimators, from sums that one pass can gather.
 *
 * A distance covariance is the inner product of two centred distance matrices: double-centred for
 * the classic statistic (Székely, Rizzo and Bakirov, 2007), and U-centred, without the diagonal,
 * for the bias-corrected one (Székely and Rizzo, 2014). Centring removes any term g_i + g_j. So
 * each method sums t_ij = a_ij - g_i - g_j in place of the distance a_ij, with g chosen to make t
 * small. That is what keeps the three sums below from cancelling.
 */
#ifndef TF_DCOR_ESTIMATOR_H
#define TF_DCOR_ESTIMATOR_H

#include "base/compiler.h"

#include <math.h>

/* What the estimators need to know of one sample. */
typedef struct {
    int64_t n;
    bool unbiased;   /* if so, no sum has the diagonal in it */
    int scale;       /* its distances were multiplied by 2**scale */
    double total;    /* Σ t_ij */
    double variance; /* its product with itself; exactly 0 if it is constant */
} tf_spread;

/* The centred product, given Σ t_ij u_ij and the sum over rows of (Σ_j t_ij) (Σ_j u_ij). */
TF_INLINE double tf_spread_product(const tf_spread *t, const tf_spread *u, double entries,
                                   double rows) {
    double n = (double)t->n, one = t->unbiased;
    return entries - 2 * rows / (n - 2 * one) + t->total * u->total / ((n - one) * (n - 2 * one));
}

/* A correlation this near to ±1, or a classic one this near to 0, is given as exactly that. */
static const double TF_CORRELATION_ROUNDING = 0x1p-49;

TF_INLINE double tf_correlation_settle(double correlation) {
    return fabs(correlation) > 1 - TF_CORRELATION_ROUNDING ? copysign(1, correlation) : correlation;
}

/* On the squared scale. */
TF_INLINE double tf_spread_correlation(const tf_spread *t, const tf_spread *u, double product) {
    if (t->variance == 0 || u->variance == 0)
        return 0;
    double correlation = tf_correlation_settle(product / (sqrt(t->variance) * sqrt(u->variance)));
    return !t->unbiased && correlation < TF_CORRELATION_ROUNDING ? 0 : correlation;
}

TF_INLINE int64_t tf_estimator_least_rows(bool unbiased) {
    return unbiased ? 4 : 2;
}

#endif
