/* Counts the rows that each fixed chunk of lists gives, and then writes positions in parallel. */
#include "column/explode.h"

#include "base/pool.h"
#include "column/lists.h"

enum {
    CHUNK = 1 << 13, /* lists */
    BURST = 8,       /* positions written whatever a list's size, which spares most a branch */
};

typedef struct {
    const tf_column *lists;
    const int64_t *offsets;
    bool keep_empty;
    int64_t *starts;           /* how many rows come before each chunk, and then in all */
    atomic_bool uneven;        /* some list has more or fewer rows than the items that it spans */
    int64_t *positions;        /* one for each row */
    _Atomic uint64_t *present; /* a bit for each row, if positions are those of items */
} explode_job;

static int64_t chunks_of(const explode_job *job) {
    return tf_pieces(job->lists->length, CHUNK);
}

/* Arrow lets a null list span items, which do not count. */
TF_INLINE int64_t size_of(const tf_column *lists, const int64_t *offsets, int64_t row) {
    return (offsets[row + 1] - offsets[row]) & -(int64_t)tf_column_is_valid(lists, row);
}

static void count_chunk(void *context, int64_t chunk) {
    explode_job *job = context;
    const tf_column *lists = job->lists;
    int64_t start = chunk * CHUNK, end = tf_min(lists->length, start + CHUNK), items = 0, empty = 0;
    for (int64_t row = start; row < end; row++) {
        int64_t size = size_of(lists, job->offsets, row);
        items += size;
        empty += size == 0;
    }
    empty = job->keep_empty ? empty : 0;
    job->starts[chunk + 1] = items + empty;
    if (empty || items < job->offsets[end] - job->offsets[start])
        atomic_store_explicit(&job->uneven, true, memory_order_relaxed);
}

/* Free `starts` afterwards, unless this fails. */
static tf_status count(explode_job *job, const tf_column *lists, bool keep_empty, tf_error *error) {
    *job = (explode_job){lists, tf_column_offsets(lists), .keep_empty = keep_empty};
    job->starts = tf_alloc_zeroed(chunks_of(job) + 1, 8, error);
    if (!job->starts)
        return TF_MEMORY_ERROR;
    if (tf_pool_run(count_chunk, job, chunks_of(job), error)) {
        tf_free(job->starts);
        return TF_STOPPED;
    }
    for (int64_t chunk = 0; chunk < chunks_of(job); chunk++)
        job->starts[chunk + 1] += job->starts[chunk];
    return TF_OK;
}

TF_INLINE void write_lists(const explode_job *job, int64_t chunk, bool of_items, bool heavy) {
    const tf_column *lists = job->lists;
    const int64_t *offsets = job->offsets, base = offsets[0], least = job->keep_empty;
    int64_t *restrict positions = job->positions;
    int64_t at = job->starts[chunk], last_burst = job->starts[chunk + 1] - BURST;
    for (int64_t row = chunk * CHUNK, end = tf_min(lists->length, row + CHUNK); row < end; row++) {
        if (heavy && tf_lookout_stops_task())
            return;
        int64_t size = size_of(lists, offsets, row), rows = tf_max(size, least), k = 0;
        int64_t first = !of_items ? row : size ? offsets[row] - base : 0;
        if (at <= last_burst)
            for (; k < BURST; k++)
                positions[at + k] = first + k * of_items;
        for (; k < rows; k++)
            positions[at + k] = first + k * of_items;
        if (of_items && rows > size) /* the word may be shared with the next chunk */
            atomic_fetch_and_explicit(&job->present[at >> 6], ~(UINT64_C(1) << (at & 63)),
                                      memory_order_relaxed);
        at += rows;
    }
}

TF_INLINE void write_chunk(const explode_job *job, int64_t chunk, bool of_items) {
    if (tf_task_is_heavy(job->starts[chunk + 1] - job->starts[chunk]))
        write_lists(job, chunk, of_items, true);
    else
        write_lists(job, chunk, of_items, false);
}

static void write_rows(void *context, int64_t chunk) {
    write_chunk(context, chunk, false);
}

static void write_items(void *context, int64_t chunk) {
    write_chunk(context, chunk, true);
}

static tf_status fill(explode_job *job, bool of_items, tf_column *positions, tf_error *error) {
    positions->values = tf_buffer_new(positions->length, 8, error);
    if (!positions->values)
        return TF_MEMORY_ERROR;
    job->positions = tf_buffer_host(positions->values);
    if (!of_items)
        return tf_pool_run(write_rows, job, chunks_of(job), error);
    tf_buffer *present = positions->validity =
        tf_buffer_new(tf_bits_words(positions->length), 8, error);
    if (!present)
        return TF_MEMORY_ERROR;
    job->present = memset(tf_buffer_host(present), 0xff, (size_t)present->size);
    TF_TRY(tf_pool_run(write_items, job, chunks_of(job), error));
    tf_column_set_validity(positions, tf_buffer_retain(present));
    return TF_OK;
}

static tf_column *positions_of(explode_job *job, bool of_items, tf_error *error) {
    tf_column *column = tf_column_new(tf_type_plain(TF_INT64), job->starts[chunks_of(job)], error);
    return column ? tf_column_or_release(column, fill(job, of_items, column, error)) : NULL;
}

tf_column *tf_explode_items(const tf_column *lists, bool keep_empty, tf_error *error) {
    explode_job job;
    if (count(&job, lists, keep_empty, error))
        return NULL;
    tf_column *positions = job.uneven ? positions_of(&job, true, error) : NULL;
    tf_free(job.starts);
    if (!job.uneven)
        return tf_lists_items(lists, error);
    tf_column *items = positions ? tf_lists_take(lists, positions, error) : NULL;
    tf_column_release(positions);
    return items;
}

tf_column *tf_explode_rows(const tf_column *lists, bool keep_empty, tf_error *error) {
    explode_job job;
    if (count(&job, lists, keep_empty, error))
        return NULL;
    tf_column *rows = positions_of(&job, false, error);
    tf_free(job.starts);
    return rows;
}

tf_status tf_explode_mismatch(const tf_column *a, const tf_column *b, int64_t *first,
                              tf_error *error) {
    const int64_t *a_offsets = tf_column_offsets(a), *b_offsets = tf_column_offsets(b);
    int64_t row = 0;
    for (; row < a->length && size_of(a, a_offsets, row) == size_of(b, b_offsets, row); row++)
        if (tf_stretch_ends(row))
            TF_TRY(tf_lookout_check(error));
    *first = row < a->length ? row : -1;
    return TF_OK;
}
