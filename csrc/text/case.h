/* Case conversion, by Unicode's full mappings: "ß".upper() is "SS", and "ΟΣ".lower() is "ος". */
#ifndef TF_TEXT_CASE_H
#define TF_TEXT_CASE_H

#include "text/classes.h"

/* The str methods. The first TF_CASE_MAPPINGS have a mapping each, and the others mix those. */
typedef enum {
    TF_CASE_LOWER,
    TF_CASE_UPPER,
    TF_CASE_TITLE,
    TF_CASE_FOLD,
    TF_CASE_SWAP,
    TF_CASE_CAPITALIZE,
} tf_case;

enum { TF_CASE_MAPPINGS = TF_CASE_FOLD + 1, TF_CASE_MOST_LEARNT = 8000 };

/*
 * The mappings come from the interpreter, before the first conversion. Learning takes every cased
 * character, in a `slot` of its own from 1 up; and any others that may stand next to a sigma, which
 * looks past the `ignorable` ones. It is false if a mapping is too long.
 */
bool tf_case_learn(int slot, uint32_t point, const tf_text mapped[TF_CASE_MAPPINGS],
                   bool ignorable);

/* TF_NO_TEXT also stands for a result that turns on a character that has not been learnt. */
tf_text tf_case_convert_any(tf_arena *arena, tf_text text, tf_case kind);

/* Converts the ASCII letters among bytes that may be `first` in a text, or follow a cased one. */
TF_INLINE tf_bytes tf_case_convert_bytes(tf_bytes bytes, tf_case kind, bool first, bool in_word) {
    tf_bytes letters = tf_bytes_are(bytes, TF_IS_ALPHA), raised = {0};
    if (kind == TF_CASE_UPPER) {
        raised = ~raised;
    } else if (kind == TF_CASE_SWAP) {
        raised = bytes;
    } else if (kind == TF_CASE_CAPITALIZE) {
        raised[0] = first ? -1 : 0;
    } else if (kind == TF_CASE_TITLE) {
        __extension__ typedef unsigned __int128 whole;
        raised = ~(tf_bytes)((whole)letters << 8 | (in_word ? 0xFF : 0));
    }
    tf_bytes case_bits = letters & 0x20;
    return (bytes | case_bits) ^ (case_bits & raised);
}

/*
 * Converts the characters that begin at the bits of `leads`, in a copy `to` of the bytes `from`.
 * False if one changes its size, or needs its context.
 */
bool tf_case_patch(char *to, const char *from, uint64_t leads, tf_case kind);

/*
 * For the conversions that need no context. Few characters change their size, so all the ASCII can
 * be converted where it stands, and the other characters after it. It goes from the last chunk to
 * the first, since a character may reach into the next.
 */
TF_INLINE tf_text tf_case_convert_in_place(tf_arena *arena, tf_text text, tf_case kind) {
    char *room = tf_arena_reserve(arena, text.size);
    if (!room)
        return TF_NO_TEXT;
    tf_byte_range letters =
        kind == TF_CASE_UPPER ? (tf_byte_range){'a', 'z'} : (tf_byte_range){'A', 'Z'};
    uint64_t present = tf_chunk_first(text.size & (TF_CHUNK_BYTES - 1));
    for (int64_t at = text.size & -TF_CHUNK_BYTES; at >= 0;
         at -= TF_CHUNK_BYTES, present = UINT64_MAX) {
        uint64_t leads = tf_chunk_leads(text.bytes + at) & present;
        tf_chunk_swap_case(room + at, text.bytes + at, letters);
        if (leads && !tf_case_patch(room + at, text.bytes + at, leads, kind))
            return tf_case_convert_any(arena, text, kind);
    }
    return tf_text_commit(arena, room, room + text.size);
}

/* The same as tf_case_convert_any, and quicker for most texts. */
TF_INLINE tf_text tf_case_convert(tf_arena *arena, tf_text text, tf_case kind) {
    bool has_context = kind != TF_CASE_LOWER && kind != TF_CASE_UPPER && kind != TF_CASE_FOLD;
    if ((has_context || TF_VECTOR_BYTES == 16) && tf_text_is_plain_word(text)) {
        tf_bytes converted = tf_case_convert_bytes(tf_bytes_load(text.bytes), kind, true, false);
        char *room = tf_arena_reserve(arena, 16);
        if (!room)
            return TF_NO_TEXT;
        memcpy(room, &converted, 16);
        return tf_text_commit(arena, room, room + text.size);
    }
    return has_context ? tf_case_convert_any(arena, text, kind)
                       : tf_case_convert_in_place(arena, text, kind);
}

#endif
