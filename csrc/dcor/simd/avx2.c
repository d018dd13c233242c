#ifdef __x86_64__

#define VARIANT tf_dcor_avx2
#define TARGET TF_TARGET_AVX2
#define LANES 4
#include "dcor/simd/vector.h"

#include <immintrin.h>

HELPER vector multiply_add(vector a, vector b, vector c) {
    return _mm256_fmadd_pd(a, b, c);
}

HELPER vector minimum(vector a, vector b) {
    return _mm256_min_pd(a, b);
}

HELPER vector root(vector a) {
    return _mm256_sqrt_pd(a);
}

HELPER vector near_root(vector a) {
    return root(a);
}

#include "dcor/simd/variant.h"

#endif
