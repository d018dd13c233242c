#include "base/stream.h"

#include "base/cpu.h"

#ifdef __x86_64__

#include <immintrin.h>

TF_TARGET_AVX512 static void stream_avx512(__m512i *to, const __m512i *from, int count) {
    for (int i = 0; i < count; i++)
        _mm512_stream_si512(to + i, _mm512_loadu_si512(from + i));
}

TF_TARGET_AVX2 static void stream_avx2(__m256i *to, const __m256i *from, int count) {
    for (int i = 0; i < 2 * count; i++)
        _mm256_stream_si256(to + i, _mm256_loadu_si256(from + i));
}

static void stream_baseline(__m128i *to, const __m128i *from, int count) {
    for (int i = 0; i < 4 * count; i++)
        _mm_stream_si128(to + i, _mm_loadu_si128(from + i));
}

void tf_stream_lines(void *to, const void *from, int count) {
    tf_simd simd = tf_simd_current();
    if (simd == TF_SIMD_AVX512)
        stream_avx512(to, from, count);
    else if (simd == TF_SIMD_AVX2)
        stream_avx2(to, from, count);
    else
        stream_baseline(to, from, count);
}

void tf_stream_finish(void) {
    _mm_sfence();
}

#else

#include <string.h>

void tf_stream_lines(void *to, const void *from, int count) {
    memcpy(to, from, (size_t)64 * (size_t)count);
}

void tf_stream_finish(void) {}

#endif
