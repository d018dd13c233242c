/*
 * The sample mode's clocks. A stack can be read truly only while it is still, so:
 *
 *   - A ticker thread visits every thread at each interval of wall time. If a thread's CPU clock
 *     stands still, so does its stack, which gets that interval. If not, the thread owes it.
 *   - A timer on each thread's CPU clock signals that thread. The handler reads the stack that it
 *     interrupted, which gets what the thread owes, and the CPU time since the last signal.
 *
 * Only a thread that is running is signalled, so no system call is interrupted.
 */
#ifndef TF_PROF_SAMPLER_H
#define TF_PROF_SAMPLER_H

#include "prof/peek.h"
#include "prof/spool.h"

/* All need the GIL. */

/* Whether this system has the timers and the safe reads, and this Python the known frames. */
bool tf_sampler_works(void);

/* False, with errno, on failure. The interval is in nanoseconds. */
bool tf_sampler_start(int64_t interval);
void tf_sampler_stop(void);

/* Around a fork, the ticker ends, since Python warns of forking with threads. */
void tf_sampler_rest(void);
void tf_sampler_resume(void);

/* For a thread that is about to end, perhaps before any sample has seen it. */
void tf_sampler_leave(void);

/* The calling thread's node, for any thread with the spool's lock. */
tf_ref tf_sampler_here(tf_access access);

#endif
