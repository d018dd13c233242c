#include "window/scans.h"

#include "base/sum.h"
#include "column/take.h"
#include "feature/strip.h"

/* ---- Picking ---- */

typedef struct {
    const tf_column *column;
    tf_picker picker;
    int64_t distance;
    int64_t *sources; /* the row that each takes its value from, or -1 */
} pick_job;

static void pick_shifted(void *context, int64_t start, int64_t end) {
    const pick_job job = *(pick_job *)context;
    for (int64_t row = start; row < end && !tf_runs_stop_at(row); row++) {
        int64_t source = row - job.distance;
        job.sources[row] = source >= start && source < end ? source : -1;
    }
}

static void pick_present(void *context, int64_t start, int64_t end) {
    const pick_job job = *(pick_job *)context;
    int64_t step = job.picker == TF_PICK_FORWARD ? 1 : -1, source = -1;
    for (int64_t row = step > 0 ? start : end - 1; row >= start && row < end; row += step) {
        if (tf_runs_stop_at(row))
            return;
        source = tf_column_is_valid(job.column, row) ? row : source;
        job.sources[row] = (row - source) * step <= job.distance ? source : -1;
    }
}

static void pick_extreme(void *context, int64_t start, int64_t end) {
    const pick_job job = *(pick_job *)context;
    tf_cursor input = tf_cursor_of(job.column);
    uint64_t best = 0;
    for (int64_t row = start, source = -1; row < end && !tf_runs_stop_at(row); row++) {
        job.sources[row] = -1;
        if (!tf_cursor_is_valid(input, row))
            continue;
        uint64_t merit = tf_cursor_merit(input, row, job.picker == TF_PICK_GREATEST);
        if (merit >= best) {
            best = merit;
            source = row;
        }
        job.sources[row] = source;
    }
}

tf_column *tf_runs_pick(const tf_runs *runs, tf_picker picker, int64_t distance,
                        tf_progress *progress, tf_error *error) {
    static tf_run_visitor *const VISITORS[] = {
        [TF_PICK_SHIFT] = pick_shifted,    [TF_PICK_FORWARD] = pick_present,
        [TF_PICK_BACKWARD] = pick_present, [TF_PICK_LEAST] = pick_extreme,
        [TF_PICK_GREATEST] = pick_extreme,
    };
    const tf_column *column = runs->column;
    tf_buffer *sources = tf_buffer_new(column->length, sizeof(int64_t), error);
    if (!sources)
        return NULL;
    pick_job job = {column, picker, distance, tf_buffer_host(sources)};
    tf_column *result = NULL;
    if (tf_runs_visit(runs, VISITORS[picker], &job, progress, error) == TF_OK)
        result = tf_column_take_or_null(column, job.sources, column->length, error);
    tf_buffer_release(sources);
    return result;
}

/* ---- Sums ---- */

typedef struct {
    const tf_column *column;
    void *sums;
    atomic_bool overflowed;
} sum_job;

static void sum_floats(void *context, int64_t start, int64_t end) {
    const sum_job *job = context;
    const double *values = tf_column_values(job->column);
    double *sums = job->sums;
    tf_sum sum = {0};
    for (int64_t row = start; row < end && !tf_runs_stop_at(row); row++) {
        tf_sum_add(&sum, tf_column_is_valid(job->column, row) ? values[row] : 0);
        sums[row] = tf_sum_value(tf_sum_tidy(sum));
    }
}

static void sum_integers(void *context, int64_t start, int64_t end) {
    sum_job *job = context;
    const int64_t *values = tf_column_values(job->column);
    int64_t *sums = job->sums, sum = 0;
    bool is_unsigned = job->column->type->id == TF_UINT64, overflowed = false;
    for (int64_t row = start; row < end && !tf_runs_stop_at(row); row++) {
        int64_t term = tf_column_is_valid(job->column, row) ? values[row] : 0;
        overflowed |= is_unsigned
                          ? __builtin_add_overflow((uint64_t)sum, (uint64_t)term, (uint64_t *)&sum)
                          : __builtin_add_overflow(sum, term, &sum);
        sums[row] = sum;
    }
    if (overflowed)
        atomic_store(&job->overflowed, true);
}

tf_column *tf_runs_cumsum(const tf_runs *runs, tf_progress *progress, tf_error *error) {
    const tf_type *type = runs->column->type;
    tf_column *result = tf_strip_result_new(runs->column, type, error);
    if (!result)
        return NULL;
    sum_job job = {runs->column, tf_buffer_host(result->values), false};
    tf_status status = tf_runs_visit(runs, type->id == TF_FLOAT64 ? sum_floats : sum_integers, &job,
                                     progress, error);
    if (status == TF_OK && atomic_load(&job.overflowed))
        status = TF_FAIL(error, TF_OVERFLOW_ERROR, "a group's running sum does not fit %s",
                         tf_type_name(type->id));
    return tf_column_or_release(result, status);
}

/* ---- Ranks ---- */

typedef struct {
    const tf_column *column;
    tf_ties ties;
    bool relative, real;
    void *ranks;
} rank_job;

TF_INLINE bool are_tied(const tf_column *column, int64_t a, int64_t b) {
    if (!tf_has_ordinals(column->type))
        return tf_cells_compare(column, a, column, b) == 0;
    tf_cursor input = tf_cursor_of(column);
    return tf_cursor_merit(input, a, true) == tf_cursor_merit(input, b, true);
}

static void rank_run(void *context, int64_t start, int64_t end) {
    const rank_job job = *(rank_job *)context;
    int64_t *wholes = job.ranks, n_distinct = 0;
    double *reals = job.ranks;
    while (end > start && !tf_column_is_valid(job.column, end - 1))
        wholes[--end] = 0;
    for (int64_t row = start; row < end;) {
        int64_t past = row + 1;
        while (job.ties != TF_TIES_FIRST && past < end && are_tied(job.column, row, past))
            if (tf_runs_stop_at(past++))
                return;
        if (tf_runs_stop_at(row))
            return;
        n_distinct++;
        int64_t least = row - start + 1, most = past - start;
        int64_t twice = job.ties == TF_TIES_DENSE ? 2 * n_distinct
                        : job.ties == TF_TIES_MIN ? 2 * least
                        : job.ties == TF_TIES_MAX ? 2 * most
                                                  : least + most;
        for (; row < past; row++)
            if (job.real)
                reals[row] = (double)twice / 2;
            else
                wholes[row] = twice / 2;
    }
    double greatest = (double)(job.ties == TF_TIES_DENSE ? n_distinct : end - start);
    for (int64_t row = start; job.relative && row < end; row++)
        reals[row] /= greatest;
}

tf_column *tf_runs_rank(const tf_runs *runs, tf_ties ties, bool relative, tf_progress *progress,
                        tf_error *error) {
    const tf_column *column = runs->column;
    bool real = relative || ties == TF_TIES_AVERAGE;
    const tf_type *type = tf_type_plain(real ? TF_FLOAT64 : TF_INT64);
    if (column->null_count == column->length)
        return tf_column_nulls(type, column->length, error);
    tf_column *result = tf_strip_result_new(column, type, error);
    if (!result)
        return NULL;
    rank_job job = {column, ties, relative, real, tf_buffer_host(result->values)};
    return tf_column_or_release(result, tf_runs_visit(runs, rank_run, &job, progress, error));
}
