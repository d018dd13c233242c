/* The Column type. */
#include "python/cell.h"
#include "python/construct.h"
#include "python/dtype.h"
#include "python/hints.h"
#include "python/module.h"
#include "python/objects.h"
#include "python/subset.h"

PyTypeObject *tf_py_column_type;

static tf_column *column_of(PyObject *self) {
    return ((tf_py_column *)self)->column;
}

PyObject *tf_py_column_wrap(tf_column *column) {
    tf_py_column *self = column ? PyObject_New(tf_py_column, tf_py_column_type) : NULL;
    if (self)
        self->column = column;
    else
        tf_column_release(column);
    return (PyObject *)self;
}

static void column_dealloc(PyObject *self) {
    tf_column_release(column_of(self));
    tf_py_object_free(self);
}

static Py_ssize_t column_length(PyObject *self) {
    return column_of(self)->length;
}

static int column_bool(PyObject *Py_UNUSED(self)) {
    PyErr_SetString(PyExc_ValueError,
                    "the truth value of a Column is ambiguous; combine masks with &, | and ~, or "
                    "test len(column), any(column) or all(column)");
    return -1;
}

static PyObject *column_item(PyObject *self, Py_ssize_t row) {
    if (row < 0 || row >= column_length(self))
        return PyErr_Format(PyExc_IndexError, "position out of range");
    return tf_py_cell(column_of(self), row);
}

static PyObject *column_subscript(PyObject *self, PyObject *key) {
    if (!tf_py_is_position(key))
        return tf_py_subset(self, key);
    int64_t row = tf_py_position(key, column_length(self), "rows");
    return row < 0 ? NULL : tf_py_cell(column_of(self), row);
}

static PyObject *column_to_pylist(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return tf_py_cells(column_of(self), 0, column_length(self));
}

static PyObject *column_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return tf_py_dtype_wrap(column_of(self)->type);
}

static PyObject *column_null_count(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLongLong(column_of(self)->null_count);
}

static PyObject *column_shape(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("(n)", column_length(self));
}

static PyObject *column_device(PyObject *Py_UNUSED(self), void *Py_UNUSED(closure)) {
    return PyUnicode_FromString("cpu");
}

static PyMethodDef methods[] = {
    {"to_pylist", column_to_pylist, METH_NOARGS,
     "to_pylist($self)\n--\n\nThe values as a list, with None for null."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"dtype", column_dtype, .doc = "The type of the values."},
    {"null_count", column_null_count, .doc = "How many values are null. NaN is not null."},
    {"shape", column_shape, .doc = "The length, as a tuple."},
    {"device", column_device, .doc = "Where the values are held."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Column(data, dtype=None, *, device='cpu', copy=True)\n--\n\n"
                "An immutable run of values of one type, any of which may be null.\n\n"
                "`data` is a sequence, an iterator, an array, a tensor or Arrow data. With\n"
                "`copy=False`, the memory of an array is shared where its layout allows."},
    {Py_tp_new, tf_py_construct},
    {Py_tp_dealloc, column_dealloc},
    {Py_tp_getattro, tf_py_attribute_or_hint},
    {Py_tp_hash, PyObject_HashNotImplemented},
    {Py_tp_iter, tf_py_iterate},
    {Py_tp_methods, methods},
    {Py_tp_getset, attributes},
    {Py_nb_bool, column_bool},
    {Py_sq_length, column_length},
    {Py_sq_item, column_item},
    {Py_mp_subscript, column_subscript},
    {0},
};

static PyType_Spec spec = {
    .name = "torchframe.Column",
    .basicsize = sizeof(tf_py_column),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

int tf_py_column_init(PyObject *module) {
    if (tf_py_type_add(module, &spec, &tf_py_column_type) < 0)
        return -1;
    tf_py_column_type->tp_vectorcall = tf_py_column_construct;
    return 0;
}
