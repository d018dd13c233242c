/*
 * Reduce, then scan: each task totals its rows, the totals tell each task what came before it,
 * and each then writes its running sums. This goes in rounds that are small enough for the scan
 * to find its rows still cached. Tasks are cut by size, so the bits of a sum never vary.
 */
#include "feature/cumsum.h"

#include "base/pool.h"
#include "base/stream.h"
#include "base/sum.h"
#include "feature/strip.h"

#include <math.h>

enum { ROUND = 64 /* tasks */, LANES = 8 };

typedef struct {
    uint64_t integer; /* it wraps; the scan of some earlier row then overflows */
    tf_sum real;
    double magnitude; /* the sum of the absolute values */
} subtotal;

typedef struct {
    const tf_column *column;
    tf_column *result;
    int64_t first_task;
    subtotal sums[ROUND];     /* of a task's rows, and later of all the rows before them */
    int64_t overflows[ROUND]; /* a task's first row whose sum does not fit, or -1 */
} cumsum_job;

static tf_strip first_strip(const cumsum_job *job, int64_t task) {
    return tf_strip_first(job->column, job->first_task + task);
}

/* ---- Integers ---- */

static void total_integers(void *context, int64_t task) {
    cumsum_job *job = context;
    tf_strip_room room;
    uint64_t total = 0;
    for (tf_strip s = first_strip(job, task); s.count; s = tf_strip_next(s)) {
        const uint64_t *values = tf_strip_read_filled(s, 0, &room);
        for (int64_t i = 0; i < s.count; i++)
            total += values[i];
    }
    job->sums[task].integer = total;
}

/* Returns how many sums fit. */
TF_INLINE int64_t scan_strip(const int64_t *values, int64_t count, bool is_signed, uint64_t *carry,
                             int64_t *out) {
    int64_t sum = (int64_t)*carry;
    for (int64_t i = 0; i < count; i++) {
        if (TF_UNLIKELY(is_signed ? __builtin_add_overflow(sum, values[i], &sum)
                                  : __builtin_add_overflow((uint64_t)sum, (uint64_t)values[i],
                                                           (uint64_t *)&sum)))
            return i;
        out[i] = sum;
    }
    *carry = (uint64_t)sum;
    return count;
}

static void scan_integers(void *context, int64_t task) {
    cumsum_job *job = context;
    tf_strip_room room, out;
    uint64_t carry = job->sums[task].integer;
    for (tf_strip s = first_strip(job, task); s.count; s = tf_strip_next(s)) {
        const int64_t *values = tf_strip_read_filled(s, 0, &room);
        int64_t fitted = job->result->type->id == TF_UINT64
                             ? scan_strip(values, s.count, false, &carry, out.integers)
                             : scan_strip(values, s.count, true, &carry, out.integers);
        if (fitted < s.count) {
            job->overflows[task] = s.start + fitted;
            break;
        }
        tf_strip_write(s, &out, job->result);
    }
    tf_stream_finish();
}

static tf_status integer_round(cumsum_job *job, int64_t n_tasks, subtotal *carry, tf_error *error) {
    TF_TRY(tf_pool_run(total_integers, job, n_tasks, error));
    for (int64_t task = 0; task < n_tasks; task++) {
        uint64_t total = job->sums[task].integer;
        job->sums[task] = *carry;
        job->overflows[task] = -1;
        carry->integer += total;
    }
    TF_TRY(tf_pool_run(scan_integers, job, n_tasks, error));
    for (int64_t task = 0; task < n_tasks; task++)
        if (job->overflows[task] >= 0)
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "the sum up to row %lld does not fit %s",
                           (long long)job->overflows[task], tf_type_name(job->result->type->id));
    return TF_OK;
}

/* ---- Floats ---- */

