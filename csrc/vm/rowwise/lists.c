#include "text/utf8.h"
#include "vm/items.h"
#include "vm/ordering.h"
#include "vm/rowwise/loop.h"

/* ---- Columns ---- */

TF_INLINE const tf_column *column_of(const tf_operands *in) {
    return in->block->run->inputs[in->immediate.scalar.i];
}

TF_INLINE const int64_t *offsets_of(const tf_operands *in) {
    return tf_column_offsets(column_of(in)) + in->block->start + in->lane;
}

TF_ROW_OPERATOR(load_size) {
    out->i = offsets_of(in)[1] - offsets_of(in)[0];
    return true;
}

TF_ROW_OPERATOR(load_list) {
    tf_cell row;
    bool done = tf_items_read(column_of(in), in->block->start + in->lane, 1, in->arena, &row);
    out->list = row.list;
    return done;
}

TF_INLINE bool wrap(int64_t *position, int64_t count) {
    *position += *position < 0 ? count : 0;
    return (uint64_t)*position < (uint64_t)count;
}

TF_ROW_OPERATOR(load_item) {
    const int64_t *offsets = offsets_of(in);
    int64_t position = in->a.i;
    if (!wrap(&position, offsets[1] - offsets[0]))
        return false;
    const tf_column *items = column_of(in)->children[0];
    if (items->type->id == TF_INT64 || items->type->id == TF_FLOAT64) {
        out->i = ((const int64_t *)tf_column_values(items))[offsets[0] + position];
        return true;
    }
    return tf_items_read(items, offsets[0] + position, 1, in->arena, out);
}

/* ---- Reading ---- */

TF_ROW_OPERATOR(list_size) {
    out->i = in->a.list.count;
    return true;
}

TF_ROW_OPERATOR(list_item) {
    int64_t position = in->b.i;
    if (!wrap(&position, in->a.list.count))
        return false;
    *out = in->a.list.items[position];
    return true;
}

TF_INLINE int64_t find(tf_list list, tf_cell item, char class) {
    for (int32_t i = 0; i < list.count; i++)
        if (class == 't'   ? tf_text_equal(list.items[i].text, item.text)
            : class == 'f' ? list.items[i].f == item.f
                           : list.items[i].i == item.i)
            return i;
    return -1;
}

TF_ROW_OPERATOR(list_find_int) {
    out->i = find(in->a.list, in->b, 'i');
    return true;
}

TF_ROW_OPERATOR(list_find_float) {
    out->i = find(in->a.list, in->b, 'f');
    return !isnan(in->b.f);
}

TF_ROW_OPERATOR(list_find_text) {
    out->i = find(in->a.list, in->b, 't');
    return true;
}

/* ---- Growing ---- */

/*
 * The cell before the items of a list that grows. Several views may share those items, and only
 * one that sees all that are in use may add to them; any other is copied first.
 */
typedef struct {
    int64_t used, capacity;
} header;

static tf_cell *move(tf_arena *arena, tf_list list, int64_t count) {
    int64_t capacity = tf_max(8, list.count + count);
    tf_list room;
    tf_cell *cells = tf_list_new(arena, 1 + capacity, &room);
    if (!cells)
        return NULL;
    memcpy(cells, &(header){count, capacity}, sizeof(header));
    if (list.count)
        memcpy(cells + 1, list.items, (size_t)list.count * sizeof *cells);
    return cells + 1;
}

/* Makes `longer` the list with room for `more` items, and returns that room; or NULL. */
TF_INLINE tf_cell *lengthen(tf_arena *arena, tf_list list, int64_t more, tf_list *longer) {
    int64_t count = list.count + more;
    tf_cell *items = (tf_cell *)list.items;
    header room = {-1, 0};
    if (list.grows)
        memcpy(&room, items - 1, sizeof room);
    if (room.used == list.count && count <= room.capacity)
        memcpy(items - 1, &count, sizeof count);
    else
        items = move(arena, list, count);
    *longer = (tf_list){items, (int32_t)count, true};
    return items ? items + list.count : NULL;
}

/* Copying the whole cell would read 16 bytes just after 8 were written, which stalls. */
TF_ROW_OPERATOR(list_append_number) {
    tf_cell *room = lengthen(in->arena, in->a.list, 1, &out->list);
    if (room)
        room->i = in->b.i;
    return room != NULL;
}

