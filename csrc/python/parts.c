/*
 * Columns taken apart into buffers and put together again, for the adapters written in Python.
 * A type is named by its Arrow format. Whatever is put together is validated.
 */
#include "python/numpy_api.h"

#include "column/arrow_decode.h"
#include "column/arrow_format.h"
#include "column/copy.h"
#include "column/share.h"
#include "column/validate.h"
#include "python/borrow.h"
#include "python/module.h"
#include "python/objects.h"

/* _core.Buffer: a tf_buffer, which Python may read through the buffer protocol. */
typedef struct {
    PyObject_HEAD
    tf_buffer *buffer;
} buffer_object;

static PyTypeObject *buffer_type;

static void buffer_dealloc(PyObject *self) {
    tf_buffer_release(((buffer_object *)self)->buffer);
    tf_py_object_free(self);
}

static int buffer_get(PyObject *self, Py_buffer *view, int flags) {
    const tf_buffer *buffer = ((buffer_object *)self)->buffer;
    return PyBuffer_FillInfo(view, self, tf_buffer_host(buffer), buffer->size, 1, flags);
}

/* Retains `buffer`. None for NULL. */
static PyObject *buffer_wrap(tf_buffer *buffer) {
    if (!buffer)
        Py_RETURN_NONE;
    buffer_object *self = PyObject_New(buffer_object, buffer_type);
    if (self)
        self->buffer = tf_buffer_retain(buffer);
    return (PyObject *)self;
}

/* Shares the memory of `object` if it is aligned, and copies it if not. NULL for None. */
static int buffer_unwrap(PyObject *object, int64_t alignment, tf_buffer **out) {
    if (object == Py_None)
        return 0;
    tf_buffer *owner = Py_IS_TYPE(object, buffer_type)
                           ? tf_buffer_retain(((buffer_object *)object)->buffer)
                           : tf_py_borrow(object);
    if (!owner)
        return -1;
    tf_error error;
    tf_status status =
        tf_share_bytes(owner, tf_buffer_host(owner), owner->size, alignment, out, &error);
    tf_buffer_release(owner);
    return status ? (tf_py_raise(&error), -1) : 0;
}

static PyObject *copy_matrix(const tf_matrix *matrix) {
    tf_error error;
    tf_buffer **buffers = (tf_buffer **)tf_alloc_zeroed(matrix->n_columns, sizeof(void *), &error);
    if (!buffers)
        return tf_py_raise(&error);
    PyThreadState *state = tf_py_unlock(matrix->n_rows * matrix->n_columns);
    tf_status status = tf_copy_columns(matrix, buffers, &error);
    tf_py_relock(state);

    PyObject *result = status ? tf_py_raise(&error) : PyList_New(matrix->n_columns);
    for (int64_t k = 0; k < matrix->n_columns; k++) {
        PyObject *item = result ? buffer_wrap(buffers[k]) : NULL;
        if (item)
            PyList_SET_ITEM(result, k, item);
        else
            Py_CLEAR(result);
        tf_buffer_release(buffers[k]);
    }
    tf_free((void *)buffers);
    return result;
}

static PyObject *copy_columns(PyObject *Py_UNUSED(module), PyObject *argument) {
    PyArrayObject *array = (PyArrayObject *)argument;
    int n_dimensions = PyArray_Check(argument) ? PyArray_NDIM(array) : 0;
    int64_t width = n_dimensions == 1 || n_dimensions == 2 ? PyArray_ITEMSIZE(array) : 0;
    if (width != 1 && width != 2 && width != 4 && width != 8)
        return PyErr_Format(PyExc_TypeError, "expected a vector or a matrix of numbers");
    bool vector = n_dimensions == 1;
    return copy_matrix(&(tf_matrix){.data = PyArray_DATA(array),
                                    .width = width,
                                    .n_rows = PyArray_DIM(array, 0),
                                    .n_columns = vector ? 1 : PyArray_DIM(array, 1),
                                    .row_stride = PyArray_STRIDE(array, 0),
                                    .column_stride = vector ? 0 : PyArray_STRIDE(array, 1)});
}

static PyObject *children_by_name(const tf_column *column) {
    PyObject *children = PyDict_New();
    for (int64_t i = 0; children && i < column->type->n_fields; i++) {
        const tf_field *field = &column->type->fields[i];
        PyObject *name = PyUnicode_FromStringAndSize(field->name, field->name_size);
        PyObject *child = name ? tf_py_column_wrap(tf_column_retain(column->children[i])) : NULL;
        if (!child || PyDict_SetItem(children, name, child) < 0)
            Py_CLEAR(children);
        Py_XDECREF(child);
        Py_XDECREF(name);
    }
    return children;
}

static const tf_column *column_of(PyObject *object) {
    if (Py_IS_TYPE(object, tf_py_column_type))
        return ((tf_py_column *)object)->column;
    PyErr_Format(PyExc_TypeError, "expected a Column, not %s", Py_TYPE(object)->tp_name);
    return NULL;
}

static PyObject *format_of(const tf_type *type) {
    return PyUnicode_FromFormat("%s%s", tf_arrow_format_of(type), type->zone ? type->zone : "");
}

