#include "python/rows/job.h"

#include "python/cell.h"
#include "python/signals.h"

static int choose_columns(tf_py_job *job, PyObject *columns) {
    if (!PyList_Check(columns) && !PyTuple_Check(columns)) {
        PyErr_Format(PyExc_TypeError, "columns must be a list of names, not %s%s",
                     Py_TYPE(columns)->tp_name, PyUnicode_Check(columns) ? "; put it in []" : "");
        return -1;
    }
    job->n_columns = PySequence_Fast_GET_SIZE(columns);
    if (job->n_columns > TF_PY_JOB_INLINE) {
        tf_error error;
        job->columns = tf_alloc(3 * job->n_columns + 1, sizeof(void *), &error);
        if (!job->columns)
            return tf_py_raise(&error), -1;
        job->positions = (Py_ssize_t *)(job->columns + job->n_columns);
        job->arguments = (PyObject **)(job->positions + job->n_columns) + 1;
    }
    for (Py_ssize_t k = 0; k < job->n_columns; k++) {
        PyObject *name = PySequence_GetItem(columns, k);
        job->positions[k] = name ? tf_py_table_require(job->table, name) : -1;
        Py_XDECREF(name);
        if (job->positions[k] < 0)
            return -1;
        job->columns[k] = job->table->columns[job->positions[k]];
    }
    return 0;
}

int tf_py_job_init(tf_py_job *job, PyObject *self, PyObject *function, tf_py_mode mode,
                   PyObject *columns) {
    memset(job, 0, offsetof(tf_py_job, inline_columns));
    job->function = function;
    job->mode = mode;
    job->columns = job->inline_columns;
    job->positions = job->inline_positions;
    job->arguments = job->inline_arguments + 1;
    if (Py_IS_TYPE(self, tf_py_column_type)) {
        job->columns[0] = ((tf_py_column *)self)->column;
        job->n_columns = 1;
        job->n_rows = job->columns[0]->length;
        if (columns == Py_None)
            return 0;
        PyErr_SetString(PyExc_TypeError, "columns= is for frames; a column passes its own values");
        return -1;
    }
    job->table = (tf_py_table *)Py_NewRef(((tf_py_frame *)self)->table);
    job->n_rows = job->table->n_rows;
    if (columns != Py_None)
        return choose_columns(job, columns);
    job->by_row = true;
    job->columns = job->table->columns;
    job->n_columns = Py_SIZE(job->table);
    return 0;
}

void tf_py_job_clear(tf_py_job *job) {
    if (!job->by_row && job->columns != job->inline_columns)
        tf_free(job->columns);
    tf_type_release(job->type);
    Py_XDECREF(job->row);
    Py_XDECREF(job->table);
}

/* Borrowed. */
TF_INLINE PyObject *row_at(tf_py_job *job, int64_t position) {
    if (TF_UNLIKELY(!job->row || Py_REFCNT(job->row) > 1)) {
        Py_XSETREF(job->row, tf_py_row_new(job->table, position));
    } else {
        job->row->position = position;
        job->row->n_reads = 0;
        job->row->null_read = 0;
    }
    return (PyObject *)job->row;
}

PyObject *tf_py_job_argument(tf_py_job *job, int64_t position) {
    return job->by_row ? Py_XNewRef(row_at(job, position)) : tf_py_cell(job->columns[0], position);
}

/* Several arguments, or a row, are looked up as a tuple. */
static PyObject *look_up(const tf_py_job *job, Py_ssize_t count) {
    PyObject *key = job->by_row  ? PySequence_Tuple(job->arguments[0])
                    : count == 1 ? Py_NewRef(job->arguments[0])
                                 : PyTuple_New(count);
    for (Py_ssize_t k = 0; key && count > 1 && k < count; k++)
        PyTuple_SET_ITEM(key, k, Py_NewRef(job->arguments[k]));
    if (!key)
        return NULL;
    /* A subclass may have __missing__, as a defaultdict does. */
    PyObject *value = PyDict_CheckExact(job->function)
                          ? Py_XNewRef(PyDict_GetItemWithError(job->function, key))
                          : PyObject_GetItem(job->function, key);
    Py_DECREF(key);
    if (!value && PyErr_ExceptionMatches(PyExc_KeyError))
        PyErr_Clear();
    return value || PyErr_Occurred() ? value : Py_NewRef(Py_None);
}

TF_INLINE PyObject *invoke(const tf_py_job *job, Py_ssize_t count) {
    size_t flagged = (size_t)count | PY_VECTORCALL_ARGUMENTS_OFFSET;
    if (PyFunction_Check(job->function))
        return ((PyFunctionObject *)job->function)
            ->vectorcall(job->function, job->arguments, flagged, NULL);
    if (PyDict_Check(job->function) && !PyCallable_Check(job->function))
        return look_up(job, count);
    return PyObject_Vectorcall(job->function, job->arguments, flagged, NULL);
}

