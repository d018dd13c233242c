/*
 * Values are packed 64 at a time, by whole-register stores that run past the last value kept, into
 * a stage that stays in L1. The stage is then copied out exactly, so that neighbouring runs can
 * be written at once. AVX-512 compresses in registers: its compress-to-memory is slow on Zen 4.
 */
#include "column/compress.h"

#include "base/bits.h"
#include "base/cpu.h"
#include "base/stream.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    LINE = 64,
    STAGE = 256, /* bytes gathered before they are copied out; few, so reads and writes overlap */
    WIDEST = 32,
    SPARSE = 8, /* a run that keeps under one row in so many visits only those rows */
};

/* Packs the values, out of 64, whose bits are set, and returns the end of them. */
typedef char *pack_word(const char *from, uint64_t word, char *to, int64_t width);
/* Copies a cache line to an aligned address. */
typedef void copy_line(char *to, const char *from);

TF_INLINE char *pack_sparse(const char *from, uint64_t word, char *to, int64_t width) {
    for (; word; to += width)
        memcpy(to, from + tf_bits_pop(&word) * width, (size_t)width);
    return to;
}

TF_INLINE char *pack_baseline(const char *from, uint64_t word, char *to, int64_t width) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < 64; i++, word >>= 1) {
        memcpy(to, from + i * width, (size_t)width);
        to += (int64_t)(word & 1) * width;
    }
    return to;
}

TF_INLINE void stream_baseline(char *to, const char *from) {
#ifdef __x86_64__
    for (int i = 0; i < LINE; i += 16)
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
#else
    memcpy(to, from, LINE);
#endif
}

/* Streaming stores spare reading the lines that they fill, which is a quarter of the traffic. */
TF_INLINE void compress(const tf_compress_run *run, const char *from, char *to, int64_t width,
                        pack_word *pack, copy_line *stream) {
    const uint64_t *words = run->words;
    int64_t n_words = tf_bits_words(run->length), w = 0;
    if (run->length >= 64 && run->kept * SPARSE >= run->length) {
        _Alignas(LINE) char stage[STAGE + 64 * WIDEST + 2 * LINE];
        /* The stage mirrors the lines of `to`, so the first of them starts part of the way in. */
        char *start = stage + (uintptr_t)to % LINE, *end = start;
        for (; w < run->length / 64; w++) {
            end = pack(from + 64 * w * width, words[w], end, width);
            if (end < stage + STAGE)
                continue;
            if (start > stage) {
                memcpy(to, start, (size_t)(stage + LINE - start));
                to += stage + LINE - start;
                start = stage + LINE;
            }
            for (; start + LINE <= end; start += LINE, to += LINE) {
                if (run->streaming)
                    stream(to, start);
                else
                    memcpy(to, start, LINE);
            }
            memcpy(stage, start, LINE);
            end = stage + (end - start);
            start = stage;
        }
        memcpy(to, start, (size_t)(end - start));
        to += end - start;
        if (run->streaming)
            tf_stream_finish();
    }
    for (; w < n_words; w++)
        to = pack_sparse(from + 64 * w * width, words[w], to, width);
}

TF_INLINE void compress_by_width(const tf_compress_run *run, const void *from, void *to, int width,
                                 pack_word *pack, copy_line *stream) {
    switch (width) {
    case 1:
        compress(run, from, to, 1, pack, stream);
        break;
    case 2:
        compress(run, from, to, 2, pack, stream);
        break;
    case 4:
        compress(run, from, to, 4, pack, stream);
        break;
    case 8:
        compress(run, from, to, 8, pack, stream);
        break;
    case 16:
        compress(run, from, to, 16, pack_baseline, stream);
        break;
    default:
        assert(width == WIDEST);
        compress(run, from, to, WIDEST, pack_baseline, stream);
    }
}

/* The bits of `bits` under `mask`, packed into the low end. */
typedef uint64_t extract_bits(uint64_t bits, uint64_t mask);

TF_INLINE uint64_t extract_baseline(uint64_t bits, uint64_t mask) {
    if ((bits & mask) == mask)
        return tf_bits_low(__builtin_popcountll(mask));
    uint64_t packed = 0;
    for (int i = 0; mask; i++)
        packed |= (bits >> tf_bits_pop(&mask) & 1) << i;
    return packed;
}

/* Only the first and the last word written can be shared with another run. */
TF_INLINE void compress_bits(const tf_compress_run *run, const void *from, int64_t from_start,
                             uint64_t *to, int64_t to_start, extract_bits *extract) {
    uint64_t *first = to + to_start / 64, *next = first, pending = 0;
    int n_pending = (int)(to_start % 64);
    for (int64_t row = 0; row < run->length; row += 64) {
        uint64_t mask = run->words[row / 64];
        uint64_t packed =
            extract(tf_bits_load(from, from_start + row, tf_min(64, run->length - row)), mask);
        int total = n_pending + __builtin_popcountll(mask);
        pending |= packed << n_pending;
        if (total >= 64) {
            if (next == first)
                __atomic_fetch_or(next, pending, __ATOMIC_RELAXED);
            else
                *next = pending;
            next++;
            pending = packed >> 1 >> (63 - n_pending);
        }
        n_pending = total % 64;
    }
    if (pending)
        __atomic_fetch_or(next, pending, __ATOMIC_RELAXED);
}

