/*
 * String and binary views, as Polars sends them. Two threaded passes: one checks the views and
 * sums the sizes of each block of rows, so that the other knows where each block's bytes go.
 *
 *   up to 12 bytes   | int32 size | the bytes                              |
 *   more             | int32 size | first 4 bytes | int32 buffer | int32 start |
 */
#include "column/arrow_decode.h"

#include "base/pool.h"

enum { BLOCK_ROWS = 1 << 15, INLINE_SIZE = 12, SHORT_SIZE = 48 };

typedef struct {
    const char *data;
    int64_t size;
} region;

typedef struct {
    const tf_column *result;
    const region *regions; /* the views, which hold the short values; the buffers; an empty one */
    int64_t n_buffers;
    int64_t *starts; /* where each block's bytes start, and the last one's end */
} view_job;

typedef struct {
    region within;
    int64_t start, size;
} span;

/* Empty under a null. Masks do the choosing: which values are short cannot be predicted. */
TF_INLINE span span_at(const view_job *job, int64_t row) {
    int32_t view[4];
    memcpy(view, job->regions[0].data + row * 16, 16);
    int64_t size = view[0] & -(int64_t)tf_column_is_valid(job->result, row);
    int64_t is_long = -(int64_t)(size > INLINE_SIZE);
    int64_t buffer = tf_min((uint32_t)view[2], job->n_buffers);
    return (span){job->regions[(buffer + 1) & is_long],
                  (view[3] & is_long) | ((row * 16 + 4) & ~is_long), size};
}

/* Stores the block's size after its start, or ~row for its first bad row. */
static void measure_block(void *context, int64_t block) {
    const view_job *job = context;
    int64_t row = block * BLOCK_ROWS, end = tf_min(row + BLOCK_ROWS, job->result->length), size = 0;
    for (; row < end; row++) {
        span value = span_at(job, row);
        if ((value.start | value.size) < 0 || value.start + value.size > value.within.size)
            break;
        size += value.size;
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
        span value = span_at(&job, row);
        /* A copy of constant size is no call, and the next row overwrites its excess. */
        if (value.size <= SHORT_SIZE && at + SHORT_SIZE <= limit &&
            value.start + SHORT_SIZE <= value.within.size)
            memcpy(data + at, value.within.data + value.start, SHORT_SIZE);
        else
            memcpy(data + at, value.within.data + value.start, (size_t)value.size);
        at += value.size;
        offsets[row + 1] = at;
    }
}

static tf_status decode(view_job *job, tf_column *result, int64_t n_blocks, tf_error *error) {
    TF_TRY(tf_pool_run(measure_block, job, n_blocks, error));
    job->starts[0] = 0;
    for (int64_t block = 0; block < n_blocks; block++) {
        int64_t size = job->starts[block + 1];
        if (size < 0)
            return TF_FAIL(error, TF_VALUE_ERROR, "the view in row %lld points outside its buffers",
                           (long long)~size);
        if (__builtin_add_overflow(job->starts[block], size, &job->starts[block + 1]))
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "too many bytes for one column");
    }
    result->values = tf_buffer_new(result->length + 1, 8, error);
    result->data = result->values ? tf_buffer_new(job->starts[n_blocks], 1, error) : NULL;
    if (!result->data)
        return TF_MEMORY_ERROR;
    *(int64_t *)tf_buffer_host(result->values) = 0;
    return tf_pool_run(copy_block, job, n_blocks, error);
}

tf_status tf_decode_byte_views(tf_column *result, const tf_byte_views *source, tf_error *error) {
    int64_t n_blocks = tf_pieces(result->length, BLOCK_ROWS);
    region *regions = tf_alloc_zeroed(source->n_buffers + 2, sizeof *regions, error);
    if (!regions)
        return TF_MEMORY_ERROR;
    regions[0] = (region){source->views, result->length * 16};
    for (int64_t i = 0; i < source->n_buffers; i++) {
        regions[i + 1].data = source->buffers[i];
        if (source->buffers[i])
            memcpy(&regions[i + 1].size, (const char *)source->sizes + i * 8, 8);
    }
    view_job job = {result, regions, source->n_buffers, tf_alloc(n_blocks + 1, 8, error)};
    tf_status status = job.starts ? decode(&job, result, n_blocks, error) : TF_MEMORY_ERROR;
    tf_free(job.starts);
    tf_free(regions);
    return status;
}
