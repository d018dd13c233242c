/* The kernels behind lags, ranks and rolling windows. _windows/ words the users' errors. */
#include "python/module.h"
#include "python/stand_ins.h"

#include "python/keys.h"

#include "window/rolling.h"
#include "window/scans.h"

static bool has_positions(const tf_column *column) {
    return column->type->id == TF_INT64 && column->null_count == 0;
}

/* A converter for PyArg_ParseTuple, from a column and the ends of its runs. They are borrowed. */
static int as_runs(PyObject *pair, tf_runs *runs) {
    tf_py_column *values = NULL, *ends = NULL;
    if (!PyTuple_Check(pair)) {
        PyErr_SetString(PyExc_TypeError, "expected a tuple");
        return 0;
    }
    if (!PyArg_ParseTuple(pair, "O!O!", tf_py_column_type, &values, tf_py_column_type, &ends))
        return 0;
    bool sound = has_positions(ends->column);
    if (sound)
        *runs = (tf_runs){values->column, tf_column_values(ends->column), ends->column->length};
    for (int64_t run = 0; sound && run < runs->count; run++)
        sound = tf_runs_start(runs, run) < runs->ends[run];
    if (sound && tf_runs_start(runs, runs->count) == runs->column->length)
        return 1;
    PyErr_SetString(PyExc_ValueError, "expected ends that ascend to the column's length");
    return 0;
}

static bool is_wide(const tf_type *type) {
    return type->id == TF_INT64 || type->id == TF_UINT64 || type->id == TF_FLOAT64 ||
           type->id == TF_DURATION;
}

static PyObject *refuse(void) {
    return PyErr_Format(PyExc_ValueError, "this window cannot be made");
}

static PyObject *pick_in_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_runs runs = {0};
    int picker = 0;
    long long distance = 0;
    if (!PyArg_ParseTuple(args, "O&iL:pick_in_runs", as_runs, &runs, &picker, &distance))
        return NULL;
    if (picker < 0 || picker > TF_PICK_GREATEST ||
        (picker >= TF_PICK_LEAST && !tf_has_ordinals(runs.column->type)))
        return refuse();
    int64_t length = runs.column->length;
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)length);
    tf_column *result = tf_runs_pick(&runs, (tf_picker)picker, tf_clamp(distance, -length, length),
                                     &watch.progress, &error);
    return tf_py_watch_column(&watch, result, &error);
}

static PyObject *sum_in_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_runs runs = {0};
    if (!PyArg_ParseTuple(args, "O&:sum_in_runs", as_runs, &runs))
        return NULL;
    if (!is_wide(runs.column->type))
        return refuse();
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)runs.column->length);
    return tf_py_watch_column(&watch, tf_runs_cumsum(&runs, &watch.progress, &error), &error);
}

static PyObject *rank_in_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_runs runs = {0};
    int ties = 0, relative = 0;
    if (!PyArg_ParseTuple(args, "O&ip:rank_in_runs", as_runs, &runs, &ties, &relative))
        return NULL;
    if (ties < 0 || ties > TF_TIES_DENSE)
        return refuse();
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)runs.column->length);
    tf_column *result = tf_runs_rank(&runs, (tf_ties)ties, relative, &watch.progress, &error);
    return tf_py_watch_column(&watch, result, &error);
}

static bool can_roll(int roller, const tf_type *type) {
    if (roller == TF_ROLL_SUM || roller == TF_ROLL_MEAN)
        return is_wide(type);
    if (roller == TF_ROLL_VAR || roller == TF_ROLL_STD)
        return is_wide(type) && type->id != TF_DURATION;
    return (roller == TF_ROLL_MIN || roller == TF_ROLL_MAX) && tf_has_ordinals(type);
}

static PyObject *roll_in_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_runs runs = {0};
    int roller = 0;
    long long size = 0, least = 0, ddof = 0;
    if (!PyArg_ParseTuple(args, "O&iLLL:roll_in_runs", as_runs, &runs, &roller, &size, &least,
                          &ddof))
        return NULL;
    if (!can_roll(roller, runs.column->type) || size < 1 || ddof < 0 || least <= ddof)
        return refuse();
    tf_window window = {(tf_roller)roller, size, least, ddof};
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)runs.column->length);
    return tf_py_watch_column(&watch, tf_runs_roll(&runs, window, &watch.progress, &error), &error);
}

static PyObject *invert_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_column *rows = NULL;
    if (!PyArg_ParseTuple(args, "O!:invert_rows", tf_py_column_type, &rows))
        return NULL;
    if (!has_positions(rows->column))
        return PyErr_Format(PyExc_TypeError, "expected positions");
    tf_error error;
    PyThreadState *state = tf_py_unlock(rows->column->length);
    return tf_py_relock_column(state, tf_rows_invert(rows->column, &error), &error);
}

static PyMethodDef functions[] = {
    {"pick_in_runs", pick_in_runs, METH_VARARGS, "For each row, a value of its run."},
    {"sum_in_runs", sum_in_runs, METH_VARARGS, "Running sums that start afresh with each run."},
    {"rank_in_runs", rank_in_runs, METH_VARARGS, "The ranks of the values of sorted runs."},
    {"roll_in_runs", roll_in_runs, METH_VARARGS, "A reduction of the window up to each row."},
    {"invert_rows", invert_rows, METH_VARARGS, "The positions that undo a permutation."},
    {0},
};

int tf_py_windows_init(PyObject *module) {
    return tf_py_add_kernels(module, functions);
}
