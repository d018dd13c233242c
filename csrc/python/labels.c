/* Row labels: index, loc, set_index and reset_index. Finding a label is one scan. */
#include "python/cell.h"
#include "python/construct.h"
#include "python/module.h"
#include "python/objects.h"
#include "python/signals.h"
#include "python/stand_ins.h"
#include "python/subset.h"

#include "relation/cells.h"

static PyTypeObject *locator_type; /* of df.loc, which is laid out as a frame */

/* The first row from `start` that holds the one value of `wanted`, or the length; or -1. */
static int64_t scan(const tf_column *labels, const tf_column *wanted, int64_t start) {
    for (; start < labels->length && tf_cells_compare(labels, start, wanted, 0) != 0; start++)
        if (tf_py_signals_handle_at(start) < 0)
            return -1;
    return start;
}

static int64_t find_label(const tf_py_table *table, PyObject *label) {
    const tf_column *labels = table->index;
    PyObject *single = PyTuple_Pack(1, label);
    tf_py_reading reading = {.type = labels ? labels->type : tf_type_plain(TF_INT64)};
    tf_column *wanted = single ? tf_py_column_from(single, reading) : NULL;
    Py_XDECREF(single);
    if (!wanted) {
        if (PyErr_ExceptionMatches(PyExc_TypeError) ||
            PyErr_ExceptionMatches(PyExc_OverflowError)) {
            PyErr_Clear();
            PyErr_Format(PyExc_KeyError, "no row is labelled %.200R; the labels are of type %s",
                         label, tf_type_name(reading.type->id));
        }
        return -1;
    }
    /* Without labels, a row goes by the position that is printed beside it. */
    int64_t row = labels               ? scan(labels, wanted, 0)
                  : wanted->null_count ? -1
                                       : tf_column_integer(wanted, 0);
    bool found = row >= 0 && row < table->n_rows;
    int64_t again = found && labels ? scan(labels, wanted, row + 1) : table->n_rows;
    tf_column_release(wanted);
    if (labels && (row < 0 || again < 0))
        return -1;
    if (!found)
        PyErr_Format(PyExc_KeyError, "no row is labelled %.200R", label);
    else if (again < table->n_rows)
        PyErr_Format(PyExc_ValueError,
                     "the label %.200R is repeated, at positions %lld and %lld; for all such rows, "
                     "use df[df.index == label]",
                     label, (long long)row, (long long)again);
    return found && again == table->n_rows ? row : -1;
}

static PyObject *locate_all(const tf_py_table *table, PyObject *list) {
    PyObject *labels = PyList_AsTuple(list);
    if (!labels)
        return NULL;
    tf_error error;
    Py_ssize_t count = PyTuple_GET_SIZE(labels);
    int64_t *rows = tf_alloc(count, 8, &error);
    bool failed = !rows;
    if (failed)
        tf_py_raise(&error);
    for (Py_ssize_t i = 0; !failed && i < count; i++) {
        rows[i] = find_label(table, PyTuple_GET_ITEM(labels, i));
        failed = rows[i] < 0 || tf_py_signals_handle() < 0;
    }
    PyObject *frame = failed ? NULL : tf_py_frame_wrap(tf_py_table_take(table, rows, count));
    tf_free(rows);
    Py_DECREF(labels);
    return frame;
}

static PyObject *locator_subscript(PyObject *self, PyObject *key) {
    tf_py_table *table = ((tf_py_frame *)self)->table;
    bool list = PyList_Check(key);
    bool mask = list && PyList_GET_SIZE(key) > 0 && PyBool_Check(PyList_GET_ITEM(key, 0)) &&
                !(table->index && table->index->type->id == TF_BOOL);
    if (mask || PySlice_Check(key) || tf_py_is_any_column(key))
        return PyErr_Format(
            PyExc_TypeError,
            "loc takes a label or a list of labels; masks and slices go in df[...]");
    if (PyTuple_Check(key) && !(table->index && table->index->type->depth > 0))
        return PyErr_Format(PyExc_TypeError,
                            "loc takes one label; for a cell, write df.loc[label][name]");
    if (list)
        return locate_all(table, key);
    int64_t row = find_label(table, key);
    return row < 0 ? NULL : (PyObject *)tf_py_row_new(table, row);
}

static void locator_dealloc(PyObject *self) {
    Py_DECREF(((tf_py_frame *)self)->table);
    tf_py_object_free(self);
}

static PyObject *frame_loc(PyObject *self, void *Py_UNUSED(closure)) {
    tf_py_frame *locator = PyObject_New(tf_py_frame, locator_type);
    if (locator)
        locator->table = tf_py_frame_hold(self);
    return (PyObject *)locator;
}

