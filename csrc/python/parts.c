/*
 * Columns taken apart into buffers and put together again, for the adapters written in Python.
 * A type is named by its Arrow format. Whatever is put together is validated.
 */
#include "python/module.h"

#include "column/arrow_decode.h"
#include "column/arrow_format.h"
#include "column/sentinel.h"
#include "column/share.h"
#include "column/validate.h"
#include "python/buffers.h"
#include "python/objects.h"
#include "python/stand_ins.h"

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
    PyThreadState *state = tf_py_unlock(whole->offset > 0 ? whole->length : 0);
    tf_column *column = tf_column_trim(whole, &error);
    tf_py_relock(state);
    if (!column)
        return tf_py_raise(&error);
    PyObject *parts =
        Py_BuildValue("(NLNNNN)", format_of(column->type), (long long)column->length,
                      tf_py_buffer_wrap(column->validity), tf_py_buffer_wrap(column->values),
                      tf_py_buffer_wrap(column->data), children_by_name(column));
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
    if (tf_py_buffer_unwrap(validity, 1, &column->validity) < 0 ||
        tf_py_buffer_unwrap(values, tf_column_alignment(type), &column->values) < 0 ||
        tf_py_buffer_unwrap(data, 1, &column->data) < 0)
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
    return tf_py_relock_column(state, column, &error);
}

static PyObject *sentinels_to_nulls(PyObject *Py_UNUSED(module), PyObject *argument) {
    const tf_column *given = column_of(argument);
    if (!given)
        return NULL;
    if (given->null_count > 0)
        return PyErr_Format(PyExc_ValueError, "expected a column without nulls");
    tf_error error;
    PyThreadState *state = tf_py_unlock(given->length);
    tf_column *column = tf_column_sentinels_to_nulls(given, &error);
    return tf_py_relock_column(state, column, &error);
}

static PyMethodDef functions[] = {
    {"column_parts", column_parts, METH_O,
     "column_parts(column, /)\n--\n\n"
     "The arguments of column_from_parts, holding the column's own rows alone."},
    {"column_from_parts", column_from_parts, METH_VARARGS,
     "column_from_parts(format, length, validity, values, data=None, children={}, /)\n--\n\n"
     "A column that shares these buffers."},
    {"decode_dictionary", decode_dictionary, METH_VARARGS,
     "decode_dictionary(indices, values, /)\n--\n\nThe values at the indices; null for a null."},
    {"sentinels_to_nulls", sentinels_to_nulls, METH_O,
     "sentinels_to_nulls(column, /)\n--\n\nA column without nulls, with nulls for NaN and NaT."},
    {0},
};

int tf_py_parts_init(PyObject *module) {
    return tf_py_add_kernels(module, functions);
}
