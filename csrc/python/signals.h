/*
 * Python's signal handlers, run in the middle of long work. Python runs them on its main thread
 * alone, so that is the lookout (base/lookout.h). A kernel looks only within tf_py_unlock, or
 * without the GIL, since its caller is then already prepared for other Python code to run.
 */
#ifndef TF_PYTHON_SIGNALS_H
#define TF_PYTHON_SIGNALS_H

#include "python/binding.h"

int tf_py_signals_init(void);

/* Runs the handlers of the signals that have come. For loops that hold the GIL. */
TF_COLD int tf_py_signals_handle(void);

/* The same, at one in every few thousand of a loop's positions. */
enum { TF_PY_SIGNAL_ROWS = 1 << 12 };

TF_INLINE int tf_py_signals_handle_at(int64_t position) {
    return TF_UNLIKELY((position + 1) % TF_PY_SIGNAL_ROWS == 0) ? tf_py_signals_handle() : 0;
}

/* How often those handlers have raised on this thread. A retry would not repeat such an error. */
int64_t tf_py_signals_count_raised(void);

/* Raises the exception that stopped this thread's kernel, if one did. */
bool tf_py_signals_reraise(void);

/*
 * For tests. From now, every chance to look is taken, and a SIGINT comes just before the `look`-th
 * (counting from 1; 0 ends the test). Gives the number of looks since the last call.
 */
int64_t tf_py_signals_interrupt_at(int64_t look);

#endif