TF_INLINE PyObject *invoke_on_row(tf_py_job *job, int64_t position) {
    job->arguments[0] = row_at(job, position);
    if (!job->arguments[0])
        return NULL;
    job->row->in_call = true;
    PyObject *value = invoke(job, 1);
    job->row->in_call = false;
    if (TF_UNLIKELY(job->row->memo.count))
        tf_py_memo_clear(&job->row->memo);
    return value;
}

TF_INLINE PyObject *invoke_on_cells(const tf_py_job *job, int64_t position) {
    Py_ssize_t boxed = 0;
    for (; boxed < job->n_columns; boxed++) {
        job->arguments[boxed] = tf_py_cell(job->columns[boxed], position);
        if (!job->arguments[boxed])
            break;
    }
    PyObject *value = boxed == job->n_columns ? invoke(job, boxed) : NULL;
    while (boxed > 0)
        Py_DECREF(job->arguments[--boxed]);
    return value;
}

static bool has_null(const tf_py_job *job, int64_t position) {
    for (Py_ssize_t k = 0; k < job->n_columns; k++)
        if (!tf_column_is_valid(job->columns[k], position))
            return true;
    return false;
}

/* Takes over `value`. */
static PyObject *for_mode(tf_py_mode mode, PyObject *value) {
    int truth = mode == TF_PY_FILTER ? PyObject_IsTrue(value) : 0;
    PyObject *result = mode == TF_PY_FLATMAP ? PySequence_Tuple(value)
                       : truth < 0           ? NULL
                                             : Py_NewRef(truth ? Py_True : Py_False);
    Py_DECREF(value);
    return result;
}

TF_INLINE PyObject *call(tf_py_job *job, int64_t position) {
    PyObject *value = NULL;
    job->n_interpreted++;
    if (job->by_row)
        value = invoke_on_row(job, position);
    else if (job->skip_nulls && has_null(job, position))
        value = job->mode == TF_PY_MAP ? Py_NewRef(Py_None) : PyTuple_New(0);
    else
        value = invoke_on_cells(job, position);
    if (value && job->mode != TF_PY_MAP)
        value = for_mode(job->mode, value);
    if (TF_UNLIKELY(!value))
        tf_py_job_blame(job, position);
    return value;
}

PyObject *tf_py_job_call(tf_py_job *job, int64_t position) {
    return call(job, position);
}

int tf_py_job_collect(tf_py_job *job, tf_py_builder *results, int64_t position, PyObject *value) {
    if (job->mode != TF_PY_FLATMAP)
        return tf_py_builder_append(results, value);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); i++) {
        if (tf_py_builder_append(results, PyTuple_GET_ITEM(value, i)) < 0) {
            tf_py_job_blame(job, position); /* the builder knows only the row of the output */
            return -1;
        }
    }
    return 0;
}

int tf_py_job_interpret(tf_py_job *job, tf_py_builder *results, int64_t start) {
    for (int64_t position = start; position < job->n_rows; position++) {
        PyObject *value = call(job, position);
        int status = value ? tf_py_job_collect(job, results, position, value) : -1;
        Py_XDECREF(value);
        if (status < 0 || tf_py_signals_handle_at(position) < 0)
            return -1;
    }
    return 0;
}

/* Adds a cell under its column's name, or under None for a lone column. */
static void add_cell(PyObject *values, const tf_py_job *job, int64_t k, int64_t position) {
    PyObject *name = job->table
                         ? PyTuple_GET_ITEM(job->table->names, job->by_row ? k : job->positions[k])
                         : Py_None;
    PyObject *value = tf_py_cell(job->columns[k], position);
    if (!value || PyDict_SetItem(values, name, value) < 0)
        PyErr_Clear();
    Py_XDECREF(value);
}

void tf_py_job_blame(tf_py_job *job, int64_t position) {
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return;
    PyObject *exception = tf_py_exception_take(), *values = PyDict_New();
    const tf_py_row *row = job->row && job->row->position == position ? job->row : NULL;
    int64_t forgotten = row ? tf_max(0, (int64_t)row->n_reads - TF_PY_ROW_TRAIL) : 0;
    if (values) {
        for (int64_t k = 0; !job->by_row && k < job->n_columns; k++)
            add_cell(values, job, k, position);
        if (forgotten && row->null_read)
            add_cell(values, job, row->null_read - 1, position);
        for (int64_t i = forgotten; row && i < row->n_reads; i++)
            add_cell(values, job, row->trail[i % TF_PY_ROW_TRAIL], position);
        Py_XDECREF(tf_py_call("_notes", "note_row", "(OLOii)", exception,
                              (long long)(job->origins ? job->origins[position] : position), values,
                              forgotten > 0, job->by_row));
    }
    Py_XDECREF(values);
    PyErr_Clear(); /* a note that cannot be made must not hide the exception */
    tf_py_exception_restore(exception);
}
