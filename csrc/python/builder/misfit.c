/* The messages about values that do not fit: where, what, and the remedy. */
#include "python/builder/node.h"

#include "python/dtype.h"

enum { MOST_SHOWN = 60 };

/* Subscripts from the row's value down to the part that `node` is at, such as ['a'][2]. */
static PyObject *path_to(const tf_py_node *node) {
    const tf_py_node *parent = node->parent;
    if (!parent)
        return PyUnicode_FromString("");
    PyObject *above = path_to(parent), *path = NULL;
    if (!above)
        return NULL;
    if (parent->id != TF_STRUCT) {
        int64_t item = node->length - ((const int64_t *)parent->slots)[parent->length];
        path = PyUnicode_FromFormat(parent->id == TF_MAP ? "%U[entry %lld]" : "%U[%lld]", above,
                                    (long long)item);
    } else if (parent->parent && parent->parent->id == TF_MAP) {
        path = PyUnicode_FromFormat("%U.%U", above, node->name);
    } else {
        path = PyUnicode_FromFormat("%U[%R]", above, node->name);
    }
    Py_DECREF(above);
    return path;
}

static PyObject *place_of(const tf_py_node *node) {
    const tf_py_node *root = node;
    while (root->parent)
        root = root->parent;
    long long row = root->length;
    PyObject *path = path_to(node), *place = NULL;
    const char *at = node == root ? "" : ", at ";
    if (path && root->name)
        place = PyUnicode_FromFormat("column %R, row %lld%s%U", root->name, row, at, path);
    else if (path)
        place = PyUnicode_FromFormat("row %lld%s%U", row, at, path);
    Py_XDECREF(path);
    return place;
}

/* A repr may be long, or fail, as that of an int with thousands of digits does. */
static PyObject *describe(PyObject *value) {
    if (!value)
        return PyUnicode_FromString("the value");
    PyObject *text = PyObject_Repr(value);
    if (!text) {
        if (!PyErr_ExceptionMatches(PyExc_Exception))
            return NULL;
        PyErr_Clear();
        return PyUnicode_FromFormat("the %s", Py_TYPE(value)->tp_name);
    }
    const char *more = PyUnicode_GET_LENGTH(text) > MOST_SHOWN ? "..." : "";
    Py_SETREF(text, PyUnicode_Substring(text, 0, MOST_SHOWN));
    if (text)
        Py_SETREF(text, PyUnicode_FromFormat("%U%s (%s)", text, more, Py_TYPE(value)->tp_name));
    return text;
}

int tf_py_node_complain(const tf_py_node *node, PyObject *exception, PyObject *value,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *complaint = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    PyObject *place = complaint ? place_of(node) : NULL;
    PyObject *shown = place ? describe(value) : NULL;
    if (shown)
        PyErr_Format(exception, "%U: %U %U", place, shown, complaint);
    Py_XDECREF(shown);
    Py_XDECREF(place);
    Py_XDECREF(complaint);
    return -1;
}

int tf_py_node_refuse(const tf_py_node *node, PyObject *value) {
    if (node->inferring)
        return tf_py_node_complain(
            node, PyExc_TypeError, value,
            "does not fit among the %s values before it; convert them all to one type, and use "
            "None where one is missing",
            node->overflow ? "int" : tf_type_name(node->id));
    PyObject *dtype = tf_py_dtype_wrap(node->type);
    if (!dtype)
        return -1;
    bool real = value && PyFloat_Check(value) && tf_type_is_integer(node->id);
    tf_py_node_complain(node, PyExc_TypeError, value, "does not fit %.200R; %s", dtype,
                        real ? "convert it with int() or round(), or choose a float dtype"
                             : "convert it, or choose another dtype");
    Py_DECREF(dtype);
    return -1;
}
