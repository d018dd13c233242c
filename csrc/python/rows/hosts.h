/* Functions that the machine borrows from NumPy and from CPython, so as to get their very bits. */
#ifndef TF_PYTHON_ROWS_HOSTS_H
#define TF_PYTHON_ROWS_HOSTS_H

#include "python/binding.h"
#include "vm/graph.h"

/* The host in a capsule from ufunc_host() or builtin_host(), if it takes `n_arguments`. */
const tf_host *tf_py_host_of(PyObject *capsule, int n_arguments);

#endif
