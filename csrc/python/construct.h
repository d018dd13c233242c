/* Columns and frames from whatever holds values: Python's containers here, others by adapters. */
#ifndef TF_PYTHON_CONSTRUCT_H
#define TF_PYTHON_CONSTRUCT_H

#include "python/builder.h"

/* How to read a column. All are borrowed and may be zero. */
typedef struct {
    const tf_type *type; /* else the data's own, or inferred */
    PyObject *name;      /* for messages */
    bool share;          /* copy=False */
} tf_py_reading;

/* The values in `data`: a Column, a sequence, an iterator, an array and so on. */
tf_column *tf_py_column_from(PyObject *data, tf_py_reading reading);

/* The same, but NULL without an exception if `data` is not a run of values, as a str is not. */
tf_column *tf_py_column_try(PyObject *data, tf_py_reading reading);

/*
 * `rows` as a column of structs, or of nulls if there is no row but None. `type` is the struct, or
 * every field's type, or NULL. If `chosen` is a tuple of names, a row that has names gives only
 * those values. `by_position` is set unless the rows had names.
 */
tf_column *tf_py_records_from(PyObject *rows, const tf_type *type, PyObject *chosen,
                              bool *by_position);

/* Whether iterating over `data` gives values in an order; text, dicts and sets do not. */
bool tf_py_is_sequence(PyObject *data);

/* Calls an importer of _exchange: an object of class `type`, or None for unknown `data`. */
PyObject *tf_py_import(const char *importer, PyTypeObject *type, PyObject *data,
                       tf_py_reading reading);

/* Each type's tp_vectorcall, and the tp_new of both. */
PyObject *tf_py_column_construct(PyObject *type, PyObject *const *args, size_t n_args,
                                 PyObject *keywords);
PyObject *tf_py_frame_construct(PyObject *type, PyObject *const *args, size_t n_args,
                                PyObject *keywords);
PyObject *tf_py_construct(PyTypeObject *type, PyObject *args, PyObject *keywords);

#endif
