#include "base/progress.h"

#include "base/clock.h"

#include <math.h>
#include <stdatomic.h>

static const double WORTH_SHARING = 60e3; /* a sleeping worker takes about half of this to join */
static const double WORTH_CLOCKING = 1e6;
static const double WAVE = 40e6;
static const double LARGE_PART = 100e6;
static const double SECONDS_BETWEEN_REPORTS = 0.1; /* the listener may have to wait for the GIL */

void tf_progress_expect(tf_progress *progress, double cost) {
    if (progress)
        progress->expected += cost;
}

static tf_status report_if_due(tf_progress *progress, tf_error *error) {
    double now = tf_clock_now();
    if (progress->reported_at == 0)
        progress->reported_at = now;
    if (now - progress->reported_at < SECONDS_BETWEEN_REPORTS)
        return TF_OK;
    progress->reported_at = now;
    double fraction = progress->expected > 0 ? progress->done / progress->expected : 0;
    progress->fraction = fmax(progress->fraction, fmin(fraction, 0.99));
    return progress->report(progress->listener, progress->fraction, error);
}

tf_status tf_progress_advance(tf_progress *progress, double cost, tf_error *error) {
    if (!progress)
        return TF_OK;
    progress->done += cost;
    progress->unclocked += cost;
    if (progress->unclocked < WORTH_CLOCKING)
        return TF_OK;
    progress->unclocked = 0;
    TF_TRY(tf_lookout_check(error));
    return progress->report ? report_if_due(progress, error) : TF_OK;
}

typedef struct {
    tf_task *task;
    void *context;
    int64_t first;
} wave;

static void run_in_wave(void *context, int64_t index) {
    const wave *self = context;
    self->task(self->context, self->first + index);
}

tf_status tf_progress_run(tf_progress *progress, tf_task *task, void *context, int64_t count,
                          double cost, tf_error *error) {
    if ((double)count * cost < WORTH_SHARING) {
        for (int64_t i = 0; i < count; i++)
            task(context, i);
        return tf_progress_advance(progress, (double)count * cost, error);
    }
    if (!progress)
        return tf_pool_run_alone(task, context, count, error);
    int64_t size = progress->report ? tf_pool_size() * (int64_t)ceil(WAVE / cost) : count;
    for (wave next = {task, context, 0}; next.first < count; next.first += size) {
        int64_t tasks = tf_min(size, count - next.first);
        TF_TRY(tf_pool_run(run_in_wave, &next, tasks, error));
        TF_TRY(tf_progress_advance(progress, (double)tasks * cost, error));
    }
    return TF_OK;
}

typedef struct {
    tf_part *part;
    void *context;
    atomic_bool failed;
    tf_error error; /* of the first part to fail */
} parts;

static void run_part(void *context, int64_t index) {
    parts *self = context;
    tf_error error;
    if (!self->failed && self->part(self->context, index, NULL, &error) &&
        !atomic_exchange(&self->failed, true))
        self->error = error;
}

tf_status tf_progress_run_parts(tf_progress *progress, tf_part *part, void *context, int64_t count,
                                double cost, tf_error *error) {
    if (progress && cost < LARGE_PART && 2 * count > tf_pool_size()) {
        parts all = {.part = part, .context = context};
        TF_TRY(tf_progress_run(progress, run_part, &all, count, cost, error));
        if (all.failed)
            *error = all.error;
        return all.error.status;
    }
    for (int64_t i = 0; i < count; i++) {
        double before = progress ? progress->done : 0;
        TF_TRY(part(context, i, progress, error));
        if (progress) /* whatever the part counted for itself */
            progress->done = before;
        TF_TRY(tf_progress_advance(progress, cost, error));
    }
    return TF_OK;
}
