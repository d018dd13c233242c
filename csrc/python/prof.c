/* Starts and stops the parts of the profiler, for prof/_session.py. */
#include "python/numpy_api.h"

#include "prof/allocators.h"
#include "prof/calls.h"
#include "prof/code.h"
#include "prof/fallbacks.h"
#include "prof/farewell.h"
#include "prof/frames.h"
#include "prof/hook.h"
#include "prof/sampler.h"
#include "prof/torture.h"
#include "python/module.h"

_Static_assert(sizeof(tf_array_allocator) == sizeof(PyDataMemAllocator), "NumPy's, version 1");

static struct {
    bool open, sampling, memory;
} session;

static PyObject *prof_stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    if (!session.open)
        Py_RETURN_NONE;
    session.open = false;
    tf_torture_stop();
    if (session.memory)
        tf_allocators_unhook();
    if (session.sampling)
        tf_sampler_stop();
    else
        tf_calls_stop();
    tf_farewell_arrange(NULL, NULL);
    tf_spool_close();
    tf_ledger_stop();
    tf_fallbacks_stop();
    tf_code_forget();
    Py_RETURN_NONE;
}

static PyObject *prof_start(PyObject *module, PyObject *args) {
    const char *path = NULL;
    long long interval = 0;
    int memory = 0;
    PyObject *is_library = NULL, *older = NULL;
    if (!PyArg_ParseTuple(args, "yLpOO!", &path, &interval, &memory, &is_library, &PyList_Type,
                          &older))
        return NULL;
    PyDataMem_Handler *numpy = PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler");
    if (!numpy)
        return NULL;
    if (session.open || (interval > 0 && (interval < 2 || !tf_sampler_works())))
        return PyErr_Format(PyExc_RuntimeError, "the profiler cannot start");
    if (!tf_spool_open(path))
        return PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    session.open = true;
    session.sampling = interval > 0;
    session.memory = memory;
    tf_locator *locate = session.sampling ? tf_sampler_here : tf_calls_here;
    tf_ledger_start(locate, is_library != Py_None);
    tf_fallbacks_start();
    if (memory) {
        tf_allocators_hook((tf_array_allocator *)&numpy->allocator);
        tf_allocators_adopt(older);
    }
    if (!(session.sampling ? tf_sampler_start(interval) : tf_calls_start())) {
        if (!PyErr_Occurred())
            PyErr_SetFromErrno(PyExc_OSError);
        PyObject *exception = tf_py_exception_take();
        Py_XDECREF(prof_stop(module, NULL));
        tf_py_exception_restore(exception);
        return NULL;
    }
    if (is_library != Py_None)
        tf_torture_start(locate, is_library);
    Py_RETURN_NONE;
}

static PyObject *prof_hook_tensors(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    tf_allocators_hook_tensors();
    Py_RETURN_NONE;
}

static PyObject *prof_can_sample(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyBool_FromLong(tf_sampler_works());
}

static PyObject *prof_rest(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    tf_sampler_rest();
    Py_RETURN_NONE;
}

static PyObject *prof_resume(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    tf_sampler_resume();
    Py_RETURN_NONE;
}

static PyObject *prof_join(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *frame = NULL, *event = NULL, *argument = NULL;
    if (!PyArg_ParseTuple(args, "O!OO", &PyFrame_Type, &frame, &event, &argument))
        return NULL;
    tf_calls_join((PyFrameObject *)frame);
    Py_RETURN_NONE;
}

static PyObject *prof_name_thread(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long id = 0;
    const char *name = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "Ky#", &id, &name, &size))
        return NULL;
    if (tf_spool_lock()) {
        tf_ref ref = tf_spool_thread(id);
        tf_thread *thread = tf_spool_at(ref);
        if (ref)
            memcpy(memset(thread->name, 0, sizeof thread->name), name,
                   (size_t)tf_min(size, sizeof thread->name));
        tf_spool_unlock();
    }
    Py_RETURN_NONE;
}

/* The strings of a tuple of bytes, which is then kept for good, since a signal may come at any
 * time. */
static char **strings_of(PyObject *tuple) {
    char **strings = (char **)PyMem_RawCalloc((size_t)PyTuple_GET_SIZE(tuple) + 2, sizeof(char *));
    for (Py_ssize_t i = 0; strings && i < PyTuple_GET_SIZE(tuple); i++)
        strings[i] = PyBytes_AsString(PyTuple_GET_ITEM(tuple, i));
    Py_INCREF(tuple);
    return strings ? strings : (char **)PyErr_NoMemory();
}

