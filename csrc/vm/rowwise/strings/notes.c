#include "vm/rowwise/strings/notes.h"

enum { N_BOOKMARKS = 2, N_TIPS = 4 };

/* The room that is left after a growing text. Only the text that ends at `end` may take it. */
typedef struct {
    const char *end;
    int64_t room;
} tip;

/* Each kind is in order of last use. */
typedef struct tf_text_notes {
    tf_bookmark bookmarks[N_BOOKMARKS];
    tip tips[N_TIPS];
} notes;

static notes *notes_of(tf_block *block, int lane) {
    if (TF_UNLIKELY(!block->notes)) {
        int64_t size = block->n_rows * (int64_t)sizeof(notes);
        block->notes = tf_arena_alloc(&block->arena, size);
        if (!block->notes)
            return NULL;
        memset(block->notes, 0, (size_t)size);
    }
    return &block->notes[lane];
}

static bool marks(const tf_bookmark *bookmark, tf_text text) {
    return bookmark->text.bytes == text.bytes && bookmark->text.size == text.size;
}

tf_bookmark *tf_notes_bookmark(tf_block *block, int lane, tf_text text) {
    notes *row = notes_of(block, lane);
    if (!row)
        return NULL;
    tf_bookmark *latest = &row->bookmarks[0], *other = &row->bookmarks[1];
    if (!marks(latest, text)) {
        tf_bookmark found =
            marks(other, text) ? *other : (tf_bookmark){text, tf_text_length(text), 0, 0};
        *other = *latest;
        *latest = found;
    }
    return latest;
}

/* Moves the tip at `end` to the front. If there is none, an empty one replaces the oldest. */
static tip *tip_at(notes *row, const char *end) {
    int i = 0;
    while (i < N_TIPS - 1 && row->tips[i].end != end)
        i++;
    tip found = row->tips[i].end == end ? row->tips[i] : (tip){NULL, 0};
    for (; i > 0; i--)
        row->tips[i] = row->tips[i - 1];
    row->tips[0] = found;
    return &row->tips[0];
}

tf_text tf_notes_extend(tf_block *block, int lane, tf_text text, int64_t size) {
    notes *row = notes_of(block, lane);
    if (!row)
        return TF_NO_TEXT;
    tip *growing = tip_at(row, text.bytes + text.size);
    if (size > growing->room || !growing->end) {
        /* Many sums in loops are never added to, so only a second addition gets room to spare. */
        int64_t room = growing->end ? text.size + 2 * size : size;
        int64_t slack = growing->end ? TF_TEXT_SLACK : 0;
        char *copy = tf_arena_reserve(&block->arena, text.size + room + slack);
        if (!copy)
            return TF_NO_TEXT;
        tf_arena_commit(&block->arena, copy + text.size + room + slack);
        *growing = (tip){tf_text_write(copy, text), room};
        text.bytes = copy;
    }
    growing->end += size;
    growing->room -= size;
    return text;
}
