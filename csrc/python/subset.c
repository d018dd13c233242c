/* Slices, masks and positions; take, head and tail. */
#include "python/subset.h"

#include "column/positions.h"
#include "python/construct.h"
#include "python/module.h"
#include "python/numpy_api.h"
#include "python/pick.h"

/* A column, or a frame's table. The table is held, since reading a key may change the frame. */
typedef struct {
    const tf_column *column;
    tf_py_table *table;
    int64_t length;
} contents;

static contents hold(PyObject *source) {
    if (Py_IS_TYPE(source, tf_py_column_type)) {
        const tf_column *column = ((tf_py_column *)source)->column;
        return (contents){.column = column, .length = column->length};
    }
    tf_py_table *table = ((tf_py_frame *)source)->table;
    return (contents){.table = (tf_py_table *)Py_NewRef(table), .length = table->n_rows};
}

static PyObject *pick_from(contents from, const tf_py_rows *rows) {
    return from.table ? tf_py_frame_wrap(tf_py_table_pick(from.table, rows))
                      : tf_py_column_wrap(tf_py_column_pick(from.column, rows));
}

bool tf_py_is_position(PyObject *key) {
    if (PyLong_Check(key))
        return !PyBool_Check(key);
    if (PyArray_Check(key))
        return PyArray_NDIM((PyArrayObject *)key) == 0 && PyArray_ISINTEGER((PyArrayObject *)key);
    /* Tensors offer __index__ whatever their shape. */
    return PyIndex_Check(key) && !Py_TYPE(key)->tp_iter && !PyArray_IsScalar(key, Bool);
}

int64_t tf_py_position(PyObject *key, int64_t length, const char *things) {
    Py_ssize_t position = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (position == -1 && PyErr_Occurred())
        return -1;
    if (position >= -length && position < length)
        return position < 0 ? position + length : position;
    PyErr_Format(PyExc_IndexError, "position %zd is out of range for %lld %s", position,
                 (long long)length, things);
    return -1;
}

/* Ends tf_py_unlock around a kernel that gave `positions`, and takes over those. */
static PyObject *pick_positions(contents from, PyThreadState *state, tf_buffer *positions,
                                const tf_error *error) {
    tf_py_relock(state);
    if (!positions)
        return tf_py_raise(error);
    PyObject *result =
        pick_from(from, &(tf_py_rows){positions->size / 8, .positions = tf_buffer_host(positions)});
    tf_buffer_release(positions);
    return result;
}

static PyObject *by_slice(contents from, PyObject *slice) {
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0)
        return NULL;
    int64_t count = PySlice_AdjustIndices(from.length, &start, &stop, step);
    if (step == 1 || count <= 1)
        return pick_from(from, &(tf_py_rows){count, .start = count ? start : 0});
    tf_error error;
    PyThreadState *state = tf_py_unlock(count);
    return pick_positions(from, state, tf_positions_spaced(start, step, count, &error), &error);
}

static PyObject *by_positions(contents from, const tf_column *column) {
    if (column->length == 0)
        return pick_from(from, &(tf_py_rows){0});
    if (column->null_count > 0)
        return PyErr_Format(PyExc_ValueError, "positions must not be null, but %lld are",
                            (long long)column->null_count);
    if (!tf_type_is_integer(column->type->id))
        return PyErr_Format(PyExc_TypeError, "positions must be integers, not %s%s",
                            tf_type_name(column->type->id),
                            column->type->id == TF_BOOL ? "; a mask goes in []" : "");
    tf_error error;
    PyThreadState *state = tf_py_unlock(column->length);
    return pick_positions(from, state, tf_positions_checked(column, from.length, &error), &error);
}

static PyObject *by_mask(contents from, const tf_column *mask) {
    if (mask->length != from.length)
        return PyErr_Format(PyExc_ValueError, "the mask has %lld values, but there are %lld rows",
                            (long long)mask->length, (long long)from.length);
    return from.table ? tf_py_frame_wrap(tf_py_table_filter(from.table, mask))
                      : tf_py_column_wrap(tf_py_column_filter(from.column, mask));
}

