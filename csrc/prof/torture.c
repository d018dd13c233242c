#include "prof/torture.h"

static struct {
    tf_locator *locate;
    PyObject *is_library; /* NULL when stopped */
    PyThreadState *thread;
    tf_ref line; /* that ran last */
    int64_t started_at, spent;
} torture;

static bool is_users(PyFrameObject *frame) {
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *library = PyObject_GetItem(torture.is_library, code->co_filename);
    Py_DECREF(code);
    if (!library)
        PyErr_Clear();
    Py_XDECREF(library);
    return library == Py_False;
}

/* A long loop would take for ever, so once collecting has had half of the time, it thins out. */
static bool is_due(void) {
    if (!torture.line || !tf_spool_lock())
        return false;
    uint32_t visits = tf_spool_node(torture.line)->visits++;
    tf_spool_unlock();
    return (visits & (visits - 1)) == 0 ||
           2 * torture.spent < tf_clock(CLOCK_MONOTONIC) - torture.started_at;
}

static int on_event(PyObject *Py_UNUSED(unused), PyFrameObject *frame, int event,
                    PyObject *Py_UNUSED(argument)) {
    if (!torture.is_library) {
        PyEval_SetTrace(NULL, NULL);
        return 0;
    }
    if (event == PyTrace_CALL)
        tf_ledger_forgive(frame);
    if ((event != PyTrace_LINE && event != PyTrace_RETURN) || !is_users(frame))
        return 0;
    if (is_due()) {
        torture.spent -= tf_clock(CLOCK_MONOTONIC);
        tf_ledger_redirect(torture.line);
        PyGC_Collect();
        tf_ledger_redirect(0);
        torture.spent += tf_clock(CLOCK_MONOTONIC);
    }
    if (tf_spool_lock()) {
        tf_ref here = torture.locate(TF_ACCESS_GIL);
        /* What a function leaves behind dies on the line that called it. */
        torture.line = event == PyTrace_RETURN ? tf_spool_node(here)->parent : here;
        tf_spool_unlock();
    }
    return 0;
}

void tf_torture_start(tf_locator *locate, PyObject *is_library) {
    torture.thread = PyThreadState_Get();
    if (torture.thread->c_tracefunc && torture.thread->c_tracefunc != on_event) {
        tf_spool_confess(TF_FLAW_TRACER_TAKEN);
        return;
    }
    torture.locate = locate;
    torture.is_library = Py_NewRef(is_library);
    torture.line = 0;
    torture.spent = 0;
    torture.started_at = tf_clock(CLOCK_MONOTONIC);
    PyEval_SetTrace(on_event, NULL);
}

void tf_torture_stop(void) {
    PyThreadState *own = PyThreadState_Get();
    if (own->c_tracefunc == on_event)
        PyEval_SetTrace(NULL, NULL);
    else if (torture.is_library && own == torture.thread)
        tf_spool_confess(TF_FLAW_TRACER_TAKEN);
    Py_CLEAR(torture.is_library);
}
