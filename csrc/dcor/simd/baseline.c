#define VARIANT tf_dcor_baseline
#define TARGET
#define LANES 2
#include "dcor/simd/vector.h"

#include <math.h>

HELPER vector multiply_add(vector a, vector b, vector c) {
#ifdef __ARM_FEATURE_FMA
    return (vector){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#else
    return a * b + c;
#endif
}

HELPER vector minimum(vector a, vector b) {
    vector_bits less = (vector_bits)(a < b);
    return (vector)(((vector_bits)a & less) | ((vector_bits)b & ~less));
}

HELPER vector root(vector a) {
    return (vector){sqrt(a[0]), sqrt(a[1])};
}

HELPER vector near_root(vector a) {
    return root(a);
}

#include "dcor/simd/variant.h"
