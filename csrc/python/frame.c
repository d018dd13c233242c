/* The DataFrame type. Whatever may run Python code holds the table, which the frame may drop. */
#include "python/assign.h"
#include "python/cell.h"
#include "python/construct.h"
#include "python/dtype.h"
#include "python/hints.h"
#include "python/module.h"
#include "python/objects.h"
#include "python/signals.h"
#include "python/subset.h"

PyTypeObject *tf_py_frame_type;

static tf_py_table *table_of(PyObject *self) {
    return ((tf_py_frame *)self)->table;
}

PyObject *tf_py_frame_wrap(tf_py_table *table) {
    tf_py_frame *self = table ? PyObject_New(tf_py_frame, tf_py_frame_type) : NULL;
    if (self)
        self->table = table;
    else
        Py_XDECREF(table);
    return (PyObject *)self;
}

static void frame_dealloc(PyObject *self) {
    Py_DECREF(table_of(self));
    tf_py_object_free(self);
}

static Py_ssize_t frame_length(PyObject *self) {
    return table_of(self)->n_rows;
}

static int frame_bool(PyObject *Py_UNUSED(self)) {
    PyErr_SetString(PyExc_ValueError,
                    "the truth value of a DataFrame is ambiguous; test len(df), or df is None");
    return -1;
}

static int frame_contains(PyObject *self, PyObject *name) {
    tf_py_table *table = tf_py_frame_hold(self);
    bool found = tf_py_table_find(table, name) >= 0;
    Py_DECREF(table);
    return found;
}

static PyObject *frame_item(PyObject *self, Py_ssize_t row) {
    if (row < 0 || row >= frame_length(self))
        return PyErr_Format(PyExc_IndexError, "position out of range");
    return (PyObject *)tf_py_row_new(table_of(self), row);
}

static PyObject *frame_subscript(PyObject *self, PyObject *key) {
    if (!PyUnicode_Check(key) && !tf_py_is_position(key))
        return tf_py_subset(self, key);
    tf_py_table *table = tf_py_frame_hold(self);
    PyObject *result = NULL;
    if (PyUnicode_Check(key)) {
        Py_ssize_t i = tf_py_table_require(table, key);
        result = i < 0 ? NULL : tf_py_column_wrap(tf_column_retain(table->columns[i]));
    } else {
        int64_t row = tf_py_position(key, table->n_rows, "rows");
        result = row < 0 ? NULL : (PyObject *)tf_py_row_new(table, row);
    }
    Py_DECREF(table);
    return result;
}

static PyObject *frame_to_pylist(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    tf_py_table *table = tf_py_frame_hold(self);
    PyObject *list = PyList_New(table->n_rows);
    for (int64_t row = 0; list && row < table->n_rows; row++) {
        PyObject *values = tf_py_signals_handle_at(row) < 0 ? NULL : tf_py_table_values(table, row);
        if (values)
            PyList_SET_ITEM(list, row, values);
        else
            Py_CLEAR(list);
    }
    Py_DECREF(table);
    return list;
}

/* A dict from each column's name to what `describe` makes of it. */
static PyObject *by_name(PyObject *self, PyObject *(*describe)(const tf_column *)) {
    tf_py_table *table = tf_py_frame_hold(self);
    PyObject *dict = PyDict_New();
    for (Py_ssize_t i = 0; dict && i < Py_SIZE(table); i++) {
        PyObject *value = describe(table->columns[i]);
        if (!value || PyDict_SetItem(dict, PyTuple_GET_ITEM(table->names, i), value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    Py_DECREF(table);
    return dict;
}

static PyObject *values_of(const tf_column *column) {
    return tf_py_cells(column, 0, column->length);
}

static PyObject *dtype_of(const tf_column *column) {
    return tf_py_dtype_wrap(column->type);
}

static PyObject *frame_to_pydict(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return by_name(self, values_of);
}

static PyObject *frame_copy(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return tf_py_frame_wrap(tf_py_frame_hold(self));
}

static PyObject *frame_dtypes(PyObject *self, void *Py_UNUSED(closure)) {
    return by_name(self, dtype_of);
}

static PyObject *frame_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    const tf_type *type = tf_py_table_type(table_of(self));
    PyObject *dtype = type ? tf_py_dtype_wrap(type) : NULL;
    tf_type_release(type);
    return dtype;
}

static PyObject *frame_columns(PyObject *self, void *Py_UNUSED(closure)) {
    tf_py_table *table = tf_py_frame_hold(self);
    PyObject *names = PySequence_List(table->names);
    Py_DECREF(table);
    return names;
}

static PyObject *frame_shape(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("(nn)", frame_length(self), Py_SIZE(table_of(self)));
}

static PyObject *frame_null_count(PyObject *self, void *Py_UNUSED(closure)) {
    const tf_py_table *table = table_of(self);
    uint64_t count = 0;
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        count += (uint64_t)table->columns[i]->null_count;
    return PyLong_FromUnsignedLongLong(count);
}

static PyObject *frame_device(PyObject *Py_UNUSED(self), void *Py_UNUSED(closure)) {
    return PyUnicode_FromString("cpu");
}

static PyMethodDef methods[] = {
    {"to_pylist", frame_to_pylist, METH_NOARGS,
     "to_pylist($self)\n--\n\nThe rows as a list of tuples, without their labels."},
    {"to_pydict", frame_to_pydict, METH_NOARGS,
     "to_pydict($self)\n--\n\nThe columns as a dict of lists, without the row labels."},
    {"copy", frame_copy, METH_NOARGS,
     "copy($self)\n--\n\nA frame of the same columns, whose names can be rebound on their own."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"columns", frame_columns, .doc = "The names of the columns, as a new list."},
    {"dtype", frame_dtype, .doc = "The type of a row: a Struct with a field for each column."},
    {"dtypes", frame_dtypes, .doc = "A dict from each column's name to its type."},
    {"shape", frame_shape, .doc = "The numbers of rows and of columns."},
    {"null_count", frame_null_count, .doc = "How many cells are null, in all columns together."},
    {"device", frame_device, .doc = "Where the columns are held."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc,
     "DataFrame(data=None, dtype=None, *, columns=None, index=None, device='cpu', "
     "copy=True)\n--\n\n"
     "Named columns of one length, with optional row labels.\n\n"
     "`data` is a dict of columns; rows, as tuples, lists or dicts; a 2-D array; or an Arrow\n"
     "table. `dtype` is a Struct, or one type for every column. `columns` names columns that\n"
     "come by position, and chooses among those that have names. With `copy=False`, the memory\n"
     "of arrays is shared where their layout allows."},
    {Py_tp_new, tf_py_construct},
    {Py_tp_dealloc, frame_dealloc},
    {Py_tp_getattro, tf_py_attribute_or_hint},
    {Py_tp_hash, PyObject_HashNotImplemented},
    {Py_tp_iter, tf_py_iterate},
    {Py_tp_methods, methods},
    {Py_tp_getset, attributes},
    {Py_nb_bool, frame_bool},
    {Py_sq_length, frame_length},
    {Py_sq_item, frame_item},
    {Py_sq_contains, frame_contains},
    {Py_mp_subscript, frame_subscript},
    {Py_mp_ass_subscript, tf_py_frame_assign},
    {0},
};

static PyType_Spec spec = {
    .name = "torchframe.DataFrame",
    .basicsize = sizeof(tf_py_frame),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

int tf_py_frame_init(PyObject *module) {
    if (tf_py_type_add(module, &spec, &tf_py_frame_type) < 0)
        return -1;
    tf_py_frame_type->tp_vectorcall = tf_py_frame_construct;
    return 0;
}
