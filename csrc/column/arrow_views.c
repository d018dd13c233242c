/*
 * String and binary views, as Polars sends them. Two threaded passes: one checks the views and
 * sums the sizes of each block of rows, so that the other knows where each block's bytes go.
 *
 *   up to 12 bytes   | int32 size | the bytes                              |
 *   more             | int32 size | first 4 bytes | int32 buffer | int32 start |
 */
#include "column/arrow_decode.h"

#include "base/pool.h"

enum { BLOCK_ROWS = 1 << 15, INLINE_SIZE = 12, SHORT_SIZE = 32 };

typedef struct {
    int32_t size, prefix, buffer, start;
} view;

typedef struct {
    tf_byte_views source;
    tf_column *result;
    int64_t *starts; /* where each block's bytes start, and the last one's end */
} view_job;

/* Empty under a null. */
TF_INLINE view view_at(const view_job *job, int64_t row) {
    view result = {0};
    if (tf_column_is_valid(job->result, row))
        memcpy(&result, (const char *)job->source.views + row * 16, 16);
    return result;
}

TF_INLINE int64_t buffer_size(const tf_byte_views *source, int64_t buffer) {
    int64_t size;
    memcpy(&size, (const char *)source->sizes + buffer * 8, 8);
    return size;
}

TF_INLINE bool is_sound(const tf_byte_views *source, view v) {
    if (v.size <= INLINE_SIZE)
        return v.size >= 0;
    return v.buffer >= 0 && v.buffer < source->n_buffers && source->buffers[v.buffer] &&
           v.start >= 0 && (int64_t)v.start + v.size <= buffer_size(source, v.buffer);
}

/* Stores the block's size after its start, or ~row for its first bad row. */
static void measure_block(void *context, int64_t block) {
    const view_job *job = context;
    int64_t row = block * BLOCK_ROWS, end = tf_min(row + BLOCK_ROWS, job->result->length), size = 0;
    for (; row < end; row++) {
        view v = view_at(job, row);
        if (!is_sound(&job->source, v))
            break;
        size += v.size;
    }
    job->starts[block + 1] = row < end ? ~row : size;
}

static void copy_block(void *context, int64_t block) {
    const view_job job = *(const view_job *)context;
    int64_t *offsets = tf_buffer_host(job.result->values);
    char *data = tf_buffer_host(job.result->data);
    int64_t row = block * BLOCK_ROWS, end = tf_min(row + BLOCK_ROWS, job.result->length);
    int64_t at = job.starts[block], limit = job.starts[block + 1];
    for (; row < end; row++) {
        view v = view_at(&job, row);
        bool inlined = v.size <= INLINE_SIZE, roomy = at + SHORT_SIZE <= limit;
        const char *from = inlined ? (const char *)job.source.views + row * 16 + 4
                                   : (const char *)job.source.buffers[v.buffer] + v.start;
        /* A copy of constant size is no call, and the next row overwrites its excess. */
        if (roomy && inlined)
            memcpy(data + at, from, INLINE_SIZE);
        else if (roomy && v.size <= SHORT_SIZE &&
                 (int64_t)v.start + SHORT_SIZE <= buffer_size(&job.source, v.buffer))
            memcpy(data + at, from, SHORT_SIZE);
        else
            memcpy(data + at, from, (size_t)v.size);
        at += v.size;
        offsets[row + 1] = at;
    }
}

static tf_status decode(view_job *job, int64_t n_blocks, tf_error *error) {
    tf_pool_run(measure_block, job, n_blocks);
    job->starts[0] = 0;
    for (int64_t block = 0; block < n_blocks; block++) {
        int64_t size = job->starts[block + 1];
        if (size < 0)
            return TF_FAIL(error, TF_VALUE_ERROR, "the view in row %lld points outside its buffers",
                           (long long)~size);
        if (__builtin_add_overflow(job->starts[block], size, &job->starts[block + 1]))
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "too many bytes for one column");
    }
    tf_column *result = job->result;
    result->values = tf_buffer_new(result->length + 1, 8, error);
    result->data = result->values ? tf_buffer_new(job->starts[n_blocks], 1, error) : NULL;
    if (!result->data)
        return TF_MEMORY_ERROR;
    *(int64_t *)tf_buffer_host(result->values) = 0;
    tf_pool_run(copy_block, job, n_blocks);
    return TF_OK;
}

tf_status tf_decode_byte_views(tf_column *result, const tf_byte_views *source, tf_error *error) {
    int64_t n_blocks = (result->length + BLOCK_ROWS - 1) / BLOCK_ROWS;
    view_job job = {*source, result, tf_alloc(n_blocks + 1, 8, error)};
    tf_status status = job.starts ? decode(&job, n_blocks, error) : TF_MEMORY_ERROR;
    tf_free(job.starts);
    return status;
}
