/* x ** exponent as 2 ** (exponent log2 x), within a few ulp, where libm would be scalar. */
#ifndef TF_DCOR_SIMD_POWER_H
#define TF_DCOR_SIMD_POWER_H

#include "dcor/simd/vector.h"

#include <float.h>

static const double LN_2 = 0.6931471805599453;

/* Adding this rounds to an integer, and leaves that in the low bits. */
static const double ROUNDER = 0x1.8p52;

/* For m in [√½, √2]: ln m = 2 (s + s³/3 + s⁵/5 + ...), where s = (m - 1) / (m + 1). */
HELPER vector log2_near_one(vector m) {
    vector s = (m - 1) / (m + 1), series = splat(0);
    UNROLLED for (int odd = 19; odd > 0; odd -= 2) {
        series = multiply_add(series, s * s, splat(2 / (LN_2 * odd)));
    }
    return s * series;
}

/* For f in [-½, ½], by Taylor's series. */
HELPER vector exp2_near_zero(vector f) {
    vector t = f * LN_2, series = splat(0);
    double factorial = 6227020800; /* of 13 */
    UNROLLED for (int term = 13; term > 0; term--) {
        series = multiply_add(series, t, splat(1 / factorial));
        factorial /= term;
    }
    return multiply_add(series, t, splat(1));
}

/* The result must not overflow. A subnormal argument or result gives 0. */
HELPER vector power(vector x, double exponent) {
    /* x = m 2**e */
    vector_bits one = (vector_bits)splat(1), root_half = (vector_bits)splat(0.7071067811865476);
    vector_bits biased = ((vector_bits)x + (one - root_half)) >> 52;
    vector m = (vector)((vector_bits)x - (biased << 52) + one);
    vector e = (vector)(biased | (vector_bits)splat(ROUNDER)) - (ROUNDER + 1023);

    /* e has 11 bits, so its product with the head of the exponent is exact. */
    double head = (float)exponent;
    vector large = e * head;
    vector small = multiply_add(log2_near_one(m), splat(exponent), e * (exponent - head));
    vector rounded = large + small + ROUNDER, whole = rounded - ROUNDER;
    vector_bits bits = (vector_bits)exp2_near_zero(large - whole + small);
    bits += (vector_bits)rounded << 52;
    return (vector)(bits & (vector_bits)(x >= DBL_MIN) & (vector_bits)(whole >= DBL_MIN_EXP));
}

#endif
