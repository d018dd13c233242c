/* Works out new offsets and the positions of items, in fixed chunks; take and filter move them. */
#include "column/lists.h"

#include "base/pool.h"
#include "column/arrow_decode.h"
#include "column/filter.h"
#include "column/share.h"
#include "column/take.h"

enum { CHUNK = 1 << 14 }; /* rows; whole words of a bitmap, so that no two tasks share one */

typedef struct {
    const tf_column *lists;
    const int64_t *offsets;
    const tf_selection *selection; /* or NULL, and then `slice` chooses the items */
    tf_slice slice;
    int64_t *numbers;   /* one for each list */
    uint64_t *present;  /* a bit for each list */
    int64_t *starts;    /* a chunk's items in all, and later the sum of those before it */
    int64_t *positions; /* of the items chosen, among those that the lists span */
} lists_job;

static const tf_slice WHOLE = {0, INT64_MAX, 1};

static lists_job job_for(const tf_column *lists, const tf_selection *selection, tf_slice slice) {
    return (lists_job){lists, tf_column_offsets(lists), selection, slice, NULL, NULL, NULL, NULL};
}

static int64_t chunks_of(const lists_job *job) {
    return tf_pieces(job->lists->length, CHUNK);
}

static int64_t chunk_end(const lists_job *job, int64_t chunk) {
    return tf_min(job->lists->length, (chunk + 1) * CHUNK);
}

tf_column *tf_lists_items(const tf_column *lists, tf_error *error) {
    const int64_t *offsets = tf_column_offsets(lists);
    return tf_column_slice(lists->children[0], offsets[0], offsets[lists->length] - offsets[0],
                           error);
}

/* A column that is null where `lists` is, with room for `count` int64 values. */
static tf_column *column_like(const tf_column *lists, const tf_type *type, int64_t count,
                              tf_error *error) {
    tf_column *column = tf_column_new(type, lists->length, error);
    if (!column)
        return NULL;
    column->null_count = lists->null_count;
    column->values = tf_buffer_new(count, 8, error);
    tf_status status = column->values ? TF_OK : TF_MEMORY_ERROR;
    if (status == TF_OK && lists->validity)
        status = tf_share_bits(lists->validity, tf_buffer_host(lists->validity), lists->offset,
                               lists->length, &column->validity, error);
    return tf_column_or_release(column, status);
}

/* ---- Which items are chosen ---- */

TF_INLINE int64_t count_sliced(tf_slice slice, int64_t size) {
    bool backward = slice.step < 0;
    int64_t span =
        tf_slice_bound(slice.stop, size, backward) - tf_slice_bound(slice.start, size, backward);
    int64_t stride = backward ? -slice.step : slice.step;
    span = tf_max(backward ? -span : span, 0);
    return stride == 1 || !span ? span : (span - 1) / stride + 1;
}

TF_INLINE int64_t count_chosen(const lists_job *job, int64_t row) {
    int64_t first = job->offsets[row] - job->offsets[0];
    int64_t size = job->offsets[row + 1] - job->offsets[row];
    if (!job->selection)
        return tf_column_is_valid(job->lists, row) ? count_sliced(job->slice, size) : 0;
    return job->selection->kept ? tf_bits_count(job->selection->words, first, size) : 0;
}

/* ---- Numbers ---- */

static void write_sizes(void *context, int64_t chunk) {
    const lists_job *job = context;
    for (int64_t row = chunk * CHUNK, end = chunk_end(job, chunk); row < end; row++)
        job->numbers[row] = job->offsets[row + 1] - job->offsets[row];
}

static void write_counts(void *context, int64_t chunk) {
    const lists_job job = *(const lists_job *)context;
    int64_t total = 0;
    for (int64_t row = chunk * CHUNK, end = chunk_end(&job, chunk); row < end; row++)
        total += job.numbers[row] = count_chosen(&job, row);
    if (job.starts)
        job.starts[chunk] = total;
}

static tf_column *count(const tf_column *lists, const tf_selection *selection, tf_error *error) {
    tf_column *counts = column_like(lists, tf_type_plain(TF_INT64), lists->length, error);
    if (!counts)
        return NULL;
    lists_job job = job_for(lists, selection, WHOLE);
    job.numbers = tf_buffer_host(counts->values);
    tf_task *task = selection ? write_counts : write_sizes;
    return tf_column_or_release(counts, tf_pool_run(task, &job, chunks_of(&job), error));
}

tf_column *tf_lists_count(const tf_column *lists, const tf_column *mask, tf_error *error) {
    if (!mask)
        return count(lists, NULL, error);
    tf_selection selection;
    tf_column *counts =
        tf_selection_init(&selection, mask, error) ? NULL : count(lists, &selection, error);
    tf_selection_clear(&selection);
    return counts;
}

/* ---- One item of each list ---- */

static void locate_items(void *context, int64_t chunk) {
    const lists_job job = *(const lists_job *)context;
    int64_t index = job.slice.start, base = job.offsets[0];
    for (int64_t row = chunk * CHUNK, end = chunk_end(&job, chunk); row < end; row += 64) {
        int64_t rows = tf_min(64, end - row);
        uint64_t word = 0;
        for (int64_t k = 0; k < rows; k++) {
            const int64_t *span = job.offsets + row + k;
            int64_t size = span[1] - span[0], place = index < 0 ? index + size : index;
            bool inside = (uint64_t)place < (uint64_t)size;
            job.numbers[row + k] = inside ? span[0] - base + place : 0;
            word |= (uint64_t)inside << k;
        }
        if (job.lists->validity)
            word &=
                tf_bits_load(tf_buffer_host(job.lists->validity), job.lists->offset + row, rows);
        job.present[row / 64] = word;
    }
}

