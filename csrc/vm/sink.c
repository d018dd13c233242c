#include "vm/sink.h"

#include "base/pages.h"
#include "base/pool.h"

static bool has_offsets(const tf_type *type) {
    return type->id == TF_LIST || type->id == TF_STRING;
}

/* What a level holds for each item. The bytes of texts have a NULL type. */
static int64_t width_of(const tf_type *type) {
    return !type || type->id == TF_BOOL ? 1 : has_offsets(type) ? 8 : type->width;
}

static const tf_type *item_of(const tf_type *type) {
    return type->id == TF_LIST ? type->fields[0].type : NULL;
}

bool tf_sink_takes(const tf_type *type) {
    if (!has_offsets(type) || type->depth > TF_SINK_MOST_DEPTH)
        return false;
    while (type->id == TF_LIST)
        type = item_of(type);
    tf_type_id id = type->id;
    return id == TF_BOOL || id == TF_INT64 || id == TF_FLOAT64 || id == TF_STRING ||
           (id >= TF_DATE && id <= TF_DURATION);
}

/* ---- Memory ---- */

enum {
    SLAB_BYTES_PER_CELL = 64,
    MOST_GUESSED_BYTES = 256 << 10,
};

/*
 * malloc would give a large run's many sinks back to the system, and fault them in again for the
 * next, which costs more than filling them. So they are cut from one mapping of base/pages.h.
 */
typedef struct tf_slab {
    tf_pages *pages;
    _Atomic int64_t used;
} slab;

static char *slab_take(slab *from, int64_t size) {
    if (!from || size > from->pages->size / 16)
        return NULL;
    size = 64 * tf_pieces(size, 64);
    int64_t start = atomic_fetch_add_explicit(&from->used, size, memory_order_relaxed);
    return start + size <= from->pages->size ? (char *)from->pages->start + start : NULL;
}

/* What the level has from malloc, or NULL. */
static char *own_bytes(const tf_level *level) {
    const tf_pages *pages = level->slab ? level->slab->pages : NULL;
    bool lent = pages && (uintptr_t)level->bytes - (uintptr_t)pages->start < (uintptr_t)pages->size;
    return lent ? NULL : level->bytes;
}

/* One block: | sinks | slab | */
tf_sink *tf_sinks_new(int64_t count, int64_t n_cells, tf_error *error) {
    tf_sink *sinks =
        tf_alloc_zeroed(1, count * (int64_t)sizeof *sinks + (int64_t)sizeof(slab), error);
    if (!sinks || n_cells * SLAB_BYTES_PER_CELL < 2 * (int64_t)TF_PAGES_THRESHOLD)
        return sinks;
    slab *shared = (slab *)(sinks + count);
    shared->pages = tf_pages_new(n_cells * SLAB_BYTES_PER_CELL, error);
    if (!shared->pages) {
        tf_free(sinks);
        return NULL;
    }
    for (tf_sink *sink = sinks; sink < sinks + count; sink++)
        for (int i = 0; i < TF_COUNT_OF(sink->levels); i++)
            sink->levels[i].slab = shared;
    return sinks;
}

void tf_sinks_free(tf_sink *sinks, int64_t count) {
    for (tf_sink *sink = sinks; sink < sinks + count; sink++)
        for (int i = 0; i < TF_COUNT_OF(sink->levels); i++)
            if (sink->levels[i].bytes)
                tf_free(own_bytes(&sink->levels[i]));
    if (sinks->levels->slab)
        tf_pages_free(sinks->levels->slab->pages);
    tf_free(sinks);
}

/* A task's first block tells how much its other three will need. */
TF_COLD static tf_status grow(tf_level *level, int64_t count, int64_t width, tf_error *error) {
    int64_t guess = level->bytes ? 0 : tf_min(7 * count / 2, MOST_GUESSED_BYTES / width);
    int64_t capacity = tf_max(count + guess, 2 * level->capacity) + 512;
    int64_t size = capacity * width + TF_TEXT_SLACK;
    char *own = own_bytes(level), *bytes = own ? NULL : slab_take(level->slab, size);
    if (!bytes)
        bytes = tf_realloc(own, size, 1, error);
    if (!bytes)
        return TF_MEMORY_ERROR;
    if (!own && level->bytes)
        memcpy(bytes, level->bytes, (size_t)(level->count * width));
    level->bytes = bytes;
    level->capacity = capacity;
    return TF_OK;
}

/* ---- Filling ---- */

TF_INLINE tf_status reserve(tf_level *level, int64_t more, int64_t width, tf_error *error) {
    bool fits = level->count + more < level->capacity;
    return fits ? TF_OK : grow(level, level->count + more, width, error);
}

TF_INLINE bool runs(const uint64_t *lanes, int64_t i) {
    return !lanes || lanes[i / 64] >> i % 64 & 1;
}

TF_INLINE tf_status add_texts(tf_level *level, const tf_cell *cells, ptrdiff_t step,
                              const uint64_t *lanes, int64_t count, tf_error *error) {
    int64_t *ends = (int64_t *)level->bytes + level->count, size = 0;
    for (int64_t i = 0; i < count; i++)
        size += runs(lanes, i) ? cells[i * step].text.size : 0;
    TF_TRY(reserve(level + 1, size, 1, error));
    char *first = level[1].bytes, *to = first + level[1].count;
    for (int64_t i = 0; i < count; i++) {
        if (runs(lanes, i))
            to = tf_text_write(to, cells[i * step].text);
        ends[i] = to - first;
    }
    level[1].count += size;
    return TF_OK;
}

