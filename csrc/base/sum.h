/* Compensated sums, whose error does not grow with the number of terms (Knuth's two-sum). */
#ifndef TF_BASE_SUM_H
#define TF_BASE_SUM_H

#include "base/compiler.h"

/* Zero to begin with. */
typedef struct {
    double rounded, lost;
} tf_sum;

TF_INLINE void tf_sum_add(tf_sum *sum, double term) {
    double rounded = sum->rounded + term;
    double taken = rounded - sum->rounded;
    sum->lost += (sum->rounded - (rounded - taken)) + (term - taken);
    sum->rounded = rounded;
}

TF_INLINE double tf_sum_value(tf_sum sum) {
    return sum.rounded + sum.lost;
}

#endif
