/* The names of columns: checked, interned, and in tuples fit for a table. */
#include "python/objects.h"

PyObject *tf_py_name_new(PyObject *name) {
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "a column's name must be a str, not %.100R (%s)", name,
                            Py_TYPE(name)->tp_name);
    /* This also readies a legacy string. Arrow's names are UTF-8, so a lone surrogate raises. */
    if (!PyUnicode_IS_COMPACT_ASCII(name) && !PyUnicode_AsUTF8(name))
        return NULL;
    if (PyUnicode_CheckExact(name) && PyUnicode_CHECK_INTERNED(name))
        return Py_NewRef(name);
    PyObject *exact = PyUnicode_FromObject(name);
    if (exact)
        PyUnicode_InternInPlace(&exact);
    return exact;
}

static int check_distinct(PyObject *names) {
    PyObject *seen = PySet_New(NULL);
    int status = seen ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(names); i++) {
        status = PySet_Add(seen, PyTuple_GET_ITEM(names, i));
        if (status == 0 && PySet_GET_SIZE(seen) == i) {
            PyErr_Format(PyExc_ValueError, "duplicate column name %R: names must be distinct",
                         PyTuple_GET_ITEM(names, i));
            status = -1;
        }
    }
    Py_XDECREF(seen);
    return status;
}

PyObject *tf_py_names_new(PyObject *names) {
    if (PyUnicode_Check(names))
        return PyErr_Format(PyExc_TypeError, "expected a list of column names; write [%R]", names);
    if (PyAnySet_Check(names) || (!Py_TYPE(names)->tp_iter && !PySequence_Check(names)))
        return PyErr_Format(PyExc_TypeError, "expected a list of column names, not %.100R", names);
    PyObject *given = PySequence_Tuple(names);
    PyObject *checked = given ? PyTuple_New(PyTuple_GET_SIZE(given)) : NULL;
    for (Py_ssize_t i = 0; checked && i < PyTuple_GET_SIZE(given); i++) {
        PyObject *name = tf_py_name_new(PyTuple_GET_ITEM(given, i));
        if (name)
            PyTuple_SET_ITEM(checked, i, name);
        else
            Py_CLEAR(checked);
    }
    Py_XDECREF(given);
    if (checked && check_distinct(checked) < 0)
        Py_CLEAR(checked);
    return checked;
}

PyObject *tf_py_names_of(const tf_type *type) {
    PyObject *names = PyTuple_New(type->n_fields);
    for (int64_t i = 0; names && i < type->n_fields; i++) {
        PyObject *name =
            PyUnicode_DecodeUTF8(type->fields[i].name, type->fields[i].name_size, NULL);
        if (name) {
            PyUnicode_InternInPlace(&name);
            PyTuple_SET_ITEM(names, i, name);
        } else {
            Py_CLEAR(names);
        }
    }
    return names;
}

PyObject *tf_py_names_without(PyObject *names, Py_ssize_t position) {
    PyObject *rest = PyTuple_New(PyTuple_GET_SIZE(names) - 1);
    for (Py_ssize_t i = 0; rest && i < PyTuple_GET_SIZE(rest); i++)
        PyTuple_SET_ITEM(rest, i, Py_NewRef(PyTuple_GET_ITEM(names, i + (i >= position))));
    return rest;
}
