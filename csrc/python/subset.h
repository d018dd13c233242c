/* Some of the rows of a Column or a DataFrame, as another of the same class. */
#ifndef TF_PYTHON_SUBSET_H
#define TF_PYTHON_SUBSET_H

#include "python/binding.h"

/* Whether `key` is one position: an int or a NumPy integer, but not a bool. */
bool tf_py_is_position(PyObject *key);

/* That position, counted from the end if negative; or -1 and an IndexError about `things`. */
int64_t tf_py_position(PyObject *key, int64_t length, const char *things);

/* `source[key]` for a slice, a mask, a list of positions or, of a frame, a list of names. */
PyObject *tf_py_subset(PyObject *source, PyObject *key);

#endif
