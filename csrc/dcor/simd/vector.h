/*
 * Vectors of LANES doubles, for the kernels beside this file. A variant defines LANES and TARGET,
 * includes this, defines the functions declared below, and then includes variant.h.
 */
#ifndef TF_DCOR_SIMD_VECTOR_H
#define TF_DCOR_SIMD_VECTOR_H

#include "dcor/kernels.h"

#include <string.h>

#define HELPER TARGET TF_INLINE
#define KERNEL TARGET static
#define UNROLLED _Pragma("GCC unroll 16")

typedef double vector __attribute__((vector_size(8 * LANES)));
typedef uint64_t vector_bits __attribute__((vector_size(8 * LANES)));

enum { STRIP = TF_BLOCK / LANES }; /* vectors */

HELPER vector multiply_add(vector a, vector b, vector c);
HELPER vector minimum(vector a, vector b);
HELPER vector root(vector a);
/* Within about an ulp; where it can, without the divider, so that both kinds run at once. */
HELPER vector near_root(vector a);

/* Of values[index * LANES] and on. */
HELPER vector load(const double *values, int64_t index) {
    vector loaded;
    memcpy(&loaded, values + index * LANES, sizeof loaded);
    return loaded;
}

HELPER void store(double *values, int64_t index, vector stored) {
    memcpy(values + index * LANES, &stored, sizeof stored);
}

HELPER vector splat(double value) {
    return value - (vector){0};
}

HELPER double sum_lanes(vector terms) {
    double sums[LANES];
    store(sums, 0, terms);
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED for (int i = 0; i < half; i++) {
            sums[i] += sums[i + half];
        }
    }
    return sums[0];
}

#endif
