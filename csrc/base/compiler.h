/* The few GCC and Clang extensions that the project relies on, and its integer helpers. */
#ifndef TF_BASE_COMPILER_H
#define TF_BASE_COMPILER_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For loop shapes and the operators passed to them: inlining is what makes them vectorise. */
#define TF_INLINE static inline __attribute__((always_inline))
#define TF_COLD __attribute__((cold))
#define TF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define TF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TF_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bitmaps are read as 64-bit words");

TF_INLINE int64_t tf_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

TF_INLINE int64_t tf_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

TF_INLINE int64_t tf_clamp(int64_t value, int64_t least, int64_t most) {
    return tf_max(least, tf_min(value, most));
}

/* A bound of one of Python's slices, as a position in `size` items or just outside them. */
TF_INLINE int64_t tf_slice_bound(int64_t bound, int64_t size, bool backward) {
    return tf_clamp(bound < 0 ? bound + size : bound, -(int64_t)backward, size - backward);
}

/* How many pieces of `size` hold `count`. */
TF_INLINE int64_t tf_pieces(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

/* How many bits hold `value`. */
TF_INLINE int tf_bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

#endif
