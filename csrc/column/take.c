/* Gathers by byte width, not by type, in fixed chunks over the pool. */
#include "column/take.h"

#include "base/pool.h"
#include "column/carry.h"
#include "column/spans.h"

enum {
    CHUNK = 1 << 14, /* rows; whole words of a bitmap, so that no two tasks share one */
    AHEAD = 32,      /* rows between a prefetch and its use */
    SIZE_BITS = 16,  /* of a note */
    LONG = (1 << SIZE_BITS) - 1,
    LEAST_SAVINGS = 2, /* trips to memory a row, which pay for planning a route */
};

typedef struct {
    const int64_t *positions;
    int64_t count;
    bool gaps;        /* whether a position may be -1 */
    bool routed;      /* whether to leave out what a route carries */
    const void *from; /* row 0's value or offset; or a bitmap, where NULL has every bit set */
    int64_t first_bit;
    int width;
    void *to;
    /* For strings, binaries, lists and maps. */
    int64_t *starts; /* a chunk's total span, and later the sum of those before it */
    const tf_buffer *data;
    void *items; /* the bytes; or the positions in the child */
} take_job;

static int64_t chunks_of(int64_t count) {
    return tf_pieces(count, CHUNK);
}

static int64_t chunk_end(const take_job *job, int64_t chunk) {
    return tf_min(job->count, (chunk + 1) * CHUNK);
}

TF_INLINE void gather(const take_job *job, int64_t chunk, int64_t width, bool gaps) {
    const int64_t *positions = job->positions;
    const char *from = job->from;
    char *to = job->to;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (i + AHEAD < end)
            __builtin_prefetch(from + positions[i + AHEAD] * width);
        int64_t row = gaps ? tf_max(0, positions[i]) : positions[i];
        memcpy(to + i * width, from + row * width, (size_t)width);
    }
}

static void gather_values(void *context, int64_t chunk) {
    const take_job *job = context;
#pragma GCC unroll 6 /* a loop for each width, in which it is constant */
    for (int width = 1; width <= 32; width *= 2) {
        if (width == job->width && job->gaps)
            gather(job, chunk, width, true);
        else if (width == job->width)
            gather(job, chunk, width, false);
    }
}

static void gather_bits(void *context, int64_t chunk) {
    const take_job *job = context;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i += 64) {
        uint64_t word = 0;
        for (int64_t k = 0, count = tf_min(64, end - i); k < count; k++) {
            int64_t row = job->positions[i + k];
            bool set = !job->from || tf_bits_get(job->from, job->first_bit + tf_max(0, row));
            word |= (uint64_t)(set & (row >= 0)) << k;
        }
        ((uint64_t *)job->to)[i / 64] = word;
    }
}

/*
 * Until the items are copied, each row's place among the new offsets holds a note of where they
 * are, which saves a second trip to memory:   | start (48 bits) | size, or LONG (16 bits) |
 */
static void note_spans(void *context, int64_t chunk) {
    const take_job *job = context;
    const int64_t *offsets = job->from, *positions = job->positions;
    uint64_t *notes = (uint64_t *)job->to + 1;
    int64_t total = 0;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (i + AHEAD < end)
            __builtin_prefetch(&offsets[positions[i + AHEAD]]);
        int64_t stop = offsets[positions[i] + 1], start = offsets[tf_max(0, positions[i])];
        int64_t size = stop >> (64 - SIZE_BITS) ? LONG : tf_min(stop - start, LONG);
        notes[i] = (uint64_t)start << SIZE_BITS | (uint64_t)size;
        total = tf_spans_add(total, stop - start);
    }
    job->starts[chunk] = total;
}

typedef struct {
    int64_t start, size;
} span;

TF_INLINE span read_note(const take_job *job, uint64_t note, int64_t i) {
    if (!TF_UNLIKELY((note & LONG) == LONG))
        return (span){(int64_t)(note >> SIZE_BITS), (int64_t)(note & LONG)};
    const int64_t *offsets = job->from;
    int64_t start = offsets[tf_max(0, job->positions[i])];
    return (span){start, offsets[job->positions[i] + 1] - start};
}

