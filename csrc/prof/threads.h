/* The threads that the sampler follows, each with its timer and its account. Linux only. */
#ifndef TF_PROF_THREADS_H
#define TF_PROF_THREADS_H

#include "prof/peek.h"

#include <signal.h>

/* Scripts hardly use it, and a stray one does no harm, as it is ignored by default. */
#define TF_THREADS_SIGNAL SIGURG

/* Whether one of our timers sent a signal. */
bool tf_threads_sent(const siginfo_t *info);

/* The next four need the spool's lock. */

/*
 * Finds the threads, and shares out `elapsed` to each, of which the ticker was `late`. With an
 * interval of 0, none has a timer.
 */
void tf_threads_visit(int64_t elapsed, int64_t late, int64_t interval);

/* For the signal handler. */
void tf_threads_sample_self(void);

/* Settles the account of the calling thread. */
void tf_threads_leave(const PyThreadState *state);

/* Settles every account, and deletes the timers. */
void tf_threads_release(void);

/* Needs a spool that is halted. */
void tf_threads_forget(void);

#endif
