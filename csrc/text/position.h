/* Indexing and slicing. An index counts code points, as Python does; an offset counts bytes. */
#ifndef TF_TEXT_POSITION_H
#define TF_TEXT_POSITION_H

#include "text/chunk.h"

/* What a function that makes a text gives when the arena has no room for it. */
#define TF_NO_TEXT ((tf_text){NULL, 0})

TF_INLINE tf_text tf_text_between(tf_text text, int64_t start, int64_t stop) {
    return (tf_text){text.bytes + start, stop - start};
}

/* Whether a byte belongs to a character that began before it. */
TF_INLINE bool tf_byte_continues(char byte) {
    return (signed char)byte < -64;
}

/* The start of the character that the byte at `at` belongs to. */
TF_INLINE const char *tf_character_start(const char *at) {
    while (tf_byte_continues(*at))
        at--;
    return at;
}

TF_INLINE uint32_t tf_character_at(const char *at) {
    const uint8_t *bytes = (const uint8_t *)at;
    if (bytes[0] < 0x80)
        return bytes[0];
    uint32_t point = (uint32_t)bytes[0] << 6 | (bytes[1] & 0x3F);
    if (bytes[0] < 0xE0)
        return point & 0x7FF;
    point = point << 6 | (bytes[2] & 0x3F);
    return bytes[0] < 0xF0 ? point & 0xFFFF : (point << 6 | (bytes[3] & 0x3F)) & 0x1FFFFF;
}

TF_INLINE bool tf_text_is_character(tf_text text) {
    return text.size == tf_character_size(*text.bytes);
}

/* Whether a text is ASCII and fits a vector, as most words do. */
TF_INLINE bool tf_text_is_plain_word(tf_text text) {
    return text.size <= 16 &&
           !(tf_bytes_signs(tf_bytes_load(text.bytes)) & tf_bytes_first(text.size));
}

TF_INLINE int64_t tf_text_length(tf_text text) {
    if (TF_VECTOR_BYTES == 16 && tf_text_is_plain_word(text))
        return text.size;
    int64_t length = text.size, at = 0;
    for (; TF_UNLIKELY(text.size - at >= TF_CHUNK_BYTES); at += TF_CHUNK_BYTES)
        length -= tf_chunk_count(tf_chunk_continuations(text.bytes + at));
    return length -
           tf_chunk_count(tf_chunk_continuations(text.bytes + at) & tf_chunk_first(text.size - at));
}

/* The offset of an index, which counts from the end if negative. It may be outside the text. */
int64_t tf_text_seek(tf_text text, int64_t index);

/* The same, at once for an index near an end that has only ASCII between them. */
TF_INLINE int64_t tf_text_offset(tf_text text, int64_t index) {
    if (index == 0 || index == INT64_MAX)
        return index;
    if (index > 0 && index < TF_CHUNK_BYTES) {
        if (!(tf_chunk_wide(text.bytes) & tf_chunk_first(tf_min(index, text.size))))
            return index;
    } else if (index < 0 && index > -TF_CHUNK_BYTES) {
        int64_t count = tf_min(-index, text.size);
        if (!(tf_chunk_wide(text.bytes + text.size - count) & tf_chunk_first(count)))
            return text.size + index;
    }
    return tf_text_seek(text, index);
}

/* A place in a long text, from which a loop over its indexes finds the next in a few steps. */
typedef struct {
    tf_text text;
    int64_t length, index, offset;
} tf_bookmark;

/* Like tf_text_offset, and moves the bookmark there. */
int64_t tf_bookmark_offset(tf_bookmark *bookmark, int64_t index);

/* text[start:stop:step], for a step other than 0. */
tf_text tf_text_stride(tf_arena *arena, tf_text text, int64_t start, int64_t stop, int64_t step);

#endif
