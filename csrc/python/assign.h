/* `df[name] = value` and `del df[name]`, which give the frame a new table. */
#ifndef TF_PYTHON_ASSIGN_H
#define TF_PYTHON_ASSIGN_H

#include "python/binding.h"

/* A NULL value deletes. */
int tf_py_frame_assign(PyObject *frame, PyObject *name, PyObject *value);

#endif