TF_ROW_OPERATOR(list_append) {
    tf_cell *room = lengthen(in->arena, in->a.list, 1, &out->list);
    if (room)
        *room = in->b;
    return room != NULL;
}

TF_ROW_OPERATOR(list_extend) {
    tf_list more = in->b.list;
    tf_cell *room = lengthen(in->arena, in->a.list, more.count, &out->list);
    if (room && more.count)
        memcpy(room, more.items, (size_t)more.count * sizeof *room);
    return room != NULL;
}

/* ---- Rearranging ---- */

TF_ROW_OPERATOR(list_with) {
    tf_list list = in->a.list;
    int64_t position = in->b.i;
    tf_cell *items =
        wrap(&position, list.count) ? tf_list_new(in->arena, list.count, &out->list) : NULL;
    if (!items)
        return false;
    memcpy(items, list.items, (size_t)list.count * sizeof *items);
    items[position] = in->c;
    return true;
}

TF_ROW_OPERATOR(list_repeat) {
    tf_list list = in->a.list;
    int64_t count = list.count * tf_clamp(in->b.i, 0, INT32_MAX + INT64_C(1));
    tf_cell *items = tf_list_new(in->arena, count, &out->list);
    for (int64_t i = 0; items && i < count; i++)
        items[i] = i < list.count ? list.items[i] : items[i - list.count];
    return items != NULL;
}

TF_ROW_OPERATOR(list_slice) {
    tf_list list = in->a.list;
    int64_t step = tf_clamp(in->d.i, -INT32_MAX, INT32_MAX);
    int64_t start = tf_slice_bound(in->b.i, list.count, step < 0),
            stop = tf_slice_bound(in->c.i, list.count, step < 0);
    int64_t span = step < 0 ? start - stop : stop - start;
    if (span <= 0 || step == 0) {
        out->list = (tf_list){0};
        return step != 0;
    }
    if (step == 1) {
        out->list = (tf_list){list.items + start, (int32_t)span, false};
        return true;
    }
    tf_cell *items = tf_list_new(in->arena, tf_pieces(span, step < 0 ? -step : step), &out->list);
    for (int64_t i = 0; items && i < out->list.count; i++)
        items[i] = list.items[start + i * step];
    return items != NULL;
}

TF_ROW_OPERATOR(list_take) {
    tf_list list = in->a.list, positions = in->b.list;
    tf_cell *items = tf_list_new(in->arena, positions.count, &out->list);
    for (int32_t i = 0; items && i < positions.count; i++) {
        if ((uint64_t)positions.items[i].i >= (uint64_t)list.count)
            return false;
        items[i] = list.items[positions.items[i].i];
    }
    return items != NULL;
}

static bool fill_like(tf_list form, int64_t depth, int64_t value, tf_arena *arena, tf_list *out) {
    tf_cell *items = tf_list_new(arena, form.count, out);
    for (int32_t i = 0; items && i < form.count; i++) {
        items[i].list = (tf_list){0};
        if (depth <= 1)
            items[i].i = value;
        else if (!fill_like(form.items[i].list, depth - 1, value, arena, &items[i].list))
            return false;
    }
    return items != NULL;
}

TF_ROW_OPERATOR(list_like) {
    return fill_like(in->a.list, in->immediate.scalar.i, in->b.i, in->arena, &out->list);
}

TF_ROW_OPERATOR(list_order) {
    return tf_list_order(in->a.list, (char)in->immediate.scalar.i, in->b.i, in->arena, &out->list);
}

TF_ROW_OPERATOR(list_distinct) {
    return tf_list_distinct(in->a.list, (char)in->immediate.scalar.i, in->arena, &out->list);
}

/* ---- Texts as sequences ---- */

TF_ROW_OPERATOR(walk_size) {
    out->i = in->a.text.size;
    return true;
}

TF_ROW_OPERATOR(walk_character) {
    if ((uint64_t)in->b.i >= (uint64_t)in->a.text.size)
        return false;
    const char *start = in->a.text.bytes + in->b.i;
    out->text = (tf_text){start, tf_character_size(*start)};
    return !tf_utf8_is_continuation((uint8_t)*start);
}

TF_LIST_OPCODES(TF_ROWWISE_KERNEL)