static void total_floats(void *context, int64_t task) {
    cumsum_job *job = context;
    tf_strip_room room;
    double rounded[LANES] = {0}, lost[LANES] = {0}, magnitude[LANES] = {0};
    subtotal total = {0};
    for (tf_strip s = first_strip(job, task); s.count; s = tf_strip_next(s)) {
        const double *values = tf_strip_read_filled(s, 0, &room);
        int64_t i = 0;
        for (; i + LANES <= s.count; i += LANES)
#pragma GCC unroll 1 /* so that this is the loop that is vectorised */
            for (int lane = 0; lane < LANES; lane++) {
                tf_sum sum = {rounded[lane], lost[lane]};
                tf_sum_add(&sum, values[i + lane]);
                rounded[lane] = sum.rounded;
                lost[lane] = sum.lost;
                magnitude[lane] += fabs(values[i + lane]);
            }
        /* A shorter rest ends the column, so nothing is carried past it. */
    }
    for (int lane = 0; lane < LANES; lane++) {
        tf_sum_merge(&total.real, (tf_sum){rounded[lane], lost[lane]});
        total.magnitude += magnitude[lane];
    }
    job->sums[task] = total;
}

/* Continues `sum` over a task's rows, and writes them to `result` if there is one. */
static tf_sum scan_from(const cumsum_job *job, int64_t task, tf_sum sum, tf_column *result) {
    tf_strip_room room, out;
    for (tf_strip s = first_strip(job, task); s.count; s = tf_strip_next(s)) {
        const double *values = tf_strip_read_filled(s, 0, &room);
        tf_sum before = sum;
        for (int64_t i = 0; i < s.count; i++) {
            tf_sum_add(&sum, values[i]);
            out.floats[i] = tf_sum_value(sum);
        }
        /* From an infinity on, what was lost is NaN, and the plain sum is the answer. */
        for (int64_t i = 0; TF_UNLIKELY(!isfinite(sum.lost)) && i < s.count; i++) {
            before.rounded += values[i];
            out.floats[i] = isfinite(out.floats[i]) ? out.floats[i] : before.rounded;
        }
        if (result)
            tf_strip_write(s, &out, result);
    }
    return sum;
}

static void scan_floats(void *context, int64_t task) {
    const cumsum_job *job = context;
    scan_from(job, task, job->sums[task].real, job->result);
    tf_stream_finish();
}

static tf_status float_round(cumsum_job *job, int64_t n_tasks, subtotal *carry, tf_error *error) {
    TF_TRY(tf_pool_run(total_floats, job, n_tasks, error));
    for (int64_t task = 0; task < n_tasks; task++) {
        subtotal total = job->sums[task];
        job->sums[task] = *carry;
        /* Whether a sum overflows depends on the order, so where one might, keep the order. */
        if (fabs(carry->real.rounded) + total.magnitude < 0x1p1023)
            tf_sum_merge(&carry->real, total.real);
        else if (!isnan(carry->real.rounded))
            carry->real = scan_from(job, task, carry->real, NULL);
    }
    return tf_pool_run(scan_floats, job, n_tasks, error);
}

/* ---- Both ---- */

static const tf_type *sum_type(const tf_type *type) {
    if (type->id == TF_BOOL || tf_type_is_integer(type->id))
        return tf_type_plain(tf_type_is_unsigned(type->id) ? TF_UINT64 : TF_INT64);
    return type;
}

tf_column *tf_column_cumsum(const tf_column *column, tf_error *error) {
    if (column->null_count == column->length)
        return tf_column_nulls(sum_type(column->type), column->length, error);
    cumsum_job job = {.column = column};
    job.result = tf_strip_result_new(column, sum_type(column->type), error);
    tf_status status = job.result ? TF_OK : TF_MEMORY_ERROR;
    subtotal carry = {0};
    for (; status == TF_OK && job.first_task < tf_strip_tasks(column); job.first_task += ROUND) {
        int64_t n_tasks = tf_min(ROUND, tf_strip_tasks(column) - job.first_task);
        if (tf_type_is_float(column->type->id))
            status = float_round(&job, n_tasks, &carry, error);
        else
            status = integer_round(&job, n_tasks, &carry, error);
    }
    return tf_column_or_release(job.result, status);
}
