/* split, rsplit and splitlines. The pieces are views of the text. */
#ifndef TF_TEXT_SPLIT_H
#define TF_TEXT_SPLIT_H

#include "text/search.h"

/* A call of split() or, if `backward`, rsplit(). An empty separator stands for whitespace. */
typedef struct {
    tf_text text, separator;
    int64_t most_cuts; /* INT64_MAX for no limit */
    bool backward;
} tf_split;

/* The general cases of the functions below, which have short ways for the usual ones. */
int64_t tf_split_count_any(tf_split split);
int64_t tf_split_write_any(tf_split split, tf_text *pieces);
tf_text tf_split_piece_any(tf_split split, int64_t index);

TF_INLINE uint64_t tf_chunk_spaces(const char *from) {
    return tf_chunk_within(from, (tf_byte_range){'\t', '\r'}, (tf_byte_range){0x1C, ' '});
}

/* All whitespace beyond ASCII, and so every such line break, begins with one of these bytes. */
TF_INLINE uint64_t tf_chunk_space_leads(const char *from) {
    return tf_chunk_within(from, (tf_byte_range){0xC2, 0xC2}, (tf_byte_range){0xE1, 0xE3});
}

/* Sets the bits of the first and the last byte of each word, unless there may be wide spaces. */
TF_INLINE bool tf_chunk_words(const char *from, int64_t size, uint64_t *firsts, uint64_t *lasts) {
    uint64_t present = tf_bits_low(size), words = ~tf_chunk_spaces(from) & present;
    *firsts = words & ~(words << 1);
    *lasts = words & ~(words >> 1);
    return !(tf_chunk_space_leads(from) & present);
}

TF_INLINE int64_t tf_split_count(tf_split split) {
    uint64_t firsts = 0, lasts = 0;
    if (split.separator.size == 1)
        return tf_min(tf_text_count(split.text, split.separator), split.most_cuts) + 1;
    if (split.separator.size == 0 && split.text.size <= TF_CHUNK_BYTES &&
        tf_chunk_words(split.text.bytes, split.text.size, &firsts, &lasts))
        return tf_min(tf_chunk_count(firsts) - 1, split.most_cuts) + 1;
    return tf_split_count_any(split);
}

TF_INLINE int64_t tf_split_write_fields(tf_text text, char separator, tf_text *pieces) {
    int64_t count = 0, start = 0, at = 0;
    do {
        uint64_t cuts = tf_chunk_find(text.bytes + at, separator) & tf_bits_low(text.size - at);
        while (cuts) {
            int64_t cut = at + tf_bits_pop(&cuts);
            pieces[count++] = tf_text_between(text, start, cut);
            start = cut + 1;
        }
    } while ((at += TF_CHUNK_BYTES) < text.size);
    pieces[count] = tf_text_between(text, start, text.size);
    return count + 1;
}

/* A chunk starts at the word that the one before it may have cut short. Gives -1 if it cannot. */
TF_INLINE int64_t tf_split_write_words(tf_text text, tf_text *pieces) {
    for (int64_t count = 0;;) {
        uint64_t firsts = 0, lasts = 0;
        if (TF_UNLIKELY(!tf_chunk_words(text.bytes, text.size, &firsts, &lasts)))
            return -1;
        bool is_open = lasts >> (TF_CHUNK_BYTES - 1);
        while (firsts) {
            int first = tf_bits_pop(&firsts);
            pieces[count++] = tf_text_between(text, first, tf_bits_pop(&lasts) + 1);
        }
        if (text.size <= TF_CHUNK_BYTES)
            return count;
        int64_t done = TF_CHUNK_BYTES - (is_open ? pieces[--count].size : 0);
        if (TF_UNLIKELY(done == 0))
            return -1;
        text = tf_text_between(text, done, text.size);
    }
}

/* Writes the pieces, of which there are at most one more than bytes, and returns their number. */
TF_INLINE int64_t tf_split_write(tf_split split, tf_text *pieces) {
    int64_t count = -1;
    if (split.most_cuts == INT64_MAX && split.separator.size == 1)
        return tf_split_write_fields(split.text, *split.separator.bytes, pieces);
    if (split.most_cuts == INT64_MAX && split.separator.size == 0)
        count = tf_split_write_words(split.text, pieces);
    return count >= 0 ? count : tf_split_write_any(split, pieces);
}

/* A field that ends within a chunk of the end of the text from which `index` counts. */
TF_INLINE tf_text tf_split_near_field(tf_text text, char separator, int64_t index) {
    if (index >= 0) {
        uint64_t present = tf_bits_low(text.size), start = 0;
        uint64_t ends = (tf_chunk_find(text.bytes, separator) & present) | (present + 1);
        for (; index > 0 && ends; index--)
            start = (uint64_t)tf_bits_pop(&ends) + 1;
        return ends ? tf_text_between(text, (int64_t)start, __builtin_ctzll(ends)) : TF_NO_TEXT;
    }
    int64_t skipped = tf_max(text.size - (TF_CHUNK_BYTES - 1), 0), stop = text.size - skipped;
    const char *from = text.bytes + skipped;
    uint64_t starts = (tf_chunk_find(from, separator) & tf_chunk_first(stop)) << 1 | !skipped;
    for (; index < -1 && starts; index++)
        stop = tf_chunk_pop(&starts, true) - 1;
    if (!starts)
        return TF_NO_TEXT;
    int start = tf_chunk_pop(&starts, true);
    return (tf_text){from + start, stop - start};
}

/* Likewise a word, from the start. */
TF_INLINE tf_text tf_split_near_word(tf_text text, int64_t index) {
    uint64_t firsts = 0, lasts = 0;
    if (!tf_chunk_words(text.bytes, text.size, &firsts, &lasts))
        return TF_NO_TEXT;
    lasts &= UINT64_MAX >> 1;
    for (; index > 0 && lasts; index--) {
        firsts &= firsts - 1;
        lasts &= lasts - 1;
    }
    return lasts ? tf_text_between(text, __builtin_ctzll(firsts), __builtin_ctzll(lasts) + 1)
                 : TF_NO_TEXT;
}

/* The piece at an index, which counts from the end if negative; or TF_NO_TEXT if there is none. */
TF_INLINE tf_text tf_split_piece(tf_split split, int64_t index) {
    tf_text piece = TF_NO_TEXT;
    if (split.most_cuts == INT64_MAX ||
        (uint64_t)(split.backward ? ~index : index) < (uint64_t)split.most_cuts) {
        if (split.separator.size == 1)
            piece = tf_split_near_field(split.text, *split.separator.bytes, index);
        else if (split.separator.size == 0 && index >= 0)
            piece = tf_split_near_word(split.text, index);
    }
    return TF_UNLIKELY(!piece.bytes) ? tf_split_piece_any(split, index) : piece;
}

/* Writes the lines, unless `lines` is NULL, and returns their number. */
int64_t tf_split_lines(tf_text text, bool keep_ends, tf_text *lines);

#endif