#ifdef __x86_64__

/* For each byte of a mask, the positions of its set bits, one a byte; and for each half byte, the
 * pairs of 32-bit lanes that make up those 64-bit values. */
static uint8_t set_bits[256][8];
static _Alignas(32) int32_t lane_pairs[16][8];

__attribute__((constructor)) static void fill_tables(void) {
    for (int byte = 0; byte < 256; byte++) {
        uint64_t rest = (uint64_t)byte;
        for (int i = 0; rest; i++)
            set_bits[byte][i] = (uint8_t)tf_bits_pop(&rest);
        for (int lane = 0; byte < 16 && lane < 8; lane++)
            lane_pairs[byte][lane] = 2 * set_bits[byte][lane / 2] + lane % 2;
    }
}

TF_TARGET_AVX2 TF_INLINE char *pack_avx2(const char *from, uint64_t word, char *to, int64_t width) {
    int64_t step = width == 8 ? 4 : 8;
    for (int64_t i = 0; i < 64; i += step, from += step * width) {
        uint64_t bits = word >> i & tf_bits_low(step);
        __m128i order = _mm_loadl_epi64((const __m128i *)set_bits[bits]);
        if (width == 1) {
            __m128i values = _mm_loadl_epi64((const __m128i *)from);
            _mm_storel_epi64((__m128i *)to, _mm_shuffle_epi8(values, order));
        } else if (width == 2) { /* position p becomes bytes 2p and 2p + 1 */
            order = _mm_add_epi16(_mm_mullo_epi16(_mm_cvtepu8_epi16(order), _mm_set1_epi16(0x0202)),
                                  _mm_set1_epi16(0x0100));
            __m128i values = _mm_loadu_si128((const __m128i *)from);
            _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi8(values, order));
        } else {
            __m256i lanes = width == 4 ? _mm256_cvtepu8_epi32(order)
                                       : _mm256_load_si256((const __m256i *)lane_pairs[bits]);
            __m256i values = _mm256_loadu_si256((const __m256i *)from);
            _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(values, lanes));
        }
        to += __builtin_popcountll(bits) * width;
    }
    return to;
}

TF_TARGET_AVX2 TF_INLINE void stream_avx2(char *to, const char *from) {
    for (int i = 0; i < LINE; i += 32)
        _mm256_stream_si256((__m256i *)(to + i), _mm256_load_si256((const __m256i *)(from + i)));
}

/* Compressing bytes and halves would need VBMI2, which not every AVX-512 processor has. */
TF_TARGET_AVX512 TF_INLINE char *pack_avx512(const char *from, uint64_t word, char *to,
                                             int64_t width) {
    if (width < 4)
        return pack_avx2(from, word, to, width);
    for (int64_t i = 0, step = LINE / width; i < 64; i += step, from += LINE) {
        uint64_t bits = word >> i & tf_bits_low(step);
        __m512i values = _mm512_loadu_si512(from);
        /* Merging, since the zeroing form waits for its destination on Zen. */
        _mm512_storeu_si512(to, width == 8
                                    ? _mm512_mask_compress_epi64(values, (__mmask8)bits, values)
                                    : _mm512_mask_compress_epi32(values, (__mmask16)bits, values));
        to += __builtin_popcountll(bits) * width;
    }
    return to;
}

TF_TARGET_AVX512 TF_INLINE void stream_avx512(char *to, const char *from) {
    _mm512_stream_si512((void *)to, _mm512_load_si512(from));
}

TF_TARGET_AVX2 TF_INLINE uint64_t extract_avx2(uint64_t bits, uint64_t mask) {
    return _pext_u64(bits, mask);
}

TF_TARGET_AVX2 static void values_avx2(const tf_compress_run *run, const void *from, void *to,
                                       int width) {
    compress_by_width(run, from, to, width, pack_avx2, stream_avx2);
}

TF_TARGET_AVX512 static void values_avx512(const tf_compress_run *run, const void *from, void *to,
                                           int width) {
    compress_by_width(run, from, to, width, pack_avx512, stream_avx512);
}

TF_TARGET_AVX2 static void bits_avx2(const tf_compress_run *run, const void *from,
                                     int64_t from_start, uint64_t *to, int64_t to_start) {
    compress_bits(run, from, from_start, to, to_start, extract_avx2);
}

#endif

void tf_compress_values(const tf_compress_run *run, const void *from, void *to, int width) {
#ifdef __x86_64__
    tf_simd simd = tf_simd_current();
    if (simd >= TF_SIMD_AVX2) {
        (simd == TF_SIMD_AVX512 ? values_avx512 : values_avx2)(run, from, to, width);
        return;
    }
#endif
    compress_by_width(run, from, to, width, pack_baseline, stream_baseline);
}

void tf_compress_bits(const tf_compress_run *run, const void *from, int64_t from_start,
                      uint64_t *to, int64_t to_start) {
#ifdef __x86_64__
    if (tf_simd_current() >= TF_SIMD_AVX2) {
        bits_avx2(run, from, from_start, to, to_start);
        return;
    }
#endif
    compress_bits(run, from, from_start, to, to_start, extract_baseline);
}
