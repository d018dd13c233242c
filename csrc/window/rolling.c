/*
 * Van Herk's, and Gil and Werman's, method. A run is cut into blocks as long as the window, so a
 * window is the tail of one block and the head of the next:
 *
 *     | . . t t t | h h . . . |
 *
 * That takes three merges a row, whatever the size. Nothing is ever subtracted, so a value that
 * has left the window, be it NaN or 1e300, leaves no trace in it.
 */
#include "window/rolling.h"

#include "base/sum.h"
#include "column/take.h"

#include <math.h>

enum { ROW_COST = 12 };

typedef enum { INTEGERS, FLOATS, SPREAD, INTEGER_SPREAD, EXTREME } family;

/* What some neighbouring rows come to. As a union it would not stay in registers. */
typedef struct {
    __extension__ __int128 integer; /* INTEGERS; and the origin of INTEGER_SPREAD */
    int64_t count;
    tf_sum real;                  /* FLOATS */
    double origin, mean, squares; /* SPREAD: the mean is counted from the first value */
    uint64_t merit;               /* EXTREME */
    int64_t row;
} digest;

typedef struct {
    const tf_runs *runs;
    tf_cursor input;
    tf_window window;
    family kind;
    bool real_result;
    int64_t task_rows; /* a multiple of 64, so that tasks share no byte of `validity` */
    void *values;      /* for an extreme its row, or -1 */
    void *validity;
    atomic_int *failure; /* a tf_status */
} roll_job;

/* Copies the fields that `kind` uses. */
TF_INLINE void copy_digest(family kind, digest *to, const digest *from) {
    to->count = from->count;
    if (kind == INTEGERS) {
        to->integer = from->integer;
    } else if (kind == FLOATS) {
        to->real.rounded = from->real.rounded;
        to->real.lost = from->real.lost;
    } else if (kind == EXTREME) {
        to->merit = from->merit;
        to->row = from->row;
    } else {
        if (kind == INTEGER_SPREAD)
            to->integer = from->integer;
        else
            to->origin = from->origin;
        to->mean = from->mean;
        to->squares = from->squares;
    }
}

TF_INLINE digest digest_row(const roll_job *job, family kind, int64_t row) {
    tf_cursor input = job->input;
    digest one = {.count = tf_cursor_is_valid(input, row)};
    if (!one.count)
        return one;
    if (kind == EXTREME) {
        one.merit = tf_cursor_merit(input, row, job->window.roller == TF_ROLL_MAX);
        one.row = row;
    } else if (kind == INTEGERS || kind == INTEGER_SPREAD) {
        int64_t value = ((const int64_t *)input.values)[input.offset + row];
        one.integer = value;
        if (input.storage == TF_UINT64)
            one.integer = (uint64_t)value;
    } else {
        one.origin = one.real.rounded = ((const double *)input.values)[input.offset + row];
        one.squares = isfinite(one.origin) ? 0 : NAN;
    }
    return one;
}

__extension__ TF_INLINE double as_real(__int128 integer) {
    int64_t narrow = (int64_t)integer; /* which converts without a call */
    return narrow == integer ? (double)narrow : (double)integer;
}

TF_INLINE digest merge(family kind, digest a, digest b) {
    if (kind == INTEGERS) {
        a.integer += b.integer;
    } else if (kind == FLOATS) {
        tf_sum_merge(&a.real, b.real);
    } else if (kind == EXTREME) {
        uint64_t later = -(uint64_t)((b.merit > a.merit) | (a.count == 0)); /* without a branch */
        a.row ^= (a.row ^ b.row) & (int64_t)later;
        a.merit ^= (a.merit ^ b.merit) & later;
    } else if (!a.count) {
        a.integer = b.integer;
        a.origin = b.origin;
        a.mean = b.mean;
        a.squares = b.squares;
    } else if (b.count) { /* Chan, Golub and LeVeque's update */
        double apart = kind == SPREAD ? b.origin - a.origin : as_real(b.integer - a.integer);
        double gap = apart + (b.mean - a.mean);
        double step = gap * ((double)b.count / (double)(a.count + b.count));
        a.mean += step;
        a.squares += b.squares + gap * step * (double)a.count;
    }
    a.count += b.count;
    return a;
}

/* False if the result does not fit. */
TF_INLINE bool store(const roll_job *job, family kind, int64_t row, digest all) {
    int64_t *whole = (int64_t *)job->values + row;
    double *real = (double *)job->values + row;
    tf_roller roller = job->window.roller;
    if (all.count < job->window.least) {
        *whole = kind == EXTREME ? -1 : 0;
        if (kind != EXTREME)
            tf_bits_set(job->validity, row, false);
    } else if (kind == EXTREME) {
        *whole = all.row;
    } else if (kind == SPREAD || kind == INTEGER_SPREAD) {
        double variance = all.squares / (double)(all.count - job->window.ddof);
        *real = roller == TF_ROLL_STD ? sqrt(variance) : variance;
    } else if (kind == FLOATS) {
        double sum = tf_sum_value(tf_sum_tidy(all.real));
        *real = roller == TF_ROLL_MEAN ? sum / (double)all.count : sum;
    } else if (job->real_result) {
        *real = as_real(all.integer) / (double)all.count;
    } else if (roller == TF_ROLL_MEAN) {
        *whole = (int64_t)(all.integer / all.count);
    } else {
        *whole = (int64_t)all.integer;
        return job->input.storage == TF_UINT64 ? (uint64_t)*whole == all.integer
                                               : *whole == all.integer;
    }
    return true;
}

