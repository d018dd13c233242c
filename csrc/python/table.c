/* Tables: making them, finding their columns by name, and deriving one from another. */
#include "python/module.h"
#include "python/objects.h"

/* A dict of the names costs dozens of scans, and a frame that is being edited soon drops it. */
enum { MOST_SCANS = 16 };

static PyTypeObject *table_type;

int tf_py_table_check_width(Py_ssize_t n_columns) {
    tf_error error;
    return tf_type_check_fields(n_columns, &error) ? (tf_py_raise(&error), -1) : 0;
}

tf_py_table *tf_py_table_new(PyObject *names, int64_t n_rows) {
    if (tf_py_table_check_width(PyTuple_GET_SIZE(names)) < 0)
        return NULL;
    tf_py_table *table = PyObject_NewVar(tf_py_table, table_type, PyTuple_GET_SIZE(names));
    if (!table)
        return NULL;
    table->n_rows = n_rows;
    table->names = Py_NewRef(names);
    table->positions = NULL;
    table->n_scans = 0;
    table->index = NULL;
    table->index_name = NULL;
    memset(table->columns, 0, (size_t)Py_SIZE(table) * sizeof(void *));
    return table;
}

static void table_dealloc(PyObject *self) {
    tf_py_table *table = (tf_py_table *)self;
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        tf_column_release(table->columns[i]);
    tf_column_release(table->index);
    Py_DECREF(table->names);
    Py_XDECREF(table->positions);
    Py_XDECREF(table->index_name);
    tf_py_object_free(self);
}

/* Leaves `positions` NULL if memory is short, since a scan does as well. */
static void index_names(tf_py_table *table) {
    PyObject *positions = PyDict_New();
    for (Py_ssize_t i = 0; positions && i < Py_SIZE(table); i++) {
        PyObject *position = PyLong_FromSsize_t(i);
        if (!position || PyDict_SetItem(positions, PyTuple_GET_ITEM(table->names, i), position) < 0)
            Py_CLEAR(positions);
        Py_XDECREF(position);
    }
    if (positions)
        Py_XSETREF(table->positions, positions);
    else
        PyErr_Clear();
}

/* `name` is an exact str, so hashing it cannot fail. */
static Py_ssize_t scan_names(const tf_py_table *table, PyObject *name) {
    PyObject **names = PySequence_Fast_ITEMS(table->names);
    if (PyUnicode_CHECK_INTERNED(name)) {
        for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
            if (names[i] == name)
                return i;
        return -1;
    }
    Py_hash_t hash = PyObject_Hash(name);
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        if (PyObject_Hash(names[i]) == hash && PyUnicode_Compare(names[i], name) == 0)
            return i;
    return -1;
}

Py_ssize_t tf_py_table_search(tf_py_table *table, PyObject *name) {
    if (!PyUnicode_Check(name))
        return -1;
    if (PyUnicode_CheckExact(name)) {
        if (Py_SIZE(table) <= TF_PY_TABLE_NARROW && PyUnicode_CHECK_INTERNED(name))
            return -1; /* it would have been found by its address */
        if (!table->positions && table->n_scans < MOST_SCANS) {
            table->n_scans++;
            return scan_names(table, name);
        }
        if (!table->positions)
            index_names(table);
        if (table->positions) {
            PyObject *position = PyDict_GetItemWithError(table->positions, name);
            return position ? PyLong_AsSsize_t(position) : -1;
        }
    }
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        if (PyUnicode_Compare(PyTuple_GET_ITEM(table->names, i), name) == 0)
            return i;
    return -1;
}

void tf_py_table_raise_missing(const tf_py_table *table, PyObject *name, PyObject *exception) {
    PyObject *message = tf_py_call("_errors", "no_column", "(OO)", name, table->names);
    if (message)
        PyErr_SetObject(exception, message);
    Py_XDECREF(message);
}

