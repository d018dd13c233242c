/* _core.Buffer: a tf_buffer, which Python may read through the buffer protocol. */
#ifndef TF_PYTHON_BUFFERS_H
#define TF_PYTHON_BUFFERS_H

#include "python/binding.h"

/* Retains `buffer`. None for NULL. */
PyObject *tf_py_buffer_wrap(tf_buffer *buffer);

/* A writable NumPy array of bytes, which takes over a buffer that nothing else uses. */
PyObject *tf_py_buffer_into_array(tf_buffer *buffer);

/*
 * Stores in `out` the bytes of any contiguous object with the buffer protocol: shared if they are
 * aligned, and else copied. For None it stores nothing.
 */
int tf_py_buffer_unwrap(PyObject *object, int64_t alignment, tf_buffer **out);

#endif
