/*
 * The calls mode: the profile hook is always set, and only CPython's public interface is used.
 * The time between two events goes to the line of the later one.
 */
#ifndef TF_PROF_CALLS_H
#define TF_PROF_CALLS_H

#include "prof/peek.h"
#include "prof/spool.h"

/* All but the last need the GIL. */

/* Hooks every thread. False, with an exception, if another tool has hooked any. */
bool tf_calls_start(void);
void tf_calls_stop(void);

/* Hooks a thread that has just started, which is entering `frame`. */
void tf_calls_join(PyFrameObject *frame);

/* The calling thread's node, for any thread with the spool's lock. */
tf_ref tf_calls_here(tf_access access);

#endif
