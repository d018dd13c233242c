#include "column/copy.h"

#include "base/pool.h"

#include <string.h>

/* A huge page each where there are several, so that two threads seldom wait on one page fault. */
static int64_t task_bytes(int64_t total) {
    return total >= 8 << 20 ? 2 << 20 : 256 << 10;
}

typedef struct {
    const tf_piece *pieces;
    int64_t n_pieces;
    int64_t from_width, to_width;
    int64_t task_items;
    char *to;
} piece_job;

static void widen(int64_t *to, const char *from, int64_t count, int64_t shift) {
    for (int64_t i = 0; i < count; i++) {
        int32_t offset;
        memcpy(&offset, from + 4 * i, 4);
        to[i] = offset + shift;
    }
}

/* Wraps around, since the offsets may not have been checked yet. */
static void rebase(uint64_t *to, const char *from, int64_t count, int64_t shift) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t offset;
        memcpy(&offset, from + 8 * i, 8);
        to[i] = offset + (uint64_t)shift;
    }
}

static int64_t piece_holding(const piece_job *job, int64_t item) {
    int64_t low = 0, high = job->n_pieces - 1;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (job->pieces[middle].end <= item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void copy_task(void *context, int64_t task) {
    const piece_job *job = context;
    int64_t item = task * job->task_items;
    int64_t end = tf_min(item + job->task_items, job->pieces[job->n_pieces - 1].end);
    for (int64_t p = piece_holding(job, item); item < end; p++) {
        const tf_piece *piece = &job->pieces[p];
        int64_t skipped = item - (p ? piece[-1].end : 0), count = tf_min(piece->end, end) - item;
        if (count == 0)
            continue;
        const char *from = (const char *)piece->from + skipped * job->from_width;
        void *to = job->to + item * job->to_width;
        if (job->from_width == 1)
            memcpy(to, from, (size_t)count);
        else if (job->from_width == 4)
            widen(to, from, count, piece->shift);
        else
            rebase(to, from, count, piece->shift);
        item += count;
    }
}

static tf_status copy_pieces(piece_job job, tf_buffer **out, tf_error *error) {
    int64_t count = job.pieces[job.n_pieces - 1].end;
    *out = tf_buffer_new(count, job.to_width, error);
    if (!*out)
        return TF_MEMORY_ERROR;
    tf_buffer_note_copy(*out);
    job.to = tf_buffer_host(*out);
    job.task_items = task_bytes((*out)->size) / job.to_width;
    return tf_pool_run(copy_task, &job, tf_pieces(count, job.task_items), error);
}

tf_status tf_copy_bytes(const tf_piece *pieces, int64_t n_pieces, tf_buffer **out,
                        tf_error *error) {
    return copy_pieces((piece_job){pieces, n_pieces, 1, 1, 0, NULL}, out, error);
}

tf_status tf_copy_offsets(const tf_piece *pieces, int64_t n_pieces, int64_t width, tf_buffer **out,
                          tf_error *error) {
    return copy_pieces((piece_job){pieces, n_pieces, width, 8, 0, NULL}, out, error);
}

/* A tile of a row-major matrix stays in cache while its columns are picked out of it. */
enum { TILE_ROWS = 256 };

typedef struct {
    const tf_matrix *matrix;
    tf_buffer **columns;
    int64_t task_rows;
} matrix_job;

TF_INLINE void gather(char *to, const char *from, int64_t count, int64_t stride, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * width, from + i * stride, (size_t)width);
}

static void copy_rows(const matrix_job *job, int64_t start, int64_t count) {
    const tf_matrix *matrix = job->matrix;
    int64_t width = matrix->width, stride = matrix->row_stride;
    for (int64_t k = 0; k < matrix->n_columns; k++) {
        const char *from = matrix->data + start * stride + k * matrix->column_stride;
        char *to = (char *)tf_buffer_host(job->columns[k]) + start * width;
        if (stride == width)
            memcpy(to, from, (size_t)(count * width));
        else if (width == 8)
            gather(to, from, count, stride, 8);
        else if (width == 4)
            gather(to, from, count, stride, 4);
        else if (width == 2)
            gather(to, from, count, stride, 2);
        else
            gather(to, from, count, stride, 1);
    }
}

static void matrix_task(void *context, int64_t task) {
    const matrix_job *job = context;
    int64_t start = task * job->task_rows;
    int64_t end = tf_min(start + job->task_rows, job->matrix->n_rows);
    int64_t step = job->matrix->row_stride == job->matrix->width ? job->task_rows : TILE_ROWS;
    for (; start < end; start += step)
        copy_rows(job, start, tf_min(step, end - start));
}

tf_status tf_copy_columns(const tf_matrix *matrix, tf_buffer **out, tf_error *error) {
    for (int64_t k = 0; k < matrix->n_columns; k++) {
        out[k] = tf_buffer_new(matrix->n_rows, matrix->width, error);
        if (!out[k])
            return TF_MEMORY_ERROR;
        tf_buffer_note_copy(out[k]);
    }
    int64_t row_bytes = matrix->width * tf_max(matrix->n_columns, 1);
    int64_t task_rows = task_bytes(matrix->n_rows * row_bytes) / row_bytes;
    matrix_job job = {matrix, out, tf_max(task_rows, TILE_ROWS)};
    return tf_pool_run(matrix_task, &job, tf_pieces(matrix->n_rows, job.task_rows), error);
}
