/* Long kernels, run without the GIL, that still answer to Ctrl-C and report their progress. */
#ifndef TF_PYTHON_WATCH_H
#define TF_PYTHON_WATCH_H

#include "python/binding.h"

#include "base/progress.h"

typedef struct {
    tf_progress progress; /* for the kernel */
    PyObject *callback;   /* borrowed: called with the fraction done; or None */
    PyThreadState *state;
} tf_py_watch;

/* Releases the GIL, if the kernel's work is that of enough `rows` (see tf_py_unlock). */
void tf_py_watch_start(tf_py_watch *watch, PyObject *callback, double rows);

/* Takes the GIL back. Raises for a kernel that failed or was stopped, and else reports 1.0. */
int tf_py_watch_end(tf_py_watch *watch, tf_status status, const tf_error *error);

#endif
