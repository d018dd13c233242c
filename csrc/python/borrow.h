/* Buffers over the memory of Python objects, which any thread may release at any time. */
#ifndef TF_PYTHON_BORROW_H
#define TF_PYTHON_BORROW_H

#include "python/binding.h"

/* The bytes of a contiguous object with the buffer protocol, which they keep alive. */
tf_buffer *tf_py_borrow(PyObject *object);

#endif