static PyObject *prof_arrange_farewell(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *command = NULL, *environment = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &command, &PyTuple_Type, &environment))
        return NULL;
    char **words = strings_of(command), **variables = strings_of(environment);
    if (PyErr_Occurred())
        return NULL;
    tf_farewell_arrange(words, variables);
    Py_RETURN_NONE;
}

/* The first argument is the function that is wrapped. */
static PyObject *call_original(PyObject *const *args, Py_ssize_t n_args, PyObject *keywords) {
    if (n_args < 1)
        return PyErr_Format(PyExc_TypeError, "a function to wrap is missing");
    return PyObject_Vectorcall(args[0], args + 1, (size_t)n_args - 1, keywords);
}

static PyObject *prof_exit(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n_args,
                           PyObject *keywords) {
    int overflow = 0;
    if (n_args + (keywords ? PyTuple_GET_SIZE(keywords) : 0) == 2 && PyLong_Check(args[1])) {
        long status = PyLong_AsLongAndOverflow(args[1], &overflow);
        if (!overflow && status == (int)status)
            tf_farewell_say((int)(status & 255));
    }
    return call_original(args, n_args, keywords);
}

static PyObject *prof_signal(PyObject *Py_UNUSED(module), PyObject *const *args,
                             Py_ssize_t n_args) {
    PyObject *result = call_original(args, n_args, NULL);
    tf_farewell_tend();
    return result;
}

static PyObject *prof_leave(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    tf_sampler_leave();
    Py_RETURN_NONE;
}

static PyObject *prof_call_alone(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function = NULL, *arguments = NULL;
    if (!PyArg_ParseTuple(args, "OO!", &function, &PyTuple_Type, &arguments))
        return NULL;
    return tf_frames_check() ? tf_frames_call_alone(function, arguments)
                             : PyObject_Call(function, arguments, NULL);
}

static PyObject *prof_identified(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLongLong(tf_hook_identified());
}

static PyObject *spin(PyObject *Py_UNUSED(module), PyObject *argument) {
    double seconds = PyFloat_AsDouble(argument);
    if (!(seconds >= 0 && seconds < 1e9))
        return PyErr_Occurred()
                   ? NULL
                   : PyErr_Format(PyExc_ValueError, "cannot pause for %R seconds", argument);
    int64_t now = tf_clock(CLOCK_MONOTONIC), end = now + (int64_t)(seconds * 1e9);
    while (now < end) {
        PyThreadState *state = PyEval_SaveThread();
        for (int64_t until = tf_min(end, now + 20000000); now < until;)
            now = tf_clock(CLOCK_MONOTONIC);
        PyEval_RestoreThread(state);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"prof_start", prof_start, METH_VARARGS, "With an interval of 0, in the calls mode."},
    {"prof_stop", prof_stop, METH_NOARGS, NULL},
    {"prof_hook_tensors", prof_hook_tensors, METH_NOARGS, "Once PyTorch has been imported."},
    {"prof_can_sample", prof_can_sample, METH_NOARGS, NULL},
    {"prof_rest", prof_rest, METH_NOARGS, "Before a fork."},
    {"prof_resume", prof_resume, METH_NOARGS, "After a fork, in the parent."},
    {"prof_join", prof_join, METH_VARARGS, "For threading.setprofile, in the calls mode."},
    {"prof_name_thread", prof_name_thread, METH_VARARGS, NULL},
    {"prof_arrange_farewell", prof_arrange_farewell, METH_VARARGS, NULL},
    {"prof_exit", TF_PY_METHOD(prof_exit), METH_FASTCALL | METH_KEYWORDS, "Wraps os._exit."},
    {"prof_signal", TF_PY_METHOD(prof_signal), METH_FASTCALL, "Wraps _signal.signal."},
    {"prof_leave", prof_leave, METH_NOARGS, "As a thread ends."},
    {"prof_call_alone", prof_call_alone, METH_VARARGS, "Call a function as the outermost frame."},
    {"prof_identified", prof_identified, METH_NOARGS, "How much code the hook has pinned."},
    {"pause", spin, METH_O,
     "pause(seconds, /)\n--\n\nKeep the processor busy for so long: a stand-in for work."},
    {0},
};

int tf_py_prof_init(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
