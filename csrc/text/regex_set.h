/* Classes of bytes and sets of characters, as _compiler/regex/sets.py lays them out. */
#ifndef TF_TEXT_REGEX_SET_H
#define TF_TEXT_REGEX_SET_H

#include "text/text.h"

/* A byte is in a range if, with `shift` added, it is at most `last`. Each is repeated 16 times. */
typedef struct {
    int32_t n_ranges;
    struct {
        char shift[16], last[16];
    } ranges[];
} tf_regex_class;

/* Which characters beyond ASCII are in a set. */
typedef enum { TF_REGEX_NONE_WIDE, TF_REGEX_SOME_WIDE, TF_REGEX_ALL_WIDE } tf_regex_wide;

/* It is followed by the class of the bytes that surely belong to members, and then by its edges. */
typedef struct {
    bool begins[256]; /* whether a member may begin with this byte */
    int32_t wide;
    /* With SOME_WIDE, members are in a category or past an odd number of edges, or else neither. */
    int32_t categories, n_edges, negated;
} tf_regex_set;

bool tf_regex_set_has_wide(const tf_regex_set *set, const char *character);

TF_INLINE const tf_regex_class *tf_regex_set_class(const tf_regex_set *set) {
    return (const tf_regex_class *)(set + 1);
}

/* A bit for each byte of the class in the `count` vectors at `at`, which are up to four. */
TF_INLINE uint64_t tf_regex_class_bits(const tf_regex_class *class, const char *at, int count) {
    typedef unsigned char wrapping __attribute__((vector_size(16)));
    tf_bytes outside[4];
    for (int v = 0; v < count; v++)
        outside[v] = ~(tf_bytes){0};
    for (int r = 0; r < class->n_ranges; r++) {
        wrapping shift = (wrapping)tf_bytes_load(class->ranges[r].shift);
        tf_bytes last = tf_bytes_load(class->ranges[r].last);
        for (ptrdiff_t v = 0; v < count; v++)
            outside[v] &= (tf_bytes)((wrapping)tf_bytes_load(at + 16 * v) + shift) > last;
    }
    uint64_t bits = 0;
    for (int v = 0; v < count; v++)
        bits |= (uint64_t)tf_bytes_signs(outside[v]) << 16 * v;
    return bits ^ UINT64_MAX >> (64 - 16 * count);
}

/* The size of the character at `at` if it is a member, else 0. */
TF_INLINE int tf_regex_set_take(const tf_regex_set *set, const char *at, const char *end) {
    if (at >= end)
        return 0;
    uint8_t first = (uint8_t)*at;
    if (!TF_UNLIKELY(first >= 0x80))
        return set->begins[first];
    if (!set->begins[first] || (set->wide == TF_REGEX_SOME_WIDE && !tf_regex_set_has_wide(set, at)))
        return 0;
    return tf_character_size(*at);
}

/* The end of the run of members at `at`. */
TF_INLINE const char *tf_regex_set_span(const tf_regex_set *set, const char *at, const char *end) {
    for (;;) {
        int sure = __builtin_ctzll(~tf_regex_class_bits(tf_regex_set_class(set), at, 1));
        at = at + sure < end ? at + sure : end;
        if (sure == 16 && at < end)
            continue;
        if (!TF_UNLIKELY((uint8_t)*at >= 0x80))
            return at;
        int size = tf_regex_set_take(set, at, end);
        if (!size)
            return at;
        at += size;
    }
}

#endif