static bool is_heavy(const take_job *job, int64_t chunk) {
    return tf_task_is_heavy(job->starts[chunk + 1] - job->starts[chunk]);
}

TF_INLINE void copy_texts(const take_job *job, int64_t chunk, bool heavy) {
    tf_span_copier copier =
        tf_span_copier_for(job->data, job->items, job->starts[chunk], job->starts[chunk + 1]);
    uint64_t *notes = (uint64_t *)job->to + 1;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (heavy && tf_lookout_stops_task())
            return;
        if (i + AHEAD < end)
            __builtin_prefetch(copier.from + (notes[i + AHEAD] >> SIZE_BITS));
        span text = read_note(job, notes[i], i);
        notes[i] = (uint64_t)tf_span_copy(&copier, text.start, text.size);
    }
}

static void copy_bytes(void *context, int64_t chunk) {
    if (is_heavy(context, chunk))
        copy_texts(context, chunk, true);
    else
        copy_texts(context, chunk, false);
}

static void list_items(void *context, int64_t chunk) {
    const take_job *job = context;
    uint64_t *notes = (uint64_t *)job->to + 1;
    int64_t *items = job->items, at = job->starts[chunk];
    bool heavy = is_heavy(job, chunk);
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (heavy && tf_lookout_stops_task())
            return;
        span list = read_note(job, notes[i], i);
        for (int64_t item = 0; item < list.size; item++)
            items[at++] = list.start + item;
        notes[i] = (uint64_t)at;
    }
}

/* Makes `*buffer`, of `count` items of `size` bytes, and runs `task` on each chunk to fill it. */
static tf_status run(take_job *job, tf_task *task, tf_buffer **buffer, int64_t count, int64_t size,
                     tf_error *error) {
    *buffer = tf_buffer_new(count, size, error);
    if (!*buffer)
        return TF_MEMORY_ERROR;
    job->to = tf_buffer_host(*buffer);
    return tf_pool_run(task, job, chunks_of(job->count), error);
}

static tf_status take_bits(take_job *job, const tf_buffer *bits, tf_buffer **taken,
                           tf_error *error) {
    job->from = bits ? tf_buffer_host(bits) : NULL;
    return run(job, gather_bits, taken, tf_bits_words(job->count), 8, error);
}

static tf_status fill_spans(take_job *job, const tf_column *column, tf_column *taken,
                            tf_error *error) {
    int64_t n_chunks = chunks_of(job->count);
    TF_TRY(run(job, note_spans, &taken->values, job->count + 1, 8, error));
    *(int64_t *)job->to = 0;
    bool text = tf_type_has_data(column->type->id);
    taken->data = tf_spans_allocate(job->starts, n_chunks, text ? 1 : 8, error);
    if (!taken->data)
        return TF_MEMORY_ERROR;
    job->data = column->data;
    job->items = tf_buffer_host(taken->data);
    TF_TRY(tf_pool_run(text ? copy_bytes : list_items, job, n_chunks, error));
    if (text)
        return TF_OK;
    taken->children[0] =
        tf_column_take(column->children[0], job->items, job->starts[n_chunks], error);
    tf_buffer_release(taken->data);
    taken->data = NULL;
    return taken->children[0] ? TF_OK : error->status;
}

static tf_status take_spans(take_job *job, const tf_column *column, tf_column *taken,
                            tf_error *error) {
    int64_t few[2] = {0}, n_chunks = chunks_of(job->count);
    job->starts = n_chunks > 1 ? tf_alloc(n_chunks + 1, 8, error) : few;
    tf_status status = job->starts ? fill_spans(job, column, taken, error) : TF_MEMORY_ERROR;
    if (n_chunks > 1)
        tf_free(job->starts);
    job->starts = NULL;
    return status;
}

static tf_column *take(const tf_column *column, take_job job, tf_error *error);

