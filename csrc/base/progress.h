/*
 * Work on the pool, weighed by its cost. If someone listens, it runs in waves of a few hundredths
 * of a second, between which the calling thread reports how far it has come.
 *
 * A cost is a rough number of nanoseconds on one thread. Costs decide what is worth waking the
 * pool for, the size of a wave and the fraction reported; never a result.
 *
 * Every function here accepts a NULL `progress`, and then works on the calling thread alone.
 */
#ifndef TF_BASE_PROGRESS_H
#define TF_BASE_PROGRESS_H

#include "base/error.h"
#include "base/pool.h"

/* Zero but for `report` and `listener` to begin with. */
typedef struct {
    /* Called about ten times a second, unless it is NULL. If it fails, so does the work. */
    tf_status (*report)(void *listener, double fraction, tf_error *error);
    void *listener;
    double expected, done; /* costs */
    double unclocked;      /* the cost of what was done since the clock was read */
    double reported_at;    /* in seconds */
    double fraction;       /* as last reported */
} tf_progress;

/* Adds to the cost of the whole. */
void tf_progress_expect(tf_progress *progress, double cost);

/* Counts work that the caller did itself, and now and then asks the lookout and reports. */
tf_status tf_progress_advance(tf_progress *progress, double cost, tf_error *error);

/*
 * Like tf_pool_run, for tasks of `cost` each. If all together cost less than TF_STRETCH, they may
 * run in a plain loop that notices no stop, so tasks that cheap must not return early for one.
 */
tf_status tf_progress_run(tf_progress *progress, tf_task *task, void *context, int64_t count,
                          double cost, tf_error *error);

/* A task that may fail, and may itself run tasks with the `progress` that it is given. */
typedef tf_status tf_part(void *context, int64_t index, tf_progress *progress, tf_error *error);

/* Small parts run side by side. Large ones run in turn, each with the whole pool. */
tf_status tf_progress_run_parts(tf_progress *progress, tf_part *part, void *context, int64_t count,
                                double cost, tf_error *error);

#endif
