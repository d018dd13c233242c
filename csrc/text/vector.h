/*
 * The few operations on a chunk of 64 bytes that all the others are made of.
 *
 * A file that defines TF_VECTOR_BYTES as 32 or 64 before it includes anything gets them in AVX2 or
 * AVX-512, and must use them only in functions marked TF_VECTOR_TARGET.
 */
#ifndef TF_TEXT_VECTOR_H
#define TF_TEXT_VECTOR_H

#include "base/cpu.h"
#include "text/text.h"

#if !defined(TF_VECTOR_BYTES) || !defined(__x86_64__)
#undef TF_VECTOR_BYTES
#define TF_VECTOR_BYTES 16
#endif

#if TF_VECTOR_BYTES == 64
#include <immintrin.h>
#define TF_VECTOR_TARGET TF_TARGET_AVX512
#define TF_VECTOR_SIGNS(vector) _mm512_movepi8_mask((__m512i)(vector))
#elif TF_VECTOR_BYTES == 32
#include <immintrin.h>
#define TF_VECTOR_TARGET TF_TARGET_AVX2
#define TF_VECTOR_SIGNS(vector) ((uint32_t)_mm256_movemask_epi8((__m256i)(vector)))
#else
#define TF_VECTOR_TARGET
#define TF_VECTOR_SIGNS(vector) tf_bytes_signs(vector)
#endif

/* Inlining cannot be forced here: the callers in between have no target until they are inlined. */
#if TF_VECTOR_BYTES > 16
#define TF_VECTOR_INLINE TF_VECTOR_TARGET static inline
#else
#define TF_VECTOR_INLINE TF_INLINE
#endif

enum { TF_CHUNK_BYTES = 64 };

_Static_assert((int)TF_CHUNK_BYTES <= (int)TF_TEXT_SLACK, "a chunk may start at the end of a text");

typedef signed char tf_vector __attribute__((vector_size(TF_VECTOR_BYTES)));
typedef unsigned char tf_unsigned_vector __attribute__((vector_size(TF_VECTOR_BYTES)));

typedef struct {
    uint8_t least, most;
} tf_byte_range;

TF_VECTOR_INLINE tf_vector tf_vector_load(const char *from) {
    tf_vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* -1 for each byte in a range. Turning its least into -128 leaves one signed comparison. */
TF_VECTOR_INLINE tf_vector tf_vector_within(const char *from, tf_byte_range range) {
    tf_unsigned_vector bytes = (tf_unsigned_vector)tf_vector_load(from);
    return (tf_vector)(bytes + (uint8_t)(128 - range.least)) <
           (signed char)(range.most - range.least - 127);
}

/* A bit for each byte of the chunk at `from` that is in either range. */
TF_VECTOR_INLINE uint64_t tf_chunk_within(const char *from, tf_byte_range a, tf_byte_range b) {
    uint64_t found = 0;
    for (int at = 0; at < TF_CHUNK_BYTES; at += TF_VECTOR_BYTES) {
        tf_vector either = tf_vector_within(from + at, a) | tf_vector_within(from + at, b);
        found |= (uint64_t)TF_VECTOR_SIGNS(either) << at;
    }
    return found;
}

/* A bit for each byte that is less, as a signed one, than `limit`. */
TF_VECTOR_INLINE uint64_t tf_chunk_below(const char *from, signed char limit) {
    uint64_t found = 0;
    for (int at = 0; at < TF_CHUNK_BYTES; at += TF_VECTOR_BYTES)
        found |= (uint64_t)TF_VECTOR_SIGNS(tf_vector_load(from + at) < limit) << at;
    return found;
}

/* A bit for each byte that is `first`, and has `last` at a `distance` after it. */
TF_VECTOR_INLINE uint64_t tf_chunk_find_pair(const char *from, char first, int64_t distance,
                                             char last) {
    uint64_t found = 0;
    for (int at = 0; at < TF_CHUNK_BYTES; at += TF_VECTOR_BYTES) {
        tf_vector both = (tf_vector_load(from + at) == (signed char)first) &
                         (tf_vector_load(from + at + distance) == (signed char)last);
        found |= (uint64_t)TF_VECTOR_SIGNS(both) << at;
    }
    return found;
}

/* Copies a chunk, with the case of the ASCII letters in a range swapped. */
TF_VECTOR_INLINE void tf_chunk_swap_case(char *to, const char *from, tf_byte_range letters) {
    for (int at = 0; at < TF_CHUNK_BYTES; at += TF_VECTOR_BYTES) {
        tf_vector bytes = tf_vector_load(from + at) ^ (tf_vector_within(from + at, letters) & 0x20);
        memcpy(to + at, &bytes, sizeof bytes);
    }
}

/* The number of set bits. Baseline x86-64 has no instruction for it, and would call a library. */
TF_VECTOR_INLINE int tf_chunk_count(uint64_t bits) {
#if TF_VECTOR_BYTES > 16 || !defined(__x86_64__)
    return __builtin_popcountll(bits);
#else
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (int)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
#endif
}

#endif
