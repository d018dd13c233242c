#include "python/signals.h"

#include "base/lookout.h"

#include <unistd.h>

/* Kept aside while the kernel cleans up, as releasing a foreign buffer may run Python code. */
static _Thread_local PyObject *stopped_by;

static _Thread_local int64_t n_raised;

bool tf_py_kernel_has_gil;

static int64_t looks, interrupted_look;

int64_t tf_py_signals_interrupt_at(int64_t look) {
    int64_t made = looks;
    looks = 0;
    interrupted_look = look;
    tf_lookout_set_eager(look > 0);
    return made;
}

int tf_py_signals_handle(void) {
    if (++looks == interrupted_look)
        PyErr_SetInterrupt();
    /* From 3.12 this also collects garbage, and would go through a growing result many times. */
    int was_collecting = PyGC_Disable();
    int status = PyErr_CheckSignals();
    if (was_collecting)
        PyGC_Enable();
    n_raised += status < 0;
    return status;
}

int64_t tf_py_signals_count_raised(void) {
    return n_raised;
}

bool tf_py_signals_reraise(void) {
    PyObject *exception = stopped_by;
    stopped_by = NULL;
    if (exception)
        tf_py_exception_restore(exception);
    return exception != NULL;
}

/* Other threads work on meanwhile, and a child that a handler forks has lost what they held. */
static int handle_in_kernel(void) {
    pid_t process = getpid();
    if (tf_py_signals_handle() < 0)
        return -1;
    if (getpid() == process)
        return 0;
    PyErr_SetString(PyExc_RuntimeError, "a signal handler forked during this operation, which "
                                        "cannot go on in the child; call it again");
    return -1;
}

static bool look(void) {
    PyGILState_STATE before = PyGILState_Ensure();
    bool kept = tf_py_kernel_has_gil, prepared = kept || before == PyGILState_UNLOCKED;
    tf_py_kernel_has_gil = false;
    if (prepared && !stopped_by && handle_in_kernel() < 0)
        stopped_by = tf_py_exception_take();
    tf_py_kernel_has_gil = kept;
    PyGILState_Release(before);
    return !prepared || !stopped_by;
}

int tf_py_signals_init(void) {
    PyObject *module = PyImport_ImportModule("threading");
    PyObject *thread = module ? PyObject_CallMethod(module, "main_thread", NULL) : NULL;
    PyObject *number = thread ? PyObject_GetAttrString(thread, "ident") : NULL;
    unsigned long ident = number ? PyLong_AsUnsignedLong(number) : 0;
    Py_XDECREF(number);
    Py_XDECREF(thread);
    Py_XDECREF(module);
    if (PyErr_Occurred())
        return -1;
    tf_lookout_appoint((pthread_t)ident, look);
    return 0;
}
