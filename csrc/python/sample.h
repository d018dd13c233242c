/* Arrays, columns and frames as samples for the distance statistics, without copies. */
#ifndef TF_PYTHON_SAMPLE_H
#define TF_PYTHON_SAMPLE_H

#include "python/binding.h"

#include "dcor/sample.h"

/* What keeps a sample's memory alive. Zero it first, and release it even after a failure. */
typedef struct {
    PyObject *owner;
    tf_axis *axes;
} tf_py_sample_hold;

/* Anything that is not read in place is fetched from the GPU, and converted by _samples.py. */
int tf_py_sample_read(tf_sample *sample, tf_py_sample_hold *hold, PyObject *data, const char *name,
                      bool precomputed);
void tf_py_sample_release(tf_py_sample_hold *hold);

#endif
