/* The objects of torchframe.dtypes, each of which holds a tf_type. */
#ifndef TF_PYTHON_DTYPE_H
#define TF_PYTHON_DTYPE_H

#include "python/binding.h"

/* A new reference to the type that `dtype` stands for. None is refused like any other object. */
const tf_type *tf_py_dtype_parse(PyObject *dtype);

/* Retains `type`. */
PyObject *tf_py_dtype_wrap(const tf_type *type);

#endif
