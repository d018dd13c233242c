/* One call of map, filter or flatmap, and its interpreter tier. */
#ifndef TF_PYTHON_ROWS_JOB_H
#define TF_PYTHON_ROWS_JOB_H

#include "python/builder.h"
#include "python/objects.h"

typedef enum { TF_PY_MAP, TF_PY_FILTER, TF_PY_FLATMAP } tf_py_mode;

enum { TF_PY_JOB_INLINE = 8 };

/* Works on the frame as it was at the start, whatever the function does to it. */
typedef struct {
    PyObject *function; /* borrowed; a callable, or for map a dict */
    tf_py_mode mode;
    bool skip_nulls;
    const tf_type *type; /* of the results, or NULL to infer it */
    tf_py_table *table;  /* NULL for a column */

    /* The function gets a row of these columns, or else each of them as an argument. */
    bool by_row;
    tf_column **columns;   /* borrowed */
    Py_ssize_t *positions; /* of the arguments in the table */
    Py_ssize_t n_columns;
    int64_t n_rows;
    const int64_t *origins; /* if the rows were picked from a frame, their positions there */

    int64_t n_interpreted;
    bool outdated; /* a row changed what the program had taken for constant */

    tf_py_row *row;       /* reused, unless the function keeps it */
    PyObject **arguments; /* with a free slot in front, for vectorcall */
    tf_column *inline_columns[TF_PY_JOB_INLINE];
    Py_ssize_t inline_positions[TF_PY_JOB_INLINE];
    PyObject *inline_arguments[1 + TF_PY_JOB_INLINE];
} tf_py_job;

/* `self` is a frame or a column, and `columns` may be None. Clear the job even if this fails. */
int tf_py_job_init(tf_py_job *job, PyObject *self, PyObject *function, tf_py_mode mode,
                   PyObject *columns);
void tf_py_job_clear(tf_py_job *job);

/* The row or the only cell at `position`, as a function would get it. */
PyObject *tf_py_job_argument(tf_py_job *job, int64_t position);

/* Calls the function on one row. A filter gives a bool, and a flatmap a tuple. */
PyObject *tf_py_job_call(tf_py_job *job, int64_t position);

/* Adds what tf_py_job_call gives to the results. */
int tf_py_job_collect(tf_py_job *job, tf_py_builder *results, int64_t position, PyObject *value);

/* Calls and collects every row from `start`. */
int tf_py_job_interpret(tf_py_job *job, tf_py_builder *results, int64_t start);

/* Notes the row and the values read on the exception being raised. */
TF_COLD void tf_py_job_blame(tf_py_job *job, int64_t position);

#endif
