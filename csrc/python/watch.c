#include "python/watch.h"

void tf_py_watch_pause(tf_py_watch *watch) {
    if (watch->pauses++ == 0)
        tf_py_relock(watch->state);
}

void tf_py_watch_resume(tf_py_watch *watch) {
    if (--watch->pauses == 0)
        watch->state = tf_py_unlock(watch->rows);
}

static int call_back(const tf_py_watch *watch, double fraction) {
    PyObject *result = PyObject_CallFunction(watch->callback, "d", fraction);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static tf_status report(void *watch, double fraction, tf_error *error) {
    tf_py_watch_pause(watch);
    int status = call_back(watch, fraction);
    tf_py_watch_resume(watch);
    return status < 0 ? TF_FAIL(error, TF_STOPPED, "stopped") : TF_OK;
}

void tf_py_watch_start(tf_py_watch *watch, PyObject *callback, double rows) {
    *watch = (tf_py_watch){
        .progress = {.report = callback == Py_None ? NULL : report, .listener = watch},
        .callback = callback,
        .rows = (int64_t)fmin(rows, TF_PY_UNLOCK_ROWS)};
    watch->state = tf_py_unlock(watch->rows);
}

int tf_py_watch_end(tf_py_watch *watch, tf_status status, const tf_error *error) {
    tf_py_relock(watch->state);
    if (status == TF_OK)
        return watch->progress.report ? call_back(watch, 1) : 0;
    tf_py_raise(error);
    return -1;
}
