/*
 * Substring search, in bytes: in UTF-8 a match never starts inside a character.
 *
 * Vectors find the places where the needle's first and last bytes both occur. A short needle is
 * then checked in one comparison. A long one that keeps failing the check goes to the two-way
 * algorithm, so that no input takes quadratic time.
 */
#ifndef TF_TEXT_SEARCH_H
#define TF_TEXT_SEARCH_H

#include "text/position.h"

/* The occurrences of a needle that do not overlap, from either end. The needle is not empty. */
typedef struct {
    tf_text text, needle;
    tf_chunks chunks;    /* of the offsets at which the needle fits */
    uint64_t candidates; /* those of the current chunk that are still to be checked */
    int64_t passed;      /* how many bytes the occurrences so far have put behind us */
    int64_t effort;      /* how many bytes have been compared */
} tf_search;

/* The offset of the first or last occurrence, or -1, in linear time and constant space. */
TF_COLD int64_t tf_search_two_way(tf_text text, tf_text needle, bool backward);

TF_INLINE tf_search tf_search_start(tf_text text, tf_text needle, bool backward) {
    return (tf_search){text, needle, tf_chunks_start(text.size - needle.size + 1, backward),
                       0,    0,      0};
}

/* The offsets in the chunk at `from` where a needle's first and last bytes are both in place. */
TF_INLINE uint64_t tf_search_candidates(const char *from, tf_text needle) {
    if (needle.size == 1)
        return tf_chunk_find(from, *needle.bytes);
    return tf_chunk_find_pair(from, *needle.bytes, needle.size - 1, needle.bytes[needle.size - 1]);
}

/* Moves on to a chunk with a candidate, if there is one. */
TF_INLINE bool tf_search_refill(tf_search *search, bool backward) {
    while (!search->candidates) {
        if (!tf_chunks_next(&search->chunks, backward))
            return false;
        const char *from = search->text.bytes + search->chunks.at;
        search->candidates =
            tf_search_candidates(from, search->needle) & tf_chunks_mask(&search->chunks);
    }
    return true;
}

/* The offset of the next occurrence, or -1. */
TF_INLINE int64_t tf_search_next(tf_search *search, bool backward) {
    tf_text text = search->text, needle = search->needle;
    while (tf_search_refill(search, backward)) {
        int64_t at = search->chunks.at + tf_chunk_pop(&search->candidates, backward);
        if (needle.size == 1)
            return at;
        int64_t behind = backward ? text.size - needle.size - at : at;
        if (behind < search->passed)
            continue;
        search->effort += needle.size;
        if (TF_UNLIKELY(needle.size > 16 && search->effort > 8 * (behind + needle.size))) {
            int64_t start = backward ? 0 : at, stop = backward ? at + needle.size : text.size;
            at = tf_search_two_way(tf_text_between(text, start, stop), needle, backward);
            if (at < 0)
                return -1;
            at += start;
        } else if (!tf_text_equal(tf_text_between(text, at, at + needle.size), needle)) {
            continue;
        }
        search->passed = backward ? text.size - at : at + needle.size;
        return at;
    }
    return -1;
}

/* The general cases of tf_text_find and tf_text_count. */
int64_t tf_search_find(tf_text text, tf_text needle, bool backward);
int64_t tf_search_count(tf_text text, tf_text needle);

/* Whether a needle can be checked in one comparison, and has room in a text. */
TF_INLINE bool tf_search_is_simple(tf_text text, tf_text needle) {
    return (uint64_t)needle.size - 1 < (uint64_t)tf_min(text.size, 16);
}

TF_INLINE bool tf_search_confirms(const char *candidate, tf_text needle) {
    return needle.size <= 2 ||
           !(tf_bytes_signs(tf_bytes_load(candidate) != tf_bytes_load(needle.bytes)) &
             tf_bytes_first(needle.size));
}

/* The offset of the first or last occurrence, or -1. The needle may be empty. */
TF_INLINE int64_t tf_text_find(tf_text text, tf_text needle, bool backward) {
    if (TF_UNLIKELY(!tf_search_is_simple(text, needle)))
        return needle.size > text.size ? -1 : tf_search_find(text, needle, backward);
    tf_chunks chunks = tf_chunks_start(text.size - needle.size + 1, backward);
    while (tf_chunks_next(&chunks, backward)) {
        const char *from = text.bytes + chunks.at;
        for (uint64_t left = tf_search_candidates(from, needle) & tf_chunks_mask(&chunks); left;) {
            int j = tf_chunk_pop(&left, backward);
            if (tf_search_confirms(from + j, needle))
                return chunks.at + j;
        }
    }
    return -1;
}

/* Most texts are one chunk with at most one candidate. For them nothing branches on the answer. */
TF_INLINE bool tf_text_contains(tf_text text, tf_text needle) {
    if (text.size < TF_CHUNK_BYTES && (uint64_t)needle.size - 1 < 16) {
        uint64_t end = UINT64_C(1) << tf_max(text.size - needle.size + 1, 0);
        int64_t distance = tf_min(needle.size - 1, text.size);
        uint64_t candidates = (end - 1) & tf_chunk_find_pair(text.bytes, *needle.bytes, distance,
                                                             needle.bytes[needle.size - 1]);
        bool found = (candidates != 0) &
                     tf_search_confirms(text.bytes + __builtin_ctzll(candidates | end), needle);
        if (!TF_UNLIKELY(candidates & (candidates - 1) & ((uint64_t)found - 1)))
            return found;
    }
    return tf_text_find(text, needle, false) >= 0;
}

/* text.count(needle) */
TF_INLINE int64_t tf_text_count(tf_text text, tf_text needle) {
    if (needle.size != 1)
        return tf_search_count(text, needle);
    int64_t count = 0, at = 0;
    for (; TF_UNLIKELY(text.size - at >= TF_CHUNK_BYTES); at += TF_CHUNK_BYTES)
        count += tf_chunk_count(tf_chunk_find(text.bytes + at, *needle.bytes));
    return count + tf_chunk_count(tf_chunk_find(text.bytes + at, *needle.bytes) &
                                  tf_chunk_first(text.size - at));
}

TF_INLINE bool tf_text_starts_with(tf_text text, tf_text prefix) {
    return tf_text_equal(tf_text_between(text, 0, tf_min(prefix.size, text.size)), prefix);
}

TF_INLINE bool tf_text_ends_with(tf_text text, tf_text suffix) {
    int64_t size = tf_min(suffix.size, text.size);
    return tf_text_equal(tf_text_between(text, text.size - size, text.size), suffix);
}

#endif
