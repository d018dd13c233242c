/*
 * Stores that bypass the cache. An ordinary store first reads the line that it overwrites, which
 * for an output too large to stay cached is a quarter of all traffic in a loop like c = a + b.
 */
#ifndef TF_BASE_STREAM_H
#define TF_BASE_STREAM_H

#include "base/compiler.h"

#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* Smaller outputs are likely to be read again from the cache. */
enum { TF_STREAM_THRESHOLD = 16 << 20 };

/* Whole cache lines, to an address that is aligned for them. */
TF_INLINE void tf_stream_copy(void *to, const void *from, int bytes) {
#ifdef __x86_64__
    for (int i = 0; i < bytes / 16; i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
#else
    memcpy(to, from, (size_t)bytes); /* Arm cores notice full-line writes by themselves */
#endif
}

/* Before another thread may read what this one has streamed. */
TF_INLINE void tf_stream_finish(void) {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

#endif
