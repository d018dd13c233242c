#include "text/position.h"

/* The offset after `count` characters, or before the last `count`. It may be outside the text. */
TF_INLINE int64_t skip(tf_text text, int64_t count, bool backward) {
    /* Guess a byte for each character. Every continuation on the way puts the guess one out. */
    int64_t offset = backward ? text.size - count : count, step = backward ? -1 : 1;
    for (tf_chunks chunks = tf_chunks_start(text.size, backward);
         tf_chunks_next(&chunks, backward);) {
        uint64_t continuations =
            tf_chunk_continuations(text.bytes + chunks.at) & tf_chunks_mask(&chunks);
        if (backward ? offset < chunks.at : offset >= chunks.at + chunks.size) {
            offset += step * tf_chunk_count(continuations);
            continue;
        }
        for (; continuations; offset += step)
            if (step * (chunks.at + tf_chunk_pop(&continuations, backward) - offset) > 0)
                return offset;
        if (backward ? offset >= chunks.at : offset < chunks.at + chunks.size)
            return offset;
    }
    return offset;
}

int64_t tf_text_seek(tf_text text, int64_t index) {
    if (index > text.size || index < -text.size)
        return index;
    return index >= 0 ? skip(text, index, false) : skip(text, -index, true);
}

int64_t tf_bookmark_offset(tf_bookmark *bookmark, int64_t index) {
    tf_text text = bookmark->text;
    index += index < 0 ? bookmark->length : 0;
    if (index <= 0 || bookmark->length == text.size)
        return index;
    if (index >= bookmark->length)
        return text.size + (index > bookmark->length);

    int64_t ahead = index - bookmark->index, distance = tf_max(ahead, -ahead);
    if (index < distance)
        return tf_text_offset(text, index);
    if (bookmark->length - index < distance)
        return tf_text_offset(text, index - bookmark->length);
    bookmark->index = index;
    if (ahead < 0)
        bookmark->offset = tf_text_offset(tf_text_between(text, 0, bookmark->offset), ahead);
    else
        bookmark->offset +=
            tf_text_offset(tf_text_between(text, bookmark->offset, text.size), ahead);
    return bookmark->offset;
}

/* Writes from the last byte to the first, and may overwrite the 7 bytes before `to`. */
static void reverse_ascii(char *to, tf_text text) {
    for (int64_t at = 0; at < text.size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, text.bytes + at, 8);
        word = __builtin_bswap64(word);
        memcpy(to + text.size - at - 8, &word, 8);
    }
}

static char *stride_characters(char *to, const char *from, int64_t count, int64_t step) {
    for (;;) {
        memcpy(to, from, 4);
        to += tf_character_size(*from);
        if (--count == 0)
            return to;
        for (int64_t i = 0; i < step; i++)
            from += tf_character_size(*from);
        for (int64_t i = 0; i > step; i--)
            from = tf_character_start(from - 1);
    }
}

tf_text tf_text_stride(tf_arena *arena, tf_text text, int64_t start, int64_t stop, int64_t step) {
    int64_t length = tf_text_length(text);
    start = tf_slice_bound(start, length, step < 0);
    stop = tf_slice_bound(stop, length, step < 0);
    if (step < 0 ? start <= stop : start >= stop)
        return tf_text_between(text, 0, 0);
    int64_t count = step == -1 ? start - stop : (stop - start + (step < 0 ? 1 : -1)) / step + 1;

    char *room = tf_arena_reserve(arena, 7 + tf_min(text.size, 4 * count));
    if (!room)
        return TF_NO_TEXT;
    if (length != text.size) {
        const char *first = text.bytes + tf_text_offset(text, start);
        return tf_text_commit(arena, room, stride_characters(room, first, count, step));
    }
    if (step == -1) {
        room += 7;
        reverse_ascii(room, tf_text_between(text, stop + 1, start + 1));
    } else {
        for (int64_t i = 0; i < count; i++)
            room[i] = text.bytes[start + i * step];
    }
    return tf_text_commit(arena, room, room + count);
}
