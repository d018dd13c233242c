#ifdef __x86_64__

#define VARIANT tf_dcor_avx512
#define TARGET TF_TARGET_AVX512
#define LANES 8
#include "dcor/simd/vector.h"

#include <float.h>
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

/* With y about 1/√a and e = 1 - a y², √a = a y (1 + e/2 + 3e²/8 + 5e³/16 + ...); e < 2**-13. */
HELPER vector near_root(vector a) {
    vector y = _mm512_rsqrt14_pd(a + DBL_MIN), guess = a * y;
    vector e = _mm512_fnmadd_pd(guess, y, splat(1));
    vector series = multiply_add(multiply_add(e, splat(5.0 / 16), splat(3.0 / 8)), e, splat(0.5));
    return multiply_add(guess * e, series, guess);
}

#include "dcor/simd/variant.h"

#endif