/* The rows [from, to) of the run that begins at `start`. `tails` has room for a block. */
TF_INLINE bool roll_rows(const roll_job *job, family kind, int64_t start, int64_t from, int64_t to,
                         digest *tails) {
    int64_t size = job->window.size;
    bool fits = true;
    for (int64_t block = from == start ? start : from - (from - start) % size; block < to;
         block += size) {
        digest tail = {0}, head = {0};
        for (int64_t i = size - 1; block > start && i >= 0; i--) {
            copy_digest(kind, &tails[i], &tail);
            tail = merge(kind, digest_row(job, kind, block - size + i), tail);
            if (tf_runs_stop_at(i))
                return true;
        }
        for (int64_t row = block; row < tf_min(to, block + size); row++) {
            head = merge(kind, head, digest_row(job, kind, row));
            if (tf_runs_stop_at(row))
                return true;
            digest before = {0};
            if (block > start)
                copy_digest(kind, &before, &tails[row - block]);
            if (row >= from)
                fits &= store(job, kind, row, merge(kind, before, head));
        }
    }
    return fits;
}

TF_INLINE bool roll_task(const roll_job *job, family kind, int64_t task, digest *tails) {
    const tf_runs *runs = job->runs;
    int64_t from = task * job->task_rows;
    int64_t end = tf_min(from + job->task_rows, runs->column->length);
    bool fits = true;
    for (int64_t run = tf_runs_find(runs, from); from < end; run++) {
        int64_t to = tf_min(end, runs->ends[run]);
        fits &= roll_rows(job, kind, tf_runs_start(runs, run), from, to, tails);
        from = to;
    }
    return fits;
}

static void roll_some(void *context, int64_t task) {
    const roll_job job = *(roll_job *)context;
    int64_t size = job.window.size;
    tf_error error;
    digest *tails = tf_alloc(size < job.runs->column->length ? size : 1, sizeof *tails, &error);
    if (!tails) {
        atomic_store(job.failure, TF_MEMORY_ERROR);
        return;
    }
    bool fits = job.kind == INTEGERS         ? roll_task(&job, INTEGERS, task, tails)
                : job.kind == FLOATS         ? roll_task(&job, FLOATS, task, tails)
                : job.kind == SPREAD         ? roll_task(&job, SPREAD, task, tails)
                : job.kind == INTEGER_SPREAD ? roll_task(&job, INTEGER_SPREAD, task, tails)
                                             : roll_task(&job, EXTREME, task, tails);
    tf_free(tails);
    if (!fits)
        atomic_store(job.failure, TF_OVERFLOW_ERROR);
}

static tf_status roll_all(roll_job job, tf_progress *progress, tf_error *error) {
    const tf_column *column = job.runs->column;
    atomic_int failure = TF_OK;
    job.failure = &failure;
    TF_TRY(tf_progress_run(progress, roll_some, &job, tf_pieces(column->length, job.task_rows),
                           ROW_COST * (double)tf_min(column->length, job.task_rows), error));
    if (failure == TF_MEMORY_ERROR)
        return TF_FAIL(error, TF_MEMORY_ERROR, "no memory for a window of %lld rows",
                       (long long)job.window.size);
    if (failure == TF_OVERFLOW_ERROR)
        return TF_FAIL(error, TF_OVERFLOW_ERROR, "a window's sum does not fit %s",
                       tf_type_name(column->type->id));
    return TF_OK;
}

static family family_of(tf_roller roller, const tf_type *type) {
    if (roller == TF_ROLL_MIN || roller == TF_ROLL_MAX)
        return EXTREME;
    if (roller == TF_ROLL_VAR || roller == TF_ROLL_STD)
        return type->id == TF_FLOAT64 ? SPREAD : INTEGER_SPREAD;
    return type->id == TF_FLOAT64 ? FLOATS : INTEGERS;
}

tf_column *tf_runs_roll(const tf_runs *runs, tf_window window, tf_progress *progress,
                        tf_error *error) {
    const tf_column *column = runs->column;
    int64_t length = column->length;
    window.size = tf_min(window.size, length + 1);
    roll_job job = {
        .runs = runs,
        .input = tf_cursor_of(column),
        .window = window,
        .kind = family_of(window.roller, column->type),
        .real_result = window.roller != TF_ROLL_SUM && column->type->id != TF_DURATION,
        .task_rows = TF_RUNS_TASK_ROWS * tf_pieces(8 * window.size, TF_RUNS_TASK_ROWS),
    };
    tf_column *result = NULL;
    tf_buffer *values = tf_buffer_new(length, sizeof(int64_t), error);
    tf_buffer *validity = values ? tf_buffer_new(tf_bits_words(length), 8, error) : NULL;
    if (!validity)
        goto done;
    job.values = tf_buffer_host(values);
    job.validity = memset(tf_buffer_host(validity), 0xFF, (size_t)validity->size);
    if (roll_all(job, progress, error) != TF_OK)
        goto done;
    if (job.kind == EXTREME) {
        result = tf_column_take_or_null(column, job.values, length, error);
        goto done;
    }
    result =
        tf_column_new(job.real_result ? tf_type_plain(TF_FLOAT64) : column->type, length, error);
    if (result) {
        result->values = tf_buffer_retain(values);
        tf_column_set_validity(result, tf_buffer_retain(validity));
    }
done:
    tf_buffer_release(values);
    tf_buffer_release(validity);
    return result;
}
