/* Errors that say what to write instead of a name from pandas. _habits.py has the words. */
#ifndef TF_PYTHON_HINTS_H
#define TF_PYTHON_HINTS_H

#include "python/binding.h"

/* A tp_getattro. A `__getattr__` in Python would add a tenth of a microsecond to every call. */
PyObject *tf_py_attribute_or_hint(PyObject *self, PyObject *name);

#endif
