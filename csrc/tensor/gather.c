#include "tensor/gather.h"

#include "base/pool.h"

#include <string.h>

enum {
    TASK_BYTES = 1 << 18,
    AHEAD = 32,            /* rows between a prefetch and its use */
    MOST_PREFETCHED = 256, /* bytes of a row; the processor follows a longer one by itself */
    LINE = 64,
    PIECE = 16,
};

static int64_t rows_in_task(int64_t row_size) {
    return tf_pieces(TASK_BYTES, tf_max(LINE, row_size));
}

/* ---- By position ---- */

typedef struct {
    const char *from;
    int64_t row_size;
    const int64_t *positions;
    int64_t count, task_rows;
    char *to;
} gather_job;

TF_INLINE void prefetch_row(const char *row, int64_t size) {
    for (int64_t at = 0; at < tf_min(size, MOST_PREFETCHED); at += LINE)
        __builtin_prefetch(row + at);
    if (size > 8)
        __builtin_prefetch(row + size - 1);
}

/* A short row goes in pieces, the last of which overlaps, sooner than through a call. */
TF_INLINE void copy_row(char *restrict to, const char *from, int64_t size) {
    if (size < PIECE || size > MOST_PREFETCHED) {
        memcpy(to, from, (size_t)size);
        return;
    }
#pragma GCC unroll 16
    for (int64_t at = 0; at < MOST_PREFETCHED; at += PIECE)
        if (at + PIECE < size)
            memcpy(to + at, from + at, PIECE);
    memcpy(to + size - PIECE, from + size - PIECE, PIECE);
}

TF_INLINE void gather(const gather_job job, int64_t task, int64_t size) {
    int64_t start = task * job.task_rows, end = tf_min(job.count, start + job.task_rows);
    for (int64_t i = start; i < tf_min(end, start + AHEAD); i++)
        prefetch_row(job.from + job.positions[i] * size, size);
    for (int64_t i = start; i < end; i++) {
        if (i + AHEAD < end)
            prefetch_row(job.from + job.positions[i + AHEAD] * size, size);
        copy_row(job.to + i * size, job.from + job.positions[i] * size, size);
    }
}

static void gather_task(void *context, int64_t task) {
    const gather_job *job = context;
#pragma GCC unroll 4 /* a loop for the size of each single value, in which it is constant */
    for (int64_t size = 1; size <= 8; size *= 2)
        if (size == job->row_size) {
            gather(*job, task, size);
            return;
        }
    gather(*job, task, job->row_size);
}

tf_status tf_gather_rows(const void *from, int64_t row_size, const int64_t *positions,
                         int64_t count, void *to, tf_error *error) {
    gather_job job = {from, row_size, positions, count, rows_in_task(row_size), to};
    return tf_pool_run(gather_task, &job, tf_pieces(count, job.task_rows), error);
}

/* ---- From lists ---- */

typedef struct {
    tf_padding lists;
    int64_t task_rows;
    char *to;
} pad_job;

TF_INLINE void pad(const pad_job job, int64_t task, int64_t size) {
    const int64_t *offsets = job.lists.offsets, length = job.lists.length;
    int64_t start = task * job.task_rows, end = tf_min(job.lists.n_rows, start + job.task_rows);
    uint64_t filler = 0;
    memcpy(&filler, job.lists.filler, (size_t)size);
    for (int64_t i = start * length; i < end * length; i++)
        memcpy(job.to + i * size, &filler, (size_t)size);
    for (int64_t row = start; row < end; row++) {
        const char *items = (const char *)job.lists.items + (offsets[row] - offsets[0]) * size;
        int64_t kept = tf_min(length, offsets[row + 1] - offsets[row]);
        memcpy(job.to + row * length * size, items, (size_t)(kept * size));
    }
}

static void pad_task(void *context, int64_t task) {
    const pad_job *job = context;
#pragma GCC unroll 4
    for (int64_t size = 1; size <= 8; size *= 2)
        if (size == job->lists.item_size)
            pad(*job, task, size);
}

tf_status tf_gather_padded(const tf_padding *lists, void *to, tf_error *error) {
    pad_job job = {*lists, rows_in_task(lists->length * lists->item_size), to};
    return tf_pool_run(pad_task, &job, tf_pieces(lists->n_rows, job.task_rows), error);
}
