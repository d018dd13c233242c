/*
 * Returning a loan needs the GIL, but a thread must not wait for it here: whoever holds it may be
 * waiting for this thread, and at exit it never comes. So a thread without the GIL leaves the
 * loan on a list for the interpreter to return. Once exit has begun, loans are left alone.
 */
#include "python/borrow.h"

#include "python/module.h"

#include <time.h>

typedef struct loan {
    Py_buffer view;
    struct loan *next;
} loan;

static _Atomic(loan *) overdue;
static atomic_bool exiting;
static atomic_int returning; /* threads that saw no exit, and may yet call the interpreter */

static bool holds_gil(void) {
    /* PyGILState_Check always says yes once the process has had a subinterpreter. */
#if PY_VERSION_HEX >= 0x030D0000
    PyThreadState *running = PyThreadState_GetUnchecked();
#else
    PyThreadState *running = _PyThreadState_UncheckedGet();
#endif
    return running && running == PyGILState_GetThisThreadState();
}

static int return_overdue(void *Py_UNUSED(ignored)) {
    for (loan *next = atomic_exchange(&overdue, NULL); next;) {
        loan *self = next;
        next = self->next;
        PyBuffer_Release(&self->view);
        tf_free(self);
    }
    return 0;
}

static void return_loan(void *owner) {
    loan *self = owner;
    bool now = false;
    returning++;
    if (!exiting) {
        loan *first = overdue;
        do
            self->next = first;
        while (!atomic_compare_exchange_weak(&overdue, &first, self));
        now = holds_gil();
        /* If the interpreter's queue is full, the next loan or return collects this one. */
        if (!now && !first)
            (void)Py_AddPendingCall(return_overdue, NULL);
    }
    returning--;
    if (now)
        return_overdue(NULL);
}

tf_buffer *tf_py_borrow(PyObject *object) {
    return_overdue(NULL);
    tf_error error;
    loan *self = tf_alloc(1, sizeof *self, &error);
    if (!self)
        return tf_py_raise(&error);
    if (PyObject_GetBuffer(object, &self->view, PyBUF_SIMPLE) < 0) {
        tf_free(self);
        return NULL;
    }
    tf_buffer *buffer = tf_buffer_wrap(self->view.buf, self->view.len, return_loan, self, &error);
    return buffer ? buffer : tf_py_raise(&error);
}

static PyObject *begin_exit(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(ignored)) {
    exiting = true;
    /* Not for ever: a forked child may count a thread that it does not have. */
    for (int waits = 0; returning > 0 && waits < 1000; waits++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    Py_RETURN_NONE;
}

int tf_py_borrow_init(PyObject *Py_UNUSED(module)) {
    static PyMethodDef hook = {"begin_exit", begin_exit, METH_NOARGS, NULL};
    PyObject *hooks = PyImport_ImportModule("atexit");
    PyObject *result =
        hooks ? PyObject_CallMethod(hooks, "register", "N", PyCFunction_New(&hook, NULL)) : NULL;
    int status = result ? 0 : -1;
    Py_XDECREF(result);
    Py_XDECREF(hooks);
    return status;
}
