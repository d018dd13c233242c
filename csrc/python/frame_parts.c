/* Frames taken apart into columns and labels and put together again, for the adapters in Python. */
#include "python/module.h"

#include "python/objects.h"
#include "python/stand_ins.h"

static PyObject *frame_parts(PyObject *Py_UNUSED(module), PyObject *frame) {
    if (!Py_IS_TYPE(frame, tf_py_frame_type))
        return PyErr_Format(PyExc_TypeError, "expected a DataFrame, not %s",
                            Py_TYPE(frame)->tp_name);
    tf_py_table *table = tf_py_frame_hold(frame);
    PyObject *columns = PyDict_New(), *parts = NULL;
    for (Py_ssize_t i = 0; columns && i < Py_SIZE(table); i++) {
        PyObject *column = tf_py_column_wrap(tf_column_retain(table->columns[i]));
        if (!column || PyDict_SetItem(columns, PyTuple_GET_ITEM(table->names, i), column) < 0)
            Py_CLEAR(columns);
        Py_XDECREF(column);
    }
    if (columns) {
        PyObject *index =
            table->index ? tf_py_column_wrap(tf_column_retain(table->index)) : Py_NewRef(Py_None);
        parts = Py_BuildValue("(NLNO)", columns, (long long)table->n_rows, index,
                              table->index_name ? table->index_name : Py_None);
    }
    Py_DECREF(table);
    return parts;
}

static int store(PyObject *object, int64_t n_rows, tf_column **out) {
    if (!Py_IS_TYPE(object, tf_py_column_type) ||
        ((tf_py_column *)object)->column->length != n_rows) {
        PyErr_Format(PyExc_ValueError, "each part of this frame must be a Column of %lld rows",
                     (long long)n_rows);
        return -1;
    }
    *out = tf_column_retain(((tf_py_column *)object)->column);
    return 0;
}

static int fill(tf_py_table *table, PyObject *columns, PyObject *index, PyObject *index_name) {
    PyObject *column = NULL;
    for (Py_ssize_t i = 0, at = 0; PyDict_Next(columns, &at, NULL, &column); i++)
        if (store(column, table->n_rows, &table->columns[i]) < 0)
            return -1;
    if (index == Py_None)
        return 0;
    if (index_name != Py_None) {
        table->index_name = tf_py_name_new(index_name);
        if (!table->index_name)
            return -1;
    }
    return store(index, table->n_rows, &table->index);
}

static PyObject *frame_from_parts(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *index = Py_None, *index_name = Py_None;
    long long n_rows = 0;
    if (!PyArg_ParseTuple(args, "O!L|OO:frame_from_parts", &PyDict_Type, &given, &n_rows, &index,
                          &index_name))
        return NULL;
    if (n_rows < 0)
        return PyErr_Format(PyExc_ValueError, "a frame cannot have %lld rows", n_rows);
    PyObject *columns = PyDict_Copy(given); /* which no finalizer can resize meanwhile */
    PyObject *names = columns ? tf_py_names_new(columns) : NULL;
    tf_py_table *table = names ? tf_py_table_new(names, n_rows) : NULL;
    if (table && fill(table, columns, index, index_name) < 0)
        Py_CLEAR(table);
    Py_XDECREF(names);
    Py_XDECREF(columns);
    return tf_py_frame_wrap(table);
}

static PyObject *frame_from_struct(PyObject *Py_UNUSED(module), PyObject *object) {
    if (!Py_IS_TYPE(object, tf_py_column_type) ||
        ((tf_py_column *)object)->column->type->id != TF_STRUCT)
        Py_RETURN_NONE;
    return tf_py_frame_wrap(tf_py_table_from_struct(((tf_py_column *)object)->column));
}

static PyObject *check_width(PyObject *Py_UNUSED(module), PyObject *count) {
    Py_ssize_t n_columns = PyLong_AsSsize_t(count);
    if ((n_columns == -1 && PyErr_Occurred()) || tf_py_table_check_width(n_columns) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"check_width", check_width, METH_O,
     "check_width(n_columns, /)\n--\n\nRaises if no frame may have so many columns."},
    {"frame_parts", frame_parts, METH_O,
     "frame_parts(frame, /)\n--\n\nThe arguments of frame_from_parts."},
    {"frame_from_parts", frame_from_parts, METH_VARARGS,
     "frame_from_parts(columns, n_rows, index=None, index_name=None, /)\n--\n\n"},
    {"frame_from_struct", frame_from_struct, METH_O,
     "frame_from_struct(column, /)\n--\n\nA frame of a struct's fields; None for another type."},
    {0},
};

int tf_py_frame_parts_init(PyObject *module) {
    return tf_py_add_kernels(module, functions);
}
