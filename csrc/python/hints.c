#include "python/hints.h"

PyObject *tf_py_attribute_or_hint(PyObject *self, PyObject *name) {
    PyObject *found = PyObject_GenericGetAttr(self, name);
    /* Libraries probe for special names all the time. */
    if (found || !PyErr_ExceptionMatches(PyExc_AttributeError) || PyUnicode_GET_LENGTH(name) == 0 ||
        PyUnicode_READ_CHAR(name, 0) == '_')
        return found;
    PyObject *absence = tf_py_exception_take();
    PyObject *no_hint = tf_py_call("_habits", "raise_hint", "(OO)", self, name);
    if (no_hint)
        tf_py_exception_restore(Py_NewRef(absence));
    Py_XDECREF(no_hint);
    Py_DECREF(absence);
    return NULL;
}
