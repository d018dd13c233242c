#ifdef __x86_64__

#define VARIANT tf_dcor_avx512
#define TARGET TF_TARGET_AVX512
#define LANES 8
#include "dcor/simd/vector.h"

#include <immintrin.h>

HELPER vector multiply_add(vector a, vector b, vector c) {
    return _mm512_fmadd_pd(a, b, c);
}

HELPER vector minimum(vector a, vector b) {
    return _mm512_min_pd(a, b);
}

HELPER vector root(vector a) {
    return _mm512_sqrt_pd(a);
}

HELPER vector gather(const double *values, const int32_t *positions) {
    return (vector){values[positions[0]], values[positions[1]], values[positions[2]],
                    values[positions[3]], values[positions[4]], values[positions[5]],
                    values[positions[6]], values[positions[7]]};
}

#include "dcor/simd/variant.h"

#endif
