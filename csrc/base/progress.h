/*
 * Long work on the pool. It runs in waves of a few hundredths of a second, between which the
 * calling thread tells a watcher how far it has come, and stops if the watcher says so. The lookout
 * may stop it within a wave too.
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

/* Zero but for `watch` and `watcher` to begin with. */
typedef struct {
    bool (*watch)(void *watcher, double fraction); /* about ten times a second; false stops */
    void *watcher;
    double expected, done; /* costs */
    double unclocked;      /* the cost of what was done since the clock was read */
    double watched_at;     /* in seconds */
    double fraction;       /* as last reported */
} tf_progress;

/* Adds to the cost of the whole. */
void tf_progress_expect(tf_progress *progress, double cost);

/* Counts work that the caller did itself. Fails with TF_STOPPED. */
tf_status tf_progress_advance(tf_progress *progress, double cost, tf_error *error);

/* Like tf_pool_try, for tasks of `cost` each. Less work than TF_STRETCH may run as a plain loop,
 * which cannot fail: within another task, its tasks must not ask the lookout. */
tf_status tf_progress_run(tf_progress *progress, tf_task *task, void *context, int64_t count,
                          double cost, tf_error *error);

/* A task that may fail, and may itself run tasks with the `progress` that it is given. */
typedef tf_status tf_part(void *context, int64_t index, tf_progress *progress, tf_error *error);

/* Small parts run side by side. Large ones run in turn, each with the whole pool. */
tf_status tf_progress_run_parts(tf_progress *progress, tf_part *part, void *context, int64_t count,
                                double cost, tf_error *error);

#endif
