/* The module's data types: Column, DataFrame and Row, and the table that the last two share. */
#ifndef TF_PYTHON_OBJECTS_H
#define TF_PYTHON_OBJECTS_H

#include "python/binding.h"

typedef struct {
    PyObject_HEAD
    tf_column *column;
} tf_py_column;

/*
 * The contents of a frame at one moment. A table never changes: `df["x"] = ...` gives the frame
 * a new one, so whoever holds the old one (a row, a running map) is not disturbed.
 */
typedef struct {
    PyObject_VAR_HEAD /* the size is the number of columns */
    int64_t n_rows;
    PyObject *names;      /* a tuple of distinct, exact, interned strs */
    PyObject *positions;  /* a dict from name to position, or NULL until one is needed */
    tf_column *index;     /* row labels, or NULL */
    PyObject *index_name; /* the column that the labels came from, or NULL */
    tf_column *columns[];
} tf_py_table;

typedef struct {
    PyObject_HEAD
    tf_py_table *table;
} tf_py_frame;

enum { TF_PY_ROW_TRAIL = 16 };

/* A position in a table, which boxes only the cells that are read. */
typedef struct {
    PyObject_HEAD
    tf_py_table *table;
    int64_t position;
    /* The columns read last, for the note on an exception: read k is trail[k % TF_PY_ROW_TRAIL]. */
    uint32_t n_reads;
    int32_t trail[TF_PY_ROW_TRAIL];
} tf_py_row;

/* None of them can be subclassed, so Py_IS_TYPE tests for them. */
extern PyTypeObject *tf_py_column_type, *tf_py_frame_type, *tf_py_row_type;

/* Takes over `column`, on failure too. NULL, with an exception set, is passed on. */
PyObject *tf_py_column_wrap(tf_column *column);

/* Retains `names`. The caller stores a reference to each column, and the labels if any. */
tf_py_table *tf_py_table_new(PyObject *names, int64_t n_rows);

/* The position of the column called `name`, or -1 without an exception. */
Py_ssize_t tf_py_table_find(tf_py_table *table, PyObject *name);

/* The same, but -1 comes with a KeyError that suggests a near name. */
Py_ssize_t tf_py_table_require(tf_py_table *table, PyObject *name);

/* The fields of a struct column as a table. A null struct is a row of nulls. */
tf_py_table *tf_py_table_from_struct(const tf_column *column);

/* The columns of a table, without its labels, as a struct column. */
tf_column *tf_py_table_to_struct(const tf_py_table *table);

/* Takes over `table`, on failure too. NULL, with an exception set, is passed on. */
PyObject *tf_py_frame_wrap(tf_py_table *table);

/* The rows where a boolean column of the same length is true, labels included. */
tf_py_table *tf_py_table_filter(const tf_py_table *table, const tf_column *mask);
tf_column *tf_py_column_filter(const tf_column *column, const tf_column *mask);

/* Retains `table`. */
tf_py_row *tf_py_row_new(tf_py_table *table, int64_t position);

#endif
