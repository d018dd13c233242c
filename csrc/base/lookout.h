/*
 * Stopping long work. One thread is the lookout: while it works, it looks about ten times a second
 * for a reason to stop. The pool does so between tasks, so only a task or a loop whose time grows
 * with the data needs these functions. Whatever was being written is then left half filled.
 */
#ifndef TF_BASE_LOOKOUT_H
#define TF_BASE_LOOKOUT_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

/* `look` returns false to stop. In a forked child, the thread that forked is the lookout. */
void tf_lookout_appoint(pthread_t thread, bool (*look)(void));

/* For tests: takes every chance to look, however lately it did. */
void tf_lookout_set_eager(bool eager);

/* For a task of tf_pool_run: whether to return at once, because its run is going to fail. */
bool tf_lookout_stops_task(void);

/* For any other code, in a task or not. Fails with TF_STOPPED. */
TF_CHECKED tf_status tf_lookout_check(tf_error *error);

/* As tf_lookout_check, for work so small that only a long series of it is worth a look. */
TF_CHECKED tf_status tf_lookout_glance(tf_error *error);

/* Asking takes a few nanoseconds, so a loop asks once in each stretch of so many rows. */
enum { TF_STRETCH = 1 << 16 };

TF_INLINE bool tf_stretch_ends(int64_t row) {
    return TF_UNLIKELY(row % TF_STRETCH == TF_STRETCH - 1);
}

/* Whether a task writes so many bytes or items that it should ask at each of its rows. */
TF_INLINE bool tf_task_is_heavy(int64_t items) {
    return items > 64 * (int64_t)TF_STRETCH;
}

/* memcpy, and memset to zero, of any size. */
TF_CHECKED tf_status tf_lookout_copy(void *to, const void *from, int64_t size, tf_error *error);
TF_CHECKED tf_status tf_lookout_zero(void *to, int64_t size, tf_error *error);

/* ---- For the pool ---- */

/* The flag that stops the tasks on this thread, which is NULL outside any run. */
atomic_bool **tf_lookout_flag(void);

/* Calls run(context, 0) with such a flag set up, and fails if that was raised. */
TF_CHECKED tf_status tf_lookout_over(void (*run)(void *, int64_t), void *context, tf_error *error);

#endif