static PyObject *by_names(tf_py_table *table, PyObject *key) {
    PyObject *names = tf_py_names_new(key);
    tf_py_table *selected = names ? tf_py_table_select(table, names) : NULL;
    Py_XDECREF(names);
    return tf_py_frame_wrap(selected);
}

/* An empty list chooses no names; but of a frame without rows it is a mask, and keeps them. */
static bool is_name_list(contents from, PyObject *key) {
    return from.table && PyList_Check(key) &&
           (PyList_GET_SIZE(key) ? PyUnicode_Check(PyList_GET_ITEM(key, 0)) : from.length > 0);
}

static PyObject *by_key(contents from, PyObject *key) {
    if (PySlice_Check(key))
        return by_slice(from, key);
    if (is_name_list(from, key))
        return by_names(from.table, key);
    PyObject *values = NULL, *result = NULL;
    if (!PyTuple_Check(key))
        values = tf_py_column_wrap(tf_py_column_try(key, (tf_py_reading){.share = true}));
    if (!values && PyErr_Occurred())
        return NULL;
    if (!values)
        return PyErr_Format(PyExc_TypeError,
                            "[] takes %sa position, a slice, a mask or a list of positions, not %s",
                            from.table ? "a name, a list of names, " : "", Py_TYPE(key)->tp_name);
    const tf_column *column = ((tf_py_column *)values)->column;
    tf_type_id id = column->type->id;
    if (id == TF_BOOL || (id == TF_NULL && column->length > 0))
        result = by_mask(from, column);
    else if (id == TF_STRING && from.table)
        result = by_names(from.table, values);
    else
        result = by_positions(from, column);
    Py_DECREF(values);
    return result;
}

PyObject *tf_py_subset(PyObject *source, PyObject *key) {
    contents from = hold(source);
    PyObject *result = by_key(from, key);
    Py_XDECREF(from.table);
    return result;
}

static PyObject *take(PyObject *self, PyObject *positions) {
    tf_column *column = tf_py_column_from(positions, (tf_py_reading){.share = true});
    if (!column)
        return NULL;
    contents from = hold(self);
    PyObject *result = by_positions(from, column);
    Py_XDECREF(from.table);
    tf_column_release(column);
    return result;
}

static PyObject *end_of(PyObject *self, PyObject *count, bool last) {
    Py_ssize_t n = count ? PyNumber_AsSsize_t(count, NULL) : 5;
    if (n == -1 && PyErr_Occurred())
        return NULL;
    contents from = hold(self);
    int64_t kept = n < 0 ? tf_max(0, from.length + n) : tf_min(n, from.length);
    PyObject *result = pick_from(from, &(tf_py_rows){kept, .start = last ? from.length - kept : 0});
    Py_XDECREF(from.table);
    return result;
}

static PyObject *head(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                      PyObject *keywords) {
    static tf_py_signature signature = {"head", .positional = 1, .names = {"n"}};
    PyObject *n = NULL;
    return tf_py_parse(&signature, args, n_args, keywords, &n) < 0 ? NULL : end_of(self, n, false);
}

static PyObject *tail(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                      PyObject *keywords) {
    static tf_py_signature signature = {"tail", .positional = 1, .names = {"n"}};
    PyObject *n = NULL;
    return tf_py_parse(&signature, args, n_args, keywords, &n) < 0 ? NULL : end_of(self, n, true);
}

static PyMethodDef methods[] = {
    {"take", take, METH_O,
     "take($self, positions, /)\n--\n\n"
     "The rows at `positions`, in that order. Negative positions count from the end."},
    {"head", TF_PY_METHOD(head), METH_FASTCALL | METH_KEYWORDS,
     "head($self, n=5)\n--\n\nThe first `n` rows; for a negative `n`, all but the last `-n`."},
    {"tail", TF_PY_METHOD(tail), METH_FASTCALL | METH_KEYWORDS,
     "tail($self, n=5)\n--\n\nThe last `n` rows; for a negative `n`, all but the first `-n`."},
    {0},
};

int tf_py_subset_init(PyObject *Py_UNUSED(module)) {
    if (tf_py_add_methods(tf_py_column_type, methods) < 0)
        return -1;
    return tf_py_add_methods(tf_py_frame_type, methods);
}
