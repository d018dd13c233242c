/* A column cut into runs of neighbouring rows, which no window crosses: one for each group. */
#ifndef TF_WINDOW_RUNS_H
#define TF_WINDOW_RUNS_H

#include "base/lookout.h"
#include "base/progress.h"
#include "relation/cells.h"

enum { TF_RUNS_TASK_ROWS = 1 << 14 };

typedef struct {
    const tf_column *column;
    const int64_t *ends; /* they ascend strictly, up to the column's length */
    int64_t count;
} tf_runs;

TF_INLINE int64_t tf_runs_start(const tf_runs *runs, int64_t run) {
    return run ? runs->ends[run - 1] : 0;
}

/* The run that holds `row`; or their count, beyond the last row. */
int64_t tf_runs_find(const tf_runs *runs, int64_t row);

/* Whether a visit, or any other task, should return at this row: a run may be of any length. */
TF_INLINE bool tf_runs_stop_at(int64_t row) {
    return tf_stretch_ends(row) && tf_lookout_stops_task();
}

/* Calls `visit` with the rows of each run, side by side on the pool. */
typedef void tf_run_visitor(void *context, int64_t start, int64_t end);
tf_status tf_runs_visit(const tf_runs *runs, tf_run_visitor *visit, void *context,
                        tf_progress *progress, tf_error *error);

/* Where each row went, given the row that each place holds. `rows` are int64, without repeats. */
tf_column *tf_rows_invert(const tf_column *rows, tf_error *error);

/* A column with ordinals, with what a loop over it needs at hand. */
typedef struct {
    const void *values, *validity;
    int64_t offset;
    tf_type_id storage;
} tf_cursor;

TF_INLINE tf_cursor tf_cursor_of(const tf_column *column) {
    return (tf_cursor){tf_buffer_host(column->values),
                       column->validity ? tf_buffer_host(column->validity) : NULL, column->offset,
                       tf_storage_of(column->type)};
}

TF_INLINE bool tf_cursor_is_valid(tf_cursor cursor, int64_t row) {
    return !cursor.validity || tf_bits_get(cursor.validity, cursor.offset + row);
}

/* The extreme has the greatest merit, and NaN is both extremes. */
TF_INLINE uint64_t tf_cursor_merit(tf_cursor cursor, int64_t row, bool greatest) {
    uint64_t ordinal = tf_ordinal_at(cursor.values, cursor.storage, cursor.offset + row);
    if (tf_type_is_float(cursor.storage) && ordinal == TF_NAN_ORDINAL)
        return UINT64_MAX;
    return greatest ? ordinal : ~ordinal;
}

#endif