Py_ssize_t tf_py_table_require(tf_py_table *table, PyObject *name) {
    Py_ssize_t position = tf_py_table_find(table, name);
    if (position < 0)
        tf_py_table_raise_missing(table, name, PyExc_KeyError);
    return position;
}

void tf_py_table_share_labels(tf_py_table *to, const tf_py_table *from) {
    to->index = tf_column_retain(from->index);
    to->index_name = Py_XNewRef(from->index_name);
}

tf_py_table *tf_py_table_rename(const tf_py_table *table, PyObject *names) {
    tf_py_table *renamed = tf_py_table_new(names, table->n_rows);
    if (!renamed)
        return NULL;
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        renamed->columns[i] = tf_column_retain(table->columns[i]);
    tf_py_table_share_labels(renamed, table);
    return renamed;
}

tf_py_table *tf_py_table_select(tf_py_table *table, PyObject *names) {
    tf_py_table *selected = tf_py_table_new(names, table->n_rows);
    if (selected)
        tf_py_table_share_labels(selected, table);
    for (Py_ssize_t i = 0; selected && i < Py_SIZE(selected); i++) {
        Py_ssize_t position = tf_py_table_require(table, PyTuple_GET_ITEM(names, i));
        if (position >= 0)
            selected->columns[i] = tf_column_retain(table->columns[position]);
        else
            Py_CLEAR(selected);
    }
    return selected;
}

tf_py_table *tf_py_table_without(const tf_py_table *table, Py_ssize_t position) {
    Py_ssize_t count = Py_SIZE(table) - 1;
    PyObject *names = tf_py_names_without(table->names, position);
    tf_py_table *rest = names ? tf_py_table_new(names, table->n_rows) : NULL;
    Py_XDECREF(names);
    if (!rest)
        return NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        rest->columns[i] = tf_column_retain(table->columns[i + (i >= position)]);
    tf_py_table_share_labels(rest, table);
    return rest;
}

tf_py_table *tf_py_table_from_struct(const tf_column *column) {
    PyObject *names = tf_py_names_of(column->type);
    tf_py_table *table = names ? tf_py_table_new(names, column->length) : NULL;
    Py_XDECREF(names);
    for (Py_ssize_t i = 0; table && i < Py_SIZE(table); i++) {
        tf_error error;
        table->columns[i] = tf_column_field(column, i, &error);
        if (!table->columns[i]) {
            Py_DECREF(table);
            return tf_py_raise(&error);
        }
    }
    return table;
}

const tf_type *tf_py_table_type(const tf_py_table *table) {
    tf_error error;
    tf_field *fields = tf_alloc(Py_SIZE(table), sizeof *fields, &error);
    if (!fields)
        return tf_py_raise(&error);
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++) {
        Py_ssize_t size = 0;
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(table->names, i), &size);
        if (!name) {
            tf_free(fields);
            return NULL;
        }
        fields[i] = (tf_field){name, size, table->columns[i]->type};
    }
    const tf_type *type = tf_type_struct(fields, Py_SIZE(table), &error);
    tf_free(fields);
    return type ? type : tf_py_raise(&error);
}

tf_column *tf_py_table_to_struct(const tf_py_table *table) {
    const tf_type *type = tf_py_table_type(table);
    if (!type)
        return NULL;
    tf_error error;
    tf_column *column = tf_column_new(type, table->n_rows, &error);
    tf_type_release(type);
    if (!column)
        return tf_py_raise(&error);
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
        column->children[i] = tf_column_retain(table->columns[i]);
    return column;
}

static PyType_Slot slots[] = {{Py_tp_dealloc, table_dealloc}, {0}};

static PyType_Spec spec = {
    .name = "torchframe._core._Table",
    .basicsize = sizeof(tf_py_table),
    .itemsize = sizeof(void *),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int tf_py_table_init(PyObject *Py_UNUSED(module)) {
    table_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return table_type ? 0 : -1;
}