static tf_status fill(take_job *job, const tf_column *column, tf_column *taken, tf_error *error) {
    const tf_type *type = column->type;
    if (column->validity || job->gaps) {
        TF_TRY(take_bits(job, column->validity, &taken->validity, error));
        tf_column_set_validity(taken, tf_buffer_retain(taken->validity));
    }
    if (type->id == TF_BOOL)
        return take_bits(job, column->values, &taken->values, error);
    if (type->id == TF_STRUCT) {
        for (int64_t i = 0; i < type->n_fields; i++) {
            taken->children[i] = take(column->children[i], *job, error);
            if (!taken->children[i])
                return error->status;
        }
        return TF_OK;
    }
    if (job->routed && tf_carry_savings(column))
        return TF_OK;
    job->width = type->width ? type->width : 8;
    job->from = (const char *)tf_buffer_host(column->values) + job->first_bit * job->width;
    return type->width ? run(job, gather_values, &taken->values, job->count, type->width, error)
                       : take_spans(job, column, taken, error);
}

/* The job's first bit is as yet the offset of the struct that holds the column, if any. */
static tf_column *take(const tf_column *column, take_job job, tf_error *error) {
    if (job.count == 0 || column->length == 0 || column->type->id == TF_NULL)
        return tf_column_nulls(column->type, job.count, error);
    job.first_bit += column->offset;
    tf_column *taken = tf_column_new(column->type, job.count, error);
    return taken ? tf_column_or_release(taken, fill(&job, column, taken, error)) : NULL;
}

static int64_t savings_of(const tf_column *column) {
    int64_t savings = tf_carry_savings(column);
    for (int64_t i = 0; column->type->id == TF_STRUCT && i < column->type->n_fields; i++)
        savings += savings_of(column->children[i]);
    return savings;
}

/* Fills in what `take` left to the route. */
static tf_status carry(const tf_route *route, const tf_column *column, int64_t first,
                       tf_column *taken, tf_error *error) {
    first += column->offset;
    for (int64_t i = 0; column->type->id == TF_STRUCT && i < column->type->n_fields; i++)
        TF_TRY(carry(route, column->children[i], first, taken->children[i], error));
    return tf_carry_savings(column) ? tf_carry(route, column, first, taken, error) : TF_OK;
}

static tf_status carry_all(tf_column *const *columns, int64_t n_columns, tf_take rows,
                           tf_column **taken, tf_error *error) {
    tf_route route;
    tf_status status = tf_route_plan(&route, rows.positions, rows.count, columns[0]->length, error);
    if (rows.holder) {
        tf_buffer_release(*rows.holder);
        *rows.holder = NULL;
    }
    for (int64_t i = 0; status == TF_OK && i < n_columns; i++)
        status = carry(&route, columns[i], 0, taken[i], error);
    tf_route_clear(&route);
    return status;
}

tf_status tf_columns_take(tf_column *const *columns, int64_t n_columns, tf_take rows,
                          tf_column **taken, tf_error *error) {
    int64_t savings = 0;
    if (n_columns > 0 && tf_route_pays(rows.positions, rows.count, columns[0]->length))
        for (int64_t i = 0; i < n_columns; i++)
            savings += savings_of(columns[i]);
    take_job job = {rows.positions, rows.count, rows.gaps, .routed = savings >= LEAST_SAVINGS};
    for (int64_t i = 0; i < n_columns; i++) {
        taken[i] = take(columns[i], job, error);
        if (!taken[i])
            return error->status;
    }
    return job.routed ? carry_all(columns, n_columns, rows, taken, error) : TF_OK;
}

static tf_column *take_one(const tf_column *column, tf_take rows, tf_error *error) {
    tf_column *taken = NULL;
    tf_status status = tf_columns_take((tf_column *const *)&column, 1, rows, &taken, error);
    return tf_column_or_release(taken, status);
}

tf_column *tf_column_take(const tf_column *column, const int64_t *positions, int64_t count,
                          tf_error *error) {
    return take_one(column, (tf_take){positions, count, .gaps = false}, error);
}

tf_column *tf_column_take_or_null(const tf_column *column, const int64_t *positions, int64_t count,
                                  tf_error *error) {
    return take_one(column, (tf_take){positions, count, .gaps = true}, error);
}
