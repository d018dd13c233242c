/*
 * What every file of the binding layer shares. Include it first: it brings in Python.h.
 *
 * Functions here follow CPython: they hold the GIL, and fail by returning NULL or -1 with an
 * exception set. A returned object or column is a new reference unless it says "borrowed".
 */
#ifndef TF_PYTHON_BINDING_H
#define TF_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "column/column.h"

/* Raises the exception that `error` stands for, and returns NULL. */
TF_COLD void *tf_py_raise(const tf_error *error);

/* Takes the exception being raised, as an instance with its traceback; and raises it again. */
PyObject *tf_py_exception_take(void);
void tf_py_exception_restore(PyObject *exception);

/* Calls `function` of the package's Python module `module`; `format` builds a tuple. */
PyObject *tf_py_call(const char *module, const char *function, const char *format, ...);

/* Kernels over fewer rows than this end before another thread could make use of the GIL. */
enum { TF_PY_UNLOCK_ROWS = 1 << 14 };

/* Whether the thread that has the GIL is in a kernel that kept it. */
extern bool tf_py_kernel_has_gil;

/*
 * Brackets a kernel over `rows` rows, releasing the GIL if that pays. Either way a signal's handler
 * may run and stop the kernel, as a few rows may be long ones; tf_py_raise then raises its error.
 */
TF_INLINE PyThreadState *tf_py_unlock(int64_t rows) {
    tf_py_kernel_has_gil = rows < TF_PY_UNLOCK_ROWS;
    return tf_py_kernel_has_gil ? NULL : PyEval_SaveThread();
}

TF_INLINE void tf_py_relock(PyThreadState *state) {
    if (state)
        PyEval_RestoreThread(state);
    tf_py_kernel_has_gil = false;
}

/* The parameters of a METH_FASTCALL | METH_KEYWORDS function. Keep it static. */
enum { TF_PY_MOST_PARAMETERS = 8 };

typedef struct {
    const char *function;
    int required;   /* so many leading parameters must be given */
    int positional; /* and so many may be given by position */
    const char *names[TF_PY_MOST_PARAMETERS];
    PyObject *interned[TF_PY_MOST_PARAMETERS]; /* filled on first use */
} tf_py_signature;

/* Stores the given arguments, borrowed, in `values`, which holds the defaults beforehand. */
int tf_py_parse(tf_py_signature *signature, PyObject *const *args, Py_ssize_t n_args,
                PyObject *keywords, PyObject **values);

/* Fits a function of any calling convention into a PyMethodDef. */
#define TF_PY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Makes a type from `spec`, adds it to the module, and leaves a reference in `type`. */
int tf_py_type_add(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

/* Adds methods to a type, so that each subject keeps its own in its own file. */
int tf_py_add_methods(PyTypeObject *type, PyMethodDef *methods);

#endif