static tf_status locate(const tf_column *lists, int64_t index, tf_column *positions,
                        tf_error *error) {
    positions->values = tf_buffer_new(lists->length, 8, error);
    tf_buffer *present = positions->validity =
        positions->values ? tf_buffer_new(tf_bits_words(lists->length), 8, error) : NULL;
    if (!present)
        return TF_MEMORY_ERROR;
    lists_job job = job_for(lists, NULL, (tf_slice){.start = index});
    job.numbers = tf_buffer_host(positions->values);
    job.present = tf_buffer_host(present);
    TF_TRY(tf_pool_run(locate_items, &job, chunks_of(&job), error));
    tf_column_set_validity(positions, tf_buffer_retain(present));
    return TF_OK;
}

/* Under a null, an item of fixed size may be any; one of another kind should take no room. */
static tf_column *take_located(const tf_column *items, const tf_column *positions,
                               tf_error *error) {
    if (positions->null_count == positions->length)
        return tf_column_nulls(items->type, positions->length, error);
    if (positions->null_count && (!items->type->width || items->null_count))
        return tf_decode_dictionary(positions, items, error);
    tf_column *taken = tf_column_take(items, tf_column_values(positions), positions->length, error);
    if (taken && positions->null_count)
        tf_column_set_validity(taken, tf_buffer_retain(positions->validity));
    return taken;
}

tf_column *tf_lists_take(const tf_column *lists, const tf_column *positions, tf_error *error) {
    tf_column *items = tf_lists_items(lists, error);
    tf_column *taken = items ? take_located(items, positions, error) : NULL;
    tf_column_release(items);
    return taken;
}

tf_column *tf_lists_get(const tf_column *lists, int64_t index, tf_error *error) {
    tf_column *positions = tf_column_new(tf_type_plain(TF_INT64), lists->length, error);
    tf_column *taken = positions && locate(lists, index, positions, error) == TF_OK
                           ? tf_lists_take(lists, positions, error)
                           : NULL;
    tf_column_release(positions);
    return taken;
}

/* ---- Some items of each list ---- */

/* Turns counts into the ends of lists, and lists the positions if there is room for them. */
static void write_ends(void *context, int64_t chunk) {
    const lists_job job = *(const lists_job *)context;
    int64_t at = job.starts[chunk], end = chunk_end(&job, chunk);
    bool heavy = tf_task_is_heavy(job.offsets[end] - job.offsets[chunk * CHUNK]);
    for (int64_t row = chunk * CHUNK; row < end; row++) {
        if (TF_UNLIKELY(heavy) && tf_lookout_stops_task())
            return;
        int64_t chosen = job.numbers[row], size = job.offsets[row + 1] - job.offsets[row];
        int64_t first = job.offsets[row] - job.offsets[0] +
                        tf_slice_bound(job.slice.start, size, job.slice.step < 0);
        for (int64_t k = 0; job.positions && k < chosen; k++)
            job.positions[at + k] = first + k * job.slice.step;
        job.numbers[row] = at += chosen;
    }
}

static tf_column *choose_items(lists_job *job, tf_selection *selection, const tf_column *items,
                               tf_error *error) {
    int64_t total = 0;
    if (tf_pool_run(write_counts, job, chunks_of(job), error))
        return NULL;
    for (int64_t chunk = 0; chunk < chunks_of(job); chunk++) {
        int64_t size = job->starts[chunk];
        job->starts[chunk] = total;
        total += size;
    }
    tf_buffer *positions = NULL;
    if (!selection && (total < items->length || job->slice.step < 0)) {
        positions = tf_buffer_new(total, 8, error);
        if (!positions)
            return NULL;
        job->positions = tf_buffer_host(positions);
    }
    tf_column *chosen = tf_pool_run(write_ends, job, chunks_of(job), error) ? NULL
                        : selection ? tf_column_filter(items, selection, error)
                        : positions ? tf_column_take(items, job->positions, total, error)
                                    : tf_column_retain(items);
    tf_buffer_release(positions);
    return chosen;
}

static tf_column *choose(const tf_column *lists, tf_selection *selection, tf_slice slice,
                         tf_error *error) {
    tf_column *result = column_like(lists, lists->type, lists->length + 1, error);
    if (!result)
        return NULL;
    lists_job job = job_for(lists, selection, slice);
    int64_t *offsets = tf_buffer_host(result->values);
    offsets[0] = 0;
    job.numbers = offsets + 1;
    job.starts = tf_alloc(chunks_of(&job), 8, error);
    tf_column *items = job.starts ? tf_lists_items(lists, error) : NULL;
    result->children[0] = items ? choose_items(&job, selection, items, error) : NULL;
    tf_column_release(items);
    tf_free(job.starts);
    return tf_column_or_release(result, result->children[0] ? TF_OK : error->status);
}

tf_column *tf_lists_slice(const tf_column *lists, tf_slice slice, tf_error *error) {
    assert(slice.step != 0 && slice.step > INT64_MIN);
    return choose(lists, NULL, slice, error);
}

tf_column *tf_lists_filter(const tf_column *lists, const tf_column *mask, tf_error *error) {
    tf_selection selection;
    tf_column *result =
        tf_selection_init(&selection, mask, error) ? NULL : choose(lists, &selection, WHOLE, error);
    tf_selection_clear(&selection);
    return result;
}
