/* From indexes to text, and back. */
#ifndef TF_VM_ROWWISE_STRINGS_INDEXES_H
#define TF_VM_ROWWISE_STRINGS_INDEXES_H

#include "text/search.h"
#include "vm/rowwise/strings/notes.h"

/* Whether the first argument is long enough to need a hint, and has this one. */
TF_INLINE bool is_hinted(const tf_operands *in, tf_text_hint hint) {
    return TF_UNLIKELY(in->a.text.size > 4 * (int64_t)TF_CHUNK_BYTES) &&
           in->immediate.scalar.i == hint;
}

/* The first argument's bookmark, or NULL. */
TF_INLINE tf_bookmark *bookmark_of(const tf_operands *in) {
    if (is_hinted(in, TF_HINT_IN_LOOP))
        return tf_notes_bookmark(in->block, in->lane, in->a.text);
    return NULL;
}

/* The offset of an index in the first argument. It may be outside. */
TF_INLINE int64_t offset_of(const tf_operands *in, int64_t index) {
    if (is_hinted(in, TF_HINT_ASCII))
        return index < 0 ? index + in->a.text.size : index;
    tf_bookmark *bookmark = bookmark_of(in);
    return bookmark ? tf_bookmark_offset(bookmark, index) : tf_text_offset(in->a.text, index);
}

TF_INLINE int64_t bound_of(const tf_operands *in, int64_t index) {
    return tf_clamp(offset_of(in, index), 0, in->a.text.size);
}

TF_ROW_OPERATOR(text_length) {
    tf_bookmark *bookmark = bookmark_of(in);
    out->i = bookmark ? bookmark->length : tf_text_length(in->a.text);
    return true;
}

TF_ROW_OPERATOR(text_has_index) {
    out->i = (uint64_t)offset_of(in, in->b.i) < (uint64_t)in->a.text.size;
    return true;
}

TF_ROW_OPERATOR(text_at) {
    int64_t at = offset_of(in, in->b.i);
    if (at < 0 || at >= in->a.text.size)
        return false;
    out->text = (tf_text){in->a.text.bytes + at, tf_character_size(in->a.text.bytes[at])};
    return true;
}

TF_ROW_OPERATOR(text_slice) {
    int64_t start = bound_of(in, in->b.i), stop = bound_of(in, in->c.i);
    out->text = tf_text_between(in->a.text, start, tf_max(start, stop));
    return true;
}

TF_ROW_OPERATOR(text_stride) {
    if (in->d.i == 0)
        return false;
    out->text = tf_text_stride(in->arena, in->a.text, in->b.i, in->c.i, in->d.i);
    return out->text.bytes;
}

/* Unlike a slice's, a start beyond the end stays there, and not even "" is found. */
TF_INLINE int64_t find(const tf_operands *in, bool backward) {
    tf_text text = in->a.text;
    if (in->c.i == 0 && in->d.i == INT64_MAX && !is_hinted(in, TF_HINT_ASCII)) {
        int64_t at = tf_text_find(text, in->b.text, backward);
        return at < 0 ? -1 : tf_text_length(tf_text_between(text, 0, at));
    }
    int64_t start = tf_max(offset_of(in, in->c.i), 0), stop = bound_of(in, in->d.i);
    if (start > stop)
        return -1;
    int64_t at = tf_text_find(tf_text_between(text, start, stop), in->b.text, backward);
    if (at < 0)
        return -1;
    if (is_hinted(in, TF_HINT_ASCII))
        return start + at;
    if (in->c.i < 0)
        return tf_text_length(tf_text_between(text, 0, start + at));
    return in->c.i + tf_text_length(tf_text_between(text, start, start + at));
}

TF_ROW_OPERATOR(text_find) {
    out->i = find(in, false);
    return true;
}

TF_ROW_OPERATOR(text_rfind) {
    out->i = find(in, true);
    return true;
}

TF_ROW_OPERATOR(text_count) {
    out->i = tf_text_count(in->a.text, in->b.text);
    return true;
}

TF_ROW_OPERATOR(text_ord) {
    if (!tf_text_is_character(in->a.text))
        return false;
    out->i = tf_character_at(in->a.text.bytes);
    return true;
}

TF_ROW_OPERATOR(text_chr) {
    int64_t point = in->a.i;
    char *room = tf_arena_reserve(in->arena, 4);
    if (!room || point < 0 || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000))
        return false;
    out->text = tf_text_commit(in->arena, room, tf_character_write(room, (uint32_t)point));
    return true;
}

#endif
