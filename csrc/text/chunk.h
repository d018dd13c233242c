/*
 * A text as bitmaps, 64 bytes to a word. Most texts are one chunk, so a loop over chunks leaves
 * the processor little to mispredict.
 */
#ifndef TF_TEXT_CHUNK_H
#define TF_TEXT_CHUNK_H

#include "base/bits.h"
#include "text/vector.h"

typedef unsigned char tf_unsigned_bytes __attribute__((vector_size(16)));

TF_INLINE tf_bytes tf_bytes_repeat(char byte) {
    return (tf_bytes){0} + (signed char)byte;
}

/* -1 for each byte from `least` to `most`. */
TF_INLINE tf_bytes tf_bytes_between(tf_bytes bytes, uint8_t least, uint8_t most) {
    /* Turning `least` into -128 leaves one signed comparison. */
    tf_bytes shifted = (tf_bytes)((tf_unsigned_bytes)bytes + (uint8_t)(128 - least));
    return shifted < (signed char)(most - least - 127);
}

/* A bit for each byte of the chunk at `from` that is `byte`. */
TF_INLINE uint64_t tf_chunk_find(const char *from, char byte) {
    return tf_chunk_find_pair(from, byte, 0, byte);
}

/* The bytes beyond ASCII: all of them, those that continue a character, those that begin one. */
TF_INLINE uint64_t tf_chunk_wide(const char *from) {
    return tf_chunk_below(from, 0);
}

TF_INLINE uint64_t tf_chunk_continuations(const char *from) {
    return tf_chunk_below(from, -64);
}

TF_INLINE uint64_t tf_chunk_leads(const char *from) {
    const tf_byte_range leads = {0xC0, 0xFF};
    return tf_chunk_within(from, leads, leads);
}

/* The bits of the first `count` bytes, which must be less than a chunk. */
TF_INLINE uint64_t tf_chunk_first(int64_t count) {
    return (UINT64_C(1) << count) - 1;
}

/* Clears the lowest set bit, or the highest, and returns its position. */
TF_INLINE int tf_chunk_pop(uint64_t *bits, bool highest) {
    if (!highest)
        return tf_bits_pop(bits);
    int position = 63 - __builtin_clzll(*bits);
    *bits ^= UINT64_C(1) << position;
    return position;
}

/* The first `count` bytes of a text are in chunks that are visited from either end. */
typedef struct {
    int64_t at, size; /* of the current chunk, which is empty to begin with */
    int64_t count;
} tf_chunks;

TF_INLINE tf_chunks tf_chunks_start(int64_t count, bool backward) {
    return (tf_chunks){backward ? count : 0, 0, count};
}

TF_INLINE bool tf_chunks_next(tf_chunks *chunks, bool backward) {
    int64_t left = backward ? chunks->at : chunks->count - chunks->at - chunks->size;
    if (left <= 0)
        return false;
    chunks->size = tf_min(left, TF_CHUNK_BYTES);
    chunks->at = backward ? left - chunks->size : chunks->count - left;
    return true;
}

/* The bits of the current chunk's bytes. */
TF_INLINE uint64_t tf_chunks_mask(const tf_chunks *chunks) {
    return UINT64_MAX >> (TF_CHUNK_BYTES - chunks->size);
}

#endif
