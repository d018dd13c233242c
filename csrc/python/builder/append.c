/* Tells what kind of thing a Python value is, and hands it to the file that stores that kind. */
#include "python/builder/node.h"

#include "python/cell.h"
#include "python/numpy_api.h"
#include "python/objects.h"
#include "python/stand_ins.h"

#include <math.h>

static int append_text(tf_py_node *node, PyObject *value) {
    if (tf_py_node_prepare(node, TF_STRING) < 0)
        return -1;
    if (node->id != TF_STRING)
        return tf_py_node_refuse(node, value);
    Py_ssize_t size = 0;
    const char *bytes = PyUnicode_AsUTF8AndSize(value, &size);
    if (bytes)
        return tf_py_node_append_bytes(node, bytes, size);
    if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
        return -1;
    PyErr_Clear();
    return tf_py_node_complain(node, PyExc_TypeError, value,
                               "holds a lone surrogate, which UTF-8 cannot; replace it, or store "
                               "the bytes of .encode(errors='surrogatepass')");
}

static int append_binary(tf_py_node *node, PyObject *value) {
    if (tf_py_node_prepare(node, TF_BINARY) < 0)
        return -1;
    if (node->id != TF_BINARY)
        return tf_py_node_refuse(node, value);
    const char *bytes =
        PyBytes_Check(value) ? PyBytes_AS_STRING(value) : PyByteArray_AS_STRING(value);
    return tf_py_node_append_bytes(node, bytes, Py_SIZE(value));
}

static int unsupported(const tf_py_node *node, PyObject *value) {
    return tf_py_node_complain(node, PyExc_TypeError, value,
                               "is of no type that a column holds; convert it to a number, str, "
                               "bytes, datetime, list, tuple or dict");
}

/* Appends, and takes over, a plainer value that stands for another. NULL is passed on. */
static int append_instead(tf_py_node *node, PyObject *plain) {
    int status = -1;
    if (plain && Py_EnterRecursiveCall(" while reading a value that contains itself") == 0) {
        status = tf_py_builder_append_any(node, plain);
        Py_LeaveRecursiveCall();
    }
    Py_XDECREF(plain);
    return status;
}

static int append_numpy_scalar(tf_py_node *node, PyObject *value) {
    if (PyArray_IsScalar(value, Bool))
        return tf_py_node_append_bool(node, PyArrayScalar_VAL(value, Bool) ? Py_True : Py_False);
    bool temporal = PyArray_IsScalar(value, Datetime) || PyArray_IsScalar(value, Timedelta);
    if (!temporal && PyArray_IsScalar(value, Integer))
        return append_instead(node, PyNumber_Index(value));
    if (PyArray_IsScalar(value, Float))
        return tf_py_node_append_float(node, value, PyArrayScalar_VAL(value, Float));
    if (PyArray_IsScalar(value, LongDouble)) { /* its .item() is itself */
        long double number = PyArrayScalar_VAL(value, LongDouble);
        if (isinf((double)number) && isfinite(number))
            return tf_py_node_complain(node, PyExc_OverflowError, value,
                                       "does not fit float64; scale it down");
        return tf_py_node_append_float(node, value, (double)number);
    }
    PyObject *item = PyObject_CallMethod(value, "item", NULL);
    /* A time that Python cannot hold comes as a bare count, which would pass for a number. */
    if (item && (PyArray_IsScalar(item, Generic) || (temporal && PyLong_Check(item)))) {
        Py_DECREF(item);
        return unsupported(node, value);
    }
    return append_instead(node, item);
}

/* tolist() would turn nanoseconds into ints, so times go by way of NumPy's scalars. */
static PyObject *plain_array(PyObject *value) {
    PyArrayObject *array = (PyArrayObject *)value;
    if (!PyArray_ISDATETIME(array))
        return PyObject_CallMethod(value, "tolist", NULL);
    if (PyArray_NDIM(array) > 0)
        return PySequence_List(value);
    return PyArray_ToScalar(PyArray_DATA(array), array);
}

static PyObject *plain_dict(PyObject *mapping) {
    PyObject *dict = PyDict_New();
    if (dict && PyDict_Merge(dict, mapping, 1) < 0)
        Py_CLEAR(dict);
    return dict;
}

/* Unlike PyDict_GetItemString, it does not take a MemoryError for a missing key. */
static PyObject *item_named(PyObject *dict, const char *name) {
    PyObject *key = PyUnicode_FromString(name);
    PyObject *item = key ? PyDict_GetItemWithError(dict, key) : NULL;
    Py_XDECREF(key);
    return item;
}

/* Borrowed, or NULL, perhaps with no exception: no value comes from a module never imported. */
static PyObject *loaded(const char *module_name, const char *attribute) {
    PyObject *module = item_named(PyImport_GetModuleDict(), module_name);
    return module && PyModule_Check(module) ? item_named(PyModule_GetDict(module), attribute)
                                            : NULL;
}

static int append_uncommon(tf_py_node *node, PyObject *value) {
    if (Py_IS_TYPE(value, tf_py_row_type))
        return append_instead(node, tf_py_row_to_dict((tf_py_row *)value));
    if (PyFloat_Check(value))
        return tf_py_node_append_float(node, value, PyFloat_AS_DOUBLE(value));
    tf_py_moment moment;
    int found = tf_py_moment_read(value, &moment);
    if (found)
        return found < 0 ? -1 : tf_py_node_append_moment(node, value, &moment);
    if (PyBytes_Check(value) || PyByteArray_Check(value))
        return append_binary(node, value);
    if (PyArray_IsScalar(value, Generic))
        return append_numpy_scalar(node, value);
    if (PyArray_Check(value))
        return append_instead(node, plain_array(value));
    if (tf_py_is_any_column(value))
        return append_instead(node, PySequence_List(value));
    if (PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_MAPPING))
        return append_instead(node, plain_dict(value));
    PyObject *decimal = loaded("decimal", "Decimal");
    if (decimal && PyType_Check(decimal) && PyObject_TypeCheck(value, (PyTypeObject *)decimal))
        return tf_py_node_append_decimal(node, value);
    if (!PyErr_Occurred() && value == loaded("pandas", "NA"))
        return tf_py_node_append_null(node);
    return PyErr_Occurred() ? -1 : unsupported(node, value);
}

static int append(tf_py_node *node, PyObject *value) {
    if (PyFloat_CheckExact(value))
        return tf_py_node_append_float(node, value, PyFloat_AS_DOUBLE(value));
    if (PyLong_Check(value))
        return PyBool_Check(value) ? tf_py_node_append_bool(node, value)
                                   : tf_py_node_append_int(node, value);
    if (value == Py_None)
        return tf_py_node_append_null(node);
    if (PyUnicode_Check(value))
        return append_text(node, value);
    if (PyTuple_Check(value))
        return tf_py_node_append_tuple(node, value);
    if (PyList_Check(value))
        return tf_py_node_append_list(node, value);
    if (PyDict_CheckExact(value))
        return tf_py_node_append_dict(node, value);
    return append_uncommon(node, value);
}

int tf_py_builder_append_any(tf_py_builder *builder, PyObject *value) {
    Py_INCREF(value); /* Python code may take it out of the container that lent it */
    int status = append(builder, value);
    Py_DECREF(value);
    return status;
}
