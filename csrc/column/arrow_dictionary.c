/* Indices become positions to take. Short texts, the usual categories, are copied as they are met.
 */
#include "column/arrow_decode.h"

#include "base/pool.h"
#include "column/concat.h"
#include "column/spans.h"
#include "column/take.h"

enum {
    TASK_ROWS = 1 << 16,
    STRIP_ROWS = 1 << 9,
    FEW_TEXTS = 1 << 14, /* which stay in the cache */
    SHORT_TEXT = 128,    /* bytes, so that a task is short too */
};

typedef struct {
    const tf_column *indices;
    int64_t n_values;   /* which is also the position of a null index */
    tf_column *values;  /* with a null there; for short texts always, which copies them */
    int64_t *positions; /* of each row; or for short texts, where each task's bytes start */
    tf_column *result;
    atomic_bool failed;
} lookup;

/* Whether all the indices are in range. */
static bool read_positions(const lookup *job, int64_t start, int64_t count,
                           int64_t *restrict positions) {
    const tf_column *indices = job->indices;
    const void *values = tf_column_values(indices);
    if (indices->type->id == TF_INT32)
        for (int64_t i = 0; i < count; i++)
            positions[i] = ((const int32_t *)values)[start + i];
    else
        for (int64_t i = 0; i < count; i++)
            positions[i] = tf_integer_at(values, indices->type->id, start + i);
    int64_t n_values = job->n_values, outside = 0;
    for (int64_t i = 0; !indices->validity && i < count; i++)
        outside |= positions[i] | (int64_t)((uint64_t)n_values - 1 - (uint64_t)positions[i]);
    for (int64_t i = 0; indices->validity && i < count; i++) {
        int64_t valid = -(int64_t)tf_column_is_valid(indices, start + i);
        outside |= valid & -(int64_t)((uint64_t)positions[i] >= (uint64_t)n_values);
        positions[i] = (positions[i] & valid) | (n_values & ~valid);
    }
    return outside >= 0;
}

static int64_t task_end(const lookup *job, int64_t task) {
    return tf_min((task + 1) * TASK_ROWS, job->indices->length);
}

static void list_positions(void *context, int64_t task) {
    lookup *job = context;
    int64_t start = task * TASK_ROWS;
    if (!read_positions(job, start, task_end(job, task) - start, job->positions + start))
        job->failed = true;
}

static void measure_texts(void *context, int64_t task) {
    lookup *job = context;
    const int64_t *offsets = tf_column_offsets(job->values);
    int64_t positions[STRIP_ROWS], total = 0;
    for (int64_t start = task * TASK_ROWS, end = task_end(job, task); start < end;
         start += STRIP_ROWS) {
        int64_t count = tf_min(STRIP_ROWS, end - start);
        if (!read_positions(job, start, count, positions)) {
            job->failed = true;
            return;
        }
        for (int64_t i = 0; i < count; i++)
            total += offsets[positions[i] + 1] - offsets[positions[i]];
    }
    job->positions[task] = total;
}

static void copy_texts(void *context, int64_t task) {
    const lookup *job = context;
    const int64_t *offsets = tf_column_offsets(job->values), *starts = job->positions + task;
    int64_t positions[STRIP_ROWS], *ends = (int64_t *)tf_buffer_host(job->result->values) + 1;
    tf_span_copier copier = tf_span_copier_for(job->values->data, tf_buffer_host(job->result->data),
                                               starts[0], starts[1]);
    copier.last_read = job->values->data->size; /* a copy of ours has spare bytes */
    for (int64_t start = task * TASK_ROWS, end = task_end(job, task); start < end;
         start += STRIP_ROWS) {
        int64_t count = tf_min(STRIP_ROWS, end - start);
        read_positions(job, start, count, positions);
        for (int64_t i = 0; i < count; i++) {
            const int64_t *span = offsets + positions[i];
            ends[start + i] = tf_span_copy(&copier, span[0], span[1] - span[0]);
        }
    }
}

/* The first pass, which checks the indices. */
static tf_status survey(lookup *job, tf_task *task, tf_error *error) {
    TF_TRY(tf_pool_run(task, job, tf_pieces(job->indices->length, TASK_ROWS), error));
    if (!job->failed)
        return TF_OK;
    int64_t row = 0, unused = 0;
    while (row + 1 < job->indices->length && read_positions(job, row, 1, &unused))
        row++;
    return TF_FAIL(error, TF_VALUE_ERROR,
                   "the index in row %lld is outside its dictionary of %lld values", (long long)row,
                   (long long)job->n_values);
}

static tf_status take_texts(lookup *job, tf_error *error) {
    int64_t length = job->indices->length, n_tasks = tf_pieces(length, TASK_ROWS);
    TF_TRY(survey(job, measure_texts, error));
    tf_column *result = job->result = tf_column_new(job->values->type, length, error);
    TF_TRY(result ? tf_buffer_resize(&result->values, length + 1, 8, error) : TF_MEMORY_ERROR);
    *(int64_t *)tf_buffer_host(result->values) = 0;
    result->validity = tf_buffer_retain(job->indices->validity);
    result->null_count = job->indices->null_count;
    result->data = tf_spans_allocate(job->positions, n_tasks, 1, error);
    return result->data ? tf_pool_run(copy_texts, job, n_tasks, error) : TF_MEMORY_ERROR;
}

static tf_status take_any(lookup *job, tf_error *error) {
    TF_TRY(survey(job, list_positions, error));
    job->result = tf_column_take(job->values, job->positions, job->indices->length, error);
    return job->result ? TF_OK : error->status;
}

static bool are_short_texts(const tf_column *values) {
    if (!tf_type_has_data(values->type->id) || values->null_count || values->length > FEW_TEXTS)
        return false;
    const int64_t *offsets = tf_column_offsets(values);
    int64_t longest = 0;
    for (int64_t i = 0; i < values->length; i++)
        longest = tf_max(longest, offsets[i + 1] - offsets[i]);
    return longest <= SHORT_TEXT;
}

static tf_column *with_null_appended(const tf_column *column, tf_error *error) {
    tf_column *parts[] = {(tf_column *)column, tf_column_nulls(column->type, 1, error)};
    tf_column *result = parts[1] ? tf_column_concat(column->type, parts, 2, error) : NULL;
    tf_column_release(parts[1]);
    return result;
}

tf_column *tf_decode_dictionary(const tf_column *indices, const tf_column *values,
                                tf_error *error) {
    assert(indices->offset == 0);
    bool short_texts = are_short_texts(values);
    lookup job = {indices, values->length,
                  .values = short_texts || indices->null_count ? with_null_appended(values, error)
                                                               : tf_column_retain(values)};
    int64_t count = short_texts ? tf_pieces(indices->length, TASK_ROWS) + 1 : indices->length;
    tf_buffer *positions = job.values ? tf_buffer_new(count, 8, error) : NULL;
    tf_status status = TF_OK;
    if (positions) {
        job.positions = tf_buffer_host(positions);
        status = short_texts ? take_texts(&job, error) : take_any(&job, error);
    }
    tf_buffer_release(positions);
    tf_column_release(job.values);
    return positions ? tf_column_or_release(job.result, status) : NULL;
}