static PyObject *frame_index(PyObject *self, void *Py_UNUSED(closure)) {
    const tf_column *labels = ((tf_py_frame *)self)->table->index;
    return labels ? tf_py_column_wrap(tf_column_retain(labels)) : Py_NewRef(Py_None);
}

static PyObject *frame_index_name(PyObject *self, void *Py_UNUSED(closure)) {
    PyObject *name = ((tf_py_frame *)self)->table->index_name;
    return Py_NewRef(name ? name : Py_None);
}

static void drop_labels(tf_py_table *table) {
    tf_column_release(table->index);
    table->index = NULL;
    Py_CLEAR(table->index_name);
}

static PyObject *set_index(PyObject *self, PyObject *name) {
    tf_py_table *table = tf_py_frame_hold(self);
    Py_ssize_t position = tf_py_table_require(table, name);
    tf_py_table *rest = position < 0 ? NULL : tf_py_table_without(table, position);
    if (rest) {
        drop_labels(rest);
        rest->index = tf_column_retain(table->columns[position]);
        rest->index_name = Py_NewRef(PyTuple_GET_ITEM(table->names, position));
    }
    Py_DECREF(table);
    return tf_py_frame_wrap(rest);
}

static tf_py_table *with_labels_first(tf_py_table *table, PyObject *given) {
    PyObject *name = given != Py_None    ? tf_py_name_new(given)
                     : table->index_name ? Py_NewRef(table->index_name)
                                         : PyUnicode_InternFromString("index");
    if (name && tf_py_table_find(table, name) >= 0) {
        PyErr_Format(PyExc_ValueError,
                     "there is already a column %R; pass name= for the labels, or drop=True", name);
        Py_CLEAR(name);
    }
    PyObject *first = name ? PyTuple_Pack(1, name) : NULL;
    PyObject *names = first ? PySequence_Concat(first, table->names) : NULL;
    tf_py_table *result = names ? tf_py_table_new(names, table->n_rows) : NULL;
    for (Py_ssize_t i = 0; result && i < Py_SIZE(result); i++)
        result->columns[i] = tf_column_retain(i ? table->columns[i - 1] : table->index);
    Py_XDECREF(names);
    Py_XDECREF(first);
    Py_XDECREF(name);
    return result;
}

static PyObject *reset_index(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                             PyObject *keywords) {
    static tf_py_signature signature = {"reset_index", .names = {"drop", "name"}};
    PyObject *values[] = {Py_False, Py_None};
    int drop = tf_py_parse(&signature, args, n_args, keywords, values) < 0
                   ? -1
                   : PyObject_IsTrue(values[0]);
    if (drop < 0)
        return NULL;
    tf_py_table *table = tf_py_frame_hold(self);
    tf_py_table *result = table->index && !drop ? with_labels_first(table, values[1])
                                                : tf_py_table_rename(table, table->names);
    if (result)
        drop_labels(result);
    Py_DECREF(table);
    return tf_py_frame_wrap(result);
}

static PyMethodDef methods[] = {
    {"set_index", set_index, METH_O,
     "set_index($self, name, /)\n--\n\n"
     "A frame in which column `name` has become the row labels, in place of any before."},
    {"reset_index", TF_PY_METHOD(reset_index), METH_FASTCALL | METH_KEYWORDS,
     "reset_index($self, *, drop=False, name=None)\n--\n\n"
     "A frame without row labels. Unless `drop`, any that there were become its first column,\n"
     "called `name`, or else what it was before set_index, or else 'index'."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"index", frame_index, .doc = "The row labels as a Column, or None."},
    {"loc", frame_loc, .doc = "loc[label] is a row; loc[[label, ...]] is a frame."},
    {.name = "_index_name", .get = frame_index_name},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, locator_dealloc},
    {Py_mp_subscript, locator_subscript},
    {0},
};

static PyType_Spec spec = {
    .name = "torchframe._core._Locator",
    .basicsize = sizeof(tf_py_frame),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int tf_py_labels_init(PyObject *module) {
    for (int i = 0; i < TF_COUNT_OF(attributes); i++) {
        PyObject *descriptor = PyDescr_NewGetSet(tf_py_frame_type, &attributes[i]);
        int status = descriptor ? PyObject_SetAttrString((PyObject *)tf_py_frame_type,
                                                         attributes[i].name, descriptor)
                                : -1;
        Py_XDECREF(descriptor);
        if (status < 0)
            return -1;
    }
    if (tf_py_type_add(module, &spec, &locator_type) < 0)
        return -1;
    return tf_py_add_methods(tf_py_frame_type, methods);
}