static tf_status add_items(tf_level *level, const tf_type *type, tf_list list, tf_error *error);

TF_INLINE tf_status add_views(tf_level *level, const tf_type *type, const tf_cell *cells,
                              ptrdiff_t step, const uint64_t *lanes, int64_t count,
                              tf_error *error) {
    TF_TRY(reserve(level, count, 8, error));
    if (type->id == TF_STRING)
        TF_TRY(add_texts(level, cells, step, lanes, count, error));
    for (int64_t i = 0; type->id == TF_LIST && i < count; i++) {
        if (runs(lanes, i))
            TF_TRY(add_items(level + 1, item_of(type), cells[i * step].list, error));
        ((int64_t *)level->bytes)[level->count + i] = level[1].count;
    }
    level->count += count;
    return TF_OK;
}

static tf_status add_items(tf_level *level, const tf_type *type, tf_list list, tf_error *error) {
    if (has_offsets(type))
        return add_views(level, type, list.items, 1, NULL, list.count, error);
    int64_t width = width_of(type);
    TF_TRY(reserve(level, list.count, width, error));
    char *to = level->bytes + level->count * width;
    for (int32_t i = 0; i < list.count; i++, to += width)
        memcpy(to, &list.items[i], 8); /* the next overwrites the excess, or the slack takes it */
    level->count += list.count;
    return TF_OK;
}

tf_status tf_sink_add(tf_sink *sink, const tf_type *type, const tf_cell *cells, ptrdiff_t step,
                      const uint64_t *lanes, int count, tf_error *error) {
    bool all_run = true;
    for (int i = 0; i < count; i += 64)
        all_run &= lanes[i / 64] == tf_bits_low(count - i);
    if (all_run && step == 1) /* a copy of the loops that has no lanes to test */
        return add_views(sink->levels, type, cells, 1, NULL, count, error);
    return add_views(sink->levels, type, cells, step, lanes, count, error);
}

void tf_sink_rewind(tf_sink *sink) {
    for (int i = 0; i < TF_COUNT_OF(sink->levels); i++)
        sink->levels[i].count = 0;
}

/* ---- Draining ---- */

typedef struct {
    tf_sink *sinks;
    int64_t n_sinks;
    tf_column *column;
    double growth; /* how much larger the whole column will be, if its rows go on like this */
} draining;

static tf_status make_room(tf_buffer **buffer, int64_t bytes, double growth, tf_error *error) {
    if (*buffer && (*buffer)->size >= bytes)
        return TF_OK;
    return tf_buffer_resize(buffer, (int64_t)((double)bytes * growth), 1, error);
}

/* Places a level of each sink after the `filled` items that the column has, and gives the end. */
static int64_t place_level(const draining *work, int level, int64_t filled) {
    for (tf_sink *sink = work->sinks; sink < work->sinks + work->n_sinks; sink++) {
        sink->levels[level].start = filled;
        filled += sink->levels[level].count;
    }
    return filled;
}

static tf_status place(const draining *work, tf_column *column, int level, int64_t filled,
                       tf_error *error) {
    const tf_type *type = column->type;
    int64_t end = place_level(work, level, filled);
    if (level > 0) {
        column->length = end;
        int64_t bytes = type->id == TF_BOOL ? 8 * tf_bits_words(end) : (end + 1) * width_of(type);
        TF_TRY(make_room(&column->values, bytes, work->growth, error));
    }
    if (!has_offsets(type))
        return TF_OK;
    int64_t *offsets = tf_buffer_host(column->values);
    offsets[0] = 0;
    if (type->id == TF_LIST)
        return place(work, column->children[0], level + 1, offsets[filled], error);
    return make_room(&column->data, place_level(work, level + 1, offsets[filled]), work->growth,
                     error);
}

static void copy_level(tf_buffer *buffer, const tf_level *level, int64_t width) {
    if (level->count)
        memcpy((char *)tf_buffer_host(buffer) + level->start * width, level->bytes,
               (size_t)(level->count * width));
}

static void copy_sink(void *context, int64_t index) {
    const draining *work = context;
    const tf_level *level = work->sinks[index].levels;
    const tf_column *column = work->column;
    for (; has_offsets(column->type); column = column->children[0], level++) {
        int64_t *restrict to = (int64_t *)tf_buffer_host(column->values) + level->start + 1;
        const int64_t *restrict ends = (const int64_t *)level->bytes;
        for (int64_t i = 0, count = level->count, shift = level[1].start; i < count; i++)
            to[i] = ends[i] + shift;
        if (column->type->id == TF_STRING) {
            copy_level(column->data, level + 1, 1);
            return;
        }
    }
    if (column->type->id != TF_BOOL) {
        copy_level(column->values, level, column->type->width);
        return;
    }
    for (int64_t i = 0; i < level->count; i++)
        tf_bits_set(tf_buffer_host(column->values), level->start + i, level->bytes[i]);
}

tf_status tf_sinks_drain(tf_sink *sinks, int64_t n_sinks, tf_column *column, int64_t start,
                         tf_error *error) {
    draining work = {sinks, n_sinks, column, 1};
    int64_t end = place_level(&work, 0, start);
    if (end < column->length)
        work.growth = 1.05 * (double)tf_min(column->length, 64 * end) / (double)end;
    TF_TRY(place(&work, column, 0, start, error));

    const tf_type *last = column->type;
    while (last->id == TF_LIST)
        last = item_of(last);
    if (last->id != TF_BOOL)
        return tf_pool_run(copy_sink, &work, n_sinks, error);
    return tf_pool_run_alone(copy_sink, &work, n_sinks, error); /* neighbours share bytes */
}
