#include "python/watch.h"

static int report(const tf_py_watch *watch, double fraction) {
    if (watch->callback == Py_None)
        return 0;
    PyObject *result = PyObject_CallFunction(watch->callback, "d", fraction);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static bool look(void *watcher, double fraction) {
    tf_py_watch *watch = watcher;
    tf_py_relock(watch->state);
    bool carry_on = PyErr_CheckSignals() == 0 && report(watch, fraction) == 0;
    watch->state = tf_py_unlock(watch->state ? TF_PY_UNLOCK_ROWS : 0);
    return carry_on;
}

void tf_py_watch_start(tf_py_watch *watch, PyObject *callback, double rows) {
    *watch = (tf_py_watch){{.watch = look, .watcher = watch}, callback, NULL};
    watch->state = tf_py_unlock((int64_t)fmin(rows, TF_PY_UNLOCK_ROWS));
}

int tf_py_watch_end(tf_py_watch *watch, tf_status status, const tf_error *error) {
    tf_py_relock(watch->state);
    if (status == TF_OK)
        return report(watch, 1);
    tf_py_raise(error);
    return -1;
}
