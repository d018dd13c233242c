/* The module's data types: Column, DataFrame and Row, and the table that the last two share. */
#ifndef TF_PYTHON_OBJECTS_H
#define TF_PYTHON_OBJECTS_H

#include "python/binding.h"
#include "python/memo.h"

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
    int n_scans;          /* how many searches have done without it */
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
    int32_t null_read; /* 1 + the last column that was read as None, or 0 */
    int32_t trail[TF_PY_ROW_TRAIL];
    bool in_call; /* whether a row function is running on it; only then is the memo used */
    tf_py_memo memo;
} tf_py_row;

/* None of them can be subclassed, so Py_IS_TYPE tests for them. */
extern PyTypeObject *tf_py_column_type, *tf_py_frame_type, *tf_py_row_type;

/* Frees an object of one of these types, and drops its reference to the type. */
TF_INLINE void tf_py_object_free(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

/* Takes over `column`, on failure too. NULL, with an exception set, is passed on. */
PyObject *tf_py_column_wrap(tf_column *column);

/* Ends tf_py_unlock around a kernel that returned `column`, and wraps that. */
TF_INLINE PyObject *tf_py_relock_column(PyThreadState *state, tf_column *column,
                                        const tf_error *error) {
    tf_py_relock(state);
    return column ? tf_py_column_wrap(column) : tf_py_raise(error);
}

/* `name` as an exact, interned str; or an error if it cannot name a column. */
PyObject *tf_py_name_new(PyObject *name);

/* The same for each name of an iterable, as a tuple fit for a table: a repeated name raises. */
PyObject *tf_py_names_new(PyObject *names);

/* The names of a struct type's fields, likewise. */
PyObject *tf_py_names_of(const tf_type *type);

PyObject *tf_py_names_without(PyObject *names, Py_ssize_t position);

/* Raises if no table may have so many columns. */
int tf_py_table_check_width(Py_ssize_t n_columns);

/* Retains `names`. The caller stores a reference to each column, and the labels if any. */
tf_py_table *tf_py_table_new(PyObject *names, int64_t n_rows);

/* Gives `to`, which has no labels, those of `from`. */
void tf_py_table_share_labels(tf_py_table *to, const tf_py_table *from);

/* The same columns and labels under as many other `names`, in a table not yet shared. */
tf_py_table *tf_py_table_rename(const tf_py_table *table, PyObject *names);

/* The columns called `names`, a tuple fit for a table, with the labels. */
tf_py_table *tf_py_table_select(tf_py_table *table, PyObject *names);

/* Without the column at `position`, with the labels. */
tf_py_table *tf_py_table_without(const tf_py_table *table, Py_ssize_t position);

/* Up to so many names are compared by address sooner than a dict would answer. */
enum { TF_PY_TABLE_NARROW = 24 };

/* What tf_py_table_find falls back on. */
Py_ssize_t tf_py_table_search(tf_py_table *table, PyObject *name);

/* The position of the column called `name`, or -1 without an exception. */
TF_INLINE Py_ssize_t tf_py_table_find(tf_py_table *table, PyObject *name) {
    for (Py_ssize_t i = 0; Py_SIZE(table) <= TF_PY_TABLE_NARROW && i < Py_SIZE(table); i++)
        if (PyTuple_GET_ITEM(table->names, i) == name)
            return i;
    return tf_py_table_search(table, name);
}

/* The same, but -1 comes with a KeyError that suggests a near name. */
Py_ssize_t tf_py_table_require(tf_py_table *table, PyObject *name);

/* Raises `exception`: no column is called `name`, and perhaps a near name was meant. */
TF_COLD void tf_py_table_raise_missing(const tf_py_table *table, PyObject *name,
                                       PyObject *exception);

/* A new reference to the struct type of a table's columns. */
const tf_type *tf_py_table_type(const tf_py_table *table);

/* The fields of a struct column as a table. A null struct is a row of nulls. */
tf_py_table *tf_py_table_from_struct(const tf_column *column);

/* The columns of a table, without its labels, as a struct column. */
tf_column *tf_py_table_to_struct(const tf_py_table *table);

/* The table that a frame has now, which outlasts any change of the frame. */
TF_INLINE tf_py_table *tf_py_frame_hold(PyObject *frame) {
    return (tf_py_table *)Py_NewRef(((tf_py_frame *)frame)->table);
}

/* Takes over `table`, on failure too. NULL, with an exception set, is passed on. */
PyObject *tf_py_frame_wrap(tf_py_table *table);

/* The rows where a boolean column of the same length is true, labels included. */
tf_py_table *tf_py_table_filter(const tf_py_table *table, const tf_column *mask);
tf_column *tf_py_column_filter(const tf_column *column, const tf_column *mask);

/* The rows at `positions`, which must exist, labels included. */
tf_py_table *tf_py_table_take(const tf_py_table *table, const int64_t *positions, int64_t count);

/* Retains `table`. */
tf_py_row *tf_py_row_new(tf_py_table *table, int64_t position);

/* The values of a row of a table, as a tuple. */
PyObject *tf_py_table_values(const tf_py_table *table, int64_t position);

PyObject *tf_py_row_to_dict(tf_py_row *row);

/* An iterator over the values of a Column, or the rows that a DataFrame has now. */
PyObject *tf_py_iterate(PyObject *source);

#endif
