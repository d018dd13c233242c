/* tf_py_unlock for a kernel that takes a tf_progress, which may report to a Python function. */
#ifndef TF_PYTHON_WATCH_H
#define TF_PYTHON_WATCH_H

#include "python/binding.h"

#include "base/progress.h"

typedef struct {
    tf_progress progress; /* for the kernel */
    PyObject *callback;   /* borrowed: called with the fraction done; or None */
    int64_t rows;
    PyThreadState *state;
    int pauses;
} tf_py_watch;

/* Releases the GIL, if the kernel's work is that of enough `rows` (see tf_py_unlock). */
void tf_py_watch_start(tf_py_watch *watch, PyObject *callback, double rows);

/* Between these two, which nest, the kernel's own thread has the GIL and may call Python. */
void tf_py_watch_pause(tf_py_watch *watch);
void tf_py_watch_resume(tf_py_watch *watch);

/* Takes the GIL back. Raises for a kernel that failed or was stopped, and else reports 1.0. */
int tf_py_watch_end(tf_py_watch *watch, tf_status status, const tf_error *error);

#endif