static PyObject *column_parts(PyObject *Py_UNUSED(module), PyObject *argument) {
    const tf_column *whole = column_of(argument);
    if (!whole)
        return NULL;
    tf_error error;
    tf_column *column = tf_column_trim(whole, &error);
    if (!column)
        return tf_py_raise(&error);
    PyObject *parts = Py_BuildValue("(NLNNNN)", format_of(column->type), (long long)column->length,
                                    buffer_wrap(column->validity), buffer_wrap(column->values),
                                    buffer_wrap(column->data), children_by_name(column));
    tf_column_release(column);
    return parts;
}

/* A column with its type and children, but no buffers yet. */
static tf_column *column_over(const char *format, int64_t length, PyObject *children) {
    tf_error error;
    Py_ssize_t n_children = children ? PyDict_GET_SIZE(children) : 0, count = 0, at = 0;
    tf_field *fields = tf_alloc(n_children, sizeof *fields, &error);
    if (!fields)
        return tf_py_raise(&error);
    PyObject *name = NULL, *child = NULL;
    for (; count < n_children && PyDict_Next(children, &at, &name, &child); count++) {
        Py_ssize_t size = 0;
        const char *text = PyUnicode_AsUTF8AndSize(name, &size);
        const tf_column *field = text ? column_of(child) : NULL;
        if (!field) {
            tf_free(fields);
            return NULL;
        }
        fields[count] = (tf_field){text, size, field->type};
    }
    const tf_type *type = tf_arrow_format_type(format, fields, count, &error);
    tf_column *column = type ? tf_column_new(type, length, &error) : NULL;
    tf_type_release(type);
    tf_free(fields);
    if (!column)
        return tf_py_raise(&error);

    /* Another format of the same type would mean another layout. */
    const char *own = tf_arrow_format_of(column->type);
    bool fits = strncmp(format, own, strlen(own)) == 0;
    at = 0;
    for (Py_ssize_t i = 0; fits && i < count && PyDict_Next(children, &at, &name, &child); i++) {
        column->children[i] = tf_column_retain(((tf_py_column *)child)->column);
        fits = tf_type_equal(column->children[i]->type, column->type->fields[i].type);
    }
    if (fits)
        return column;
    tf_column_release(column);
    PyErr_Format(PyExc_ValueError, "the format '%s' is not the layout of these parts", format);
    return NULL;
}

static int store_buffers(tf_column *column, PyObject *validity, PyObject *values, PyObject *data) {
    const tf_type *type = column->type;
    bool has_values = type->id != TF_NULL && type->id != TF_STRUCT;
    if ((!has_values && values != Py_None) || (!tf_type_has_data(type->id) && data != Py_None)) {
        PyErr_Format(PyExc_ValueError, "too many buffers for type %s", tf_type_name(type->id));
        return -1;
    }
    if (buffer_unwrap(validity, 1, &column->validity) < 0 ||
        buffer_unwrap(values, tf_column_alignment(type), &column->values) < 0 ||
        buffer_unwrap(data, 1, &column->data) < 0)
        return -1;
    tf_error error;
    PyThreadState *state = tf_py_unlock(type->width > 0 ? 0 : column->length);
    tf_status status = tf_column_validate(column, &error);
    tf_py_relock(state);
    if (status)
        return tf_py_raise(&error), -1;
    tf_column_set_validity(column, tf_buffer_retain(column->validity));
    return 0;
}

static PyObject *column_from_parts(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *format = NULL;
    long long length = 0;
    PyObject *validity = NULL, *values = NULL, *data = Py_None, *children = NULL;
    if (!PyArg_ParseTuple(args, "sLOO|OO!:column_from_parts", &format, &length, &validity, &values,
                          &data, &PyDict_Type, &children))
        return NULL;
    tf_column *column = column_over(format, length, children);
    if (column && store_buffers(column, validity, values, data) < 0) {
        tf_column_release(column);
        return NULL;
    }
    return tf_py_column_wrap(column);
}

static PyObject *decode_dictionary(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_column *indices = NULL, *values = NULL;
    if (!PyArg_ParseTuple(args, "O!O!:decode_dictionary", tf_py_column_type, &indices,
                          tf_py_column_type, &values))
        return NULL;
    if (!tf_type_is_integer(indices->column->type->id))
        return PyErr_Format(PyExc_TypeError, "dictionary indices must be integers");
    tf_error error;
    PyThreadState *state = tf_py_unlock(indices->column->length);
    tf_column *column = tf_decode_dictionary(indices->column, values->column, &error);
    tf_py_relock(state);
    return column ? tf_py_column_wrap(column) : tf_py_raise(&error);
}

static PyMethodDef functions[] = {
    {"copy_columns", copy_columns, METH_O,
     "copy_columns(array, /)\n--\n\nA Buffer with a copy of each column of a vector or a matrix."},
    {"column_parts", column_parts, METH_O,
     "column_parts(column, /)\n--\n\n"
     "The arguments of column_from_parts, holding the column's own rows alone."},
    {"column_from_parts", column_from_parts, METH_VARARGS,
     "column_from_parts(format, length, validity, values, data=None, children={}, /)\n--\n\n"
     "A column that shares these buffers."},
    {"decode_dictionary", decode_dictionary, METH_VARARGS,
     "decode_dictionary(indices, values, /)\n--\n\nThe values at the indices; null for a null."},
    {0},
};

int tf_py_parts_init(PyObject *module) {
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)buffer_dealloc},
        {Py_bf_getbuffer, (void *)buffer_get},
        {0},
    };
    static PyType_Spec spec = {.name = "torchframe._core.Buffer",
                               .basicsize = sizeof(buffer_object),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               .slots = slots};
    if (tf_py_type_add(module, &spec, &buffer_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
