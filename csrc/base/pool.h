/* The one thread pool. Workers start on first use, and again in a forked child. */
#ifndef TF_BASE_POOL_H
#define TF_BASE_POOL_H

#include "base/lookout.h"

enum { TF_POOL_MOST_THREADS = 1024 };

typedef void tf_task(void *context, int64_t index);

/*
 * Calls task(context, i) for every i in [0, count), in any order, and returns when all are done.
 * The caller works too: if the pool is busy or no worker can be started, the caller runs every
 * task. Cut work into tasks by its size alone, never by the number of threads, so that results do
 * not depend on it.
 *
 * Fails only with TF_STOPPED (base/lookout.h). No task is then running, but some may never have.
 */
TF_CHECKED tf_status tf_pool_run(tf_task *task, void *context, int64_t count, tf_error *error);

/* The same, in order and on the calling thread. */
TF_CHECKED tf_status tf_pool_run_alone(tf_task *task, void *context, int64_t count,
                                       tf_error *error);

/* The most threads that one run uses, its caller included. */
int tf_pool_size(void);
void tf_pool_resize(int threads);

/* A detached thread. It blocks asynchronous signals, so that Ctrl-C reaches one of Python's. */
bool tf_thread_start(void *(*body)(void *));

#endif
