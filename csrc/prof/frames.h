/* All that the profiler knows of CPython's internals: its frames, and its list of threads. */
#ifndef TF_PROF_FRAMES_H
#define TF_PROF_FRAMES_H

#include "prof/peek.h"
#include "prof/spool.h"

/* Whether the running interpreter's frames are laid out as its headers said. It needs the GIL. */
bool tf_frames_check(void);

/* The rest may be used only once that has been true. */

/*
 * Reads a thread's stack, and then finds its node under `thread`. The two are apart so that the
 * caller can discard a stack that moved meanwhile. A read fails if the stack is empty or torn.
 * `digest` tells one stack from another. Both need the spool's lock, held from one to the other.
 */
bool tf_frames_read(const PyThreadState *state, tf_access access, uint64_t *digest);
tf_ref tf_frames_node(tf_ref thread);

/* Peeks at a thread in the interpreter's list. `id` is 0 unless it is running Python code. */
bool tf_frames_thread(const PyThreadState *state, uint64_t *id, const PyThreadState **next);

/* The argument of the instruction that this thread is in; -1 if that is not known. */
int tf_frames_argument(void);

/* Has the main thread call `function` soon. Any thread may ask, but no signal handler. */
bool tf_frames_call_soon(int (*function)(void *));

/* Makes the main thread notice such a call. For a signal handler on that thread. */
void tf_frames_nudge(void);

/* Calls `function` as the outermost frame of this thread, with all of the recursion limit. */
PyObject *tf_frames_call_alone(PyObject *function, PyObject *arguments);

#endif
