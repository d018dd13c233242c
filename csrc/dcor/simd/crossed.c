/*
 * Gathering one entry at a time is bound by its loads. So rows are read in order, and transposed
 * four columns at a time in registers; then a whole column's partners are one vector.
 */
#include "dcor/kernels.h"

#include <string.h>

/* A block of the next group's rows, into the L2 cache. */
TF_INLINE void prefetch(const float *const *rows, int64_t start) {
    for (int r = TF_GROUP; r < 2 * TF_GROUP; r++) {
        __builtin_prefetch(rows[r] + start, 0, 2);
        __builtin_prefetch(rows[r] + start + TF_BLOCK / 2, 0, 2);
    }
}

TF_INLINE void find_offsets(uint32_t offsets[TF_BLOCK], const int32_t *places, int32_t least) {
    for (int c = 0; c < TF_BLOCK; c++)
        offsets[c] = (uint32_t)(places[c] > least ? places[c] : least) * TF_GROUP;
    __asm__ volatile("" : : "r"(offsets) : "memory"); /* loads are quicker than extracting lanes */
}

typedef float quad __attribute__((vector_size(16)));

TF_INLINE quad load_quad(const float *values) {
    quad loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

TF_INLINE quad low_pairs(quad a, quad b) {
    return (quad){a[0], b[0], a[1], b[1]};
}

TF_INLINE quad high_pairs(quad a, quad b) {
    return (quad){a[2], b[2], a[3], b[3]};
}

double tf_crossed_dot_baseline(const float *const rows[2 * TF_GROUP], int64_t width,
                               const tf_group *groups, const int32_t *places, int32_t least) {
    const float *floats = groups->at;
    double total = 0;
    for (int64_t start = 0; start < width; start += TF_BLOCK) {
        prefetch(rows, start);
        uint32_t offsets[TF_BLOCK];
        find_offsets(offsets, places + start, least);
        quad sums[4] = {0};
        for (int64_t c = start; c < start + TF_BLOCK; c += 4) {
            for (int r = 0; r < TF_GROUP; r += 4) {
                quad first = load_quad(rows[r] + c), second = load_quad(rows[r + 1] + c);
                quad third = load_quad(rows[r + 2] + c), fourth = load_quad(rows[r + 3] + c);
                quad left[] = {low_pairs(first, third), low_pairs(second, fourth)};
                quad right[] = {high_pairs(first, third), high_pairs(second, fourth)};
                sums[0] += low_pairs(left[0], left[1]) * load_quad(floats + offsets[c - start] + r);
                sums[1] +=
                    high_pairs(left[0], left[1]) * load_quad(floats + offsets[c - start + 1] + r);
                sums[2] +=
                    low_pairs(right[0], right[1]) * load_quad(floats + offsets[c - start + 2] + r);
                sums[3] +=
                    high_pairs(right[0], right[1]) * load_quad(floats + offsets[c - start + 3] + r);
            }
        }
        quad sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        total += (sum[0] + sum[1]) + (sum[2] + sum[3]);
    }
    return total;
}

#ifdef __x86_64__

#include <immintrin.h>

/* By a blend, as the transposition keeps the shuffle units busy. */
TF_TARGET_AVX2 TF_INLINE __m256 load_halves(const float *low, const float *high) {
    __m256 both_high = _mm256_broadcast_ps((const __m128 *)high);
    return _mm256_blend_ps(_mm256_castps128_ps256(_mm_load_ps(low)), both_high, 0xf0);
}

TF_TARGET_AVX2 double tf_crossed_dot_avx2(const float *const rows[2 * TF_GROUP], int64_t width,
                                          const tf_group *groups, const int32_t *places,
                                          int32_t least) {
    const float *floats = groups->at;
    __m256d total = {0};
    for (int64_t start = 0; start < width; start += TF_BLOCK) {
        prefetch(rows, start);
        uint32_t offsets[TF_BLOCK];
        find_offsets(offsets, places + start, least);
        __m256 sums[4] = {0};
#pragma GCC unroll 8
        for (int64_t c = start; c < start + TF_BLOCK; c += 4) {
            __m256 read[4];
            for (int r = 0; r < 4; r++)
                read[r] = load_halves(rows[r] + c, rows[r + 4] + c);
            __m256 left[] = {_mm256_unpacklo_ps(read[0], read[2]),
                             _mm256_unpacklo_ps(read[1], read[3])};
            __m256 right[] = {_mm256_unpackhi_ps(read[0], read[2]),
                              _mm256_unpackhi_ps(read[1], read[3])};
            __m256 columns[] = {
                _mm256_unpacklo_ps(left[0], left[1]), _mm256_unpackhi_ps(left[0], left[1]),
                _mm256_unpacklo_ps(right[0], right[1]), _mm256_unpackhi_ps(right[0], right[1])};
            for (int k = 0; k < 4; k++)
                sums[k] = _mm256_fmadd_ps(columns[k],
                                          _mm256_load_ps(floats + offsets[c - start + k]), sums[k]);
        }
        __m256 sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        total += _mm256_cvtps_pd(_mm256_castps256_ps128(sum) + _mm256_extractf128_ps(sum, 1));
    }
    return (total[0] + total[1]) + (total[2] + total[3]);
}

#endif
