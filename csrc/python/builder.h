/*
 * Python values to a column, one at a time, of a given type or of the type that they imply.
 *
 *     tf_py_builder builder;
 *     int status = tf_py_builder_init(&builder, type, n_rows);
 *     while (status == 0 && ...)
 *         status = tf_py_builder_append(&builder, value);
 *     tf_column *column = status == 0 ? tf_py_builder_finish(&builder) : NULL;
 *     tf_py_builder_clear(&builder);
 *
 * After a failure or a finish, only clear may follow. A builder must not be moved: it is the root
 * of a tree with one node for each level of the type. Appending may run Python code.
 */
#ifndef TF_PYTHON_BUILDER_H
#define TF_PYTHON_BUILDER_H

#include "python/binding.h"

typedef struct tf_py_builder tf_py_builder;

struct tf_py_builder {
    PyTypeObject *quick; /* values of exactly this class may be stored inline; or NULL */
    int64_t length, capacity;
    void *slots;         /* the bytes of `values` */
    tf_buffer *validity; /* made at the first null, with the rows to come marked valid */
    tf_buffer *values, *data;
    int64_t expected_rows;

    const tf_type *type; /* given, or implied so far; NULL while a nested type is inferred */
    tf_type_id id;
    bool inferring;

    /* The caller may set these two, borrowed, after init. */
    PyObject *name;            /* for messages: the column's; below the root, the field's (owned) */
    const tf_type *field_type; /* of every field, when a struct is inferred */

    tf_py_builder *parent, **children;
    int64_t n_children;
    int64_t n_below;     /* of the root: how many other nodes there are */
    PyObject *positions; /* of a struct: a dict from name to child */

    /* What inference remembers. */
    PyObject *last_class; /* of the last tuple; or the last tzinfo */
    PyObject *last_names; /* the field names of that tuple */
    PyObject *overflow;   /* the exception for a huge int, due unless a float turns up */
    int64_t extent;       /* 1 + the size of plain tuples; or a decimal's digits before the point */
};

/* A NULL type is inferred. `expected_rows` need not be right. */
int tf_py_builder_init(tf_py_builder *builder, const tf_type *type, int64_t expected_rows);
tf_column *tf_py_builder_finish(tf_py_builder *builder);
void tf_py_builder_clear(tf_py_builder *builder);

/* Values are borrowed. A misfit raises OverflowError or TypeError, naming the row. */
int tf_py_builder_append_any(tf_py_builder *builder, PyObject *value);

/* Appends every item of a list or a tuple. */
int tf_py_builder_extend(tf_py_builder *builder, PyObject *sequence);

/* `column` as `type`, by the same rules, but keeping nanoseconds. `name` may be NULL. */
tf_column *tf_py_column_convert(const tf_column *column, const tf_type *type, PyObject *name);

/* Reads an int, unless it needs more than 64 bits. */
TF_INLINE bool tf_py_int_read(PyObject *value, int64_t *result) {
    PyLongObject *number = (PyLongObject *)value;
#if PY_VERSION_HEX >= 0x030C0000
    if (PyUnstable_Long_IsCompact(number)) {
        *result = PyUnstable_Long_CompactValue(number);
        return true;
    }
#else
    if (Py_SIZE(value) >= -1 && Py_SIZE(value) <= 1) {
        *result = Py_SIZE(value) * (int64_t)number->ob_digit[0];
        return true;
    }
#endif
    int overflow = 0;
    *result = PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
}

TF_INLINE bool tf_py_builder_put_float32(tf_py_builder *builder, double number) {
    ((float *)builder->slots)[builder->length] = (float)number;
    return isfinite((float)number);
}

TF_INLINE bool tf_py_builder_put_ascii(tf_py_builder *builder, PyObject *text) {
    int64_t *offsets = (int64_t *)builder->slots + builder->length;
    int64_t size = PyUnicode_GET_LENGTH(text);
    if (!PyUnicode_IS_COMPACT_ASCII(text) || offsets[0] + size > builder->data->size)
        return false;
    memcpy((char *)tf_buffer_host(builder->data) + offsets[0], PyUnicode_DATA(text), (size_t)size);
    offsets[1] = offsets[0] + size;
    return true;
}

/* tf_py_builder_append_any, with floats, ints, bools and ASCII text inline. */
TF_INLINE int tf_py_builder_append(tf_py_builder *builder, PyObject *value) {
    int64_t row = builder->length;
    if (TF_UNLIKELY(!Py_IS_TYPE(value, builder->quick) || row >= builder->capacity))
        return tf_py_builder_append_any(builder, value);
    bool stored = true;
    if (builder->id == TF_FLOAT64)
        ((double *)builder->slots)[row] = PyFloat_AS_DOUBLE(value);
    else if (builder->id == TF_INT64)
        stored = tf_py_int_read(value, (int64_t *)builder->slots + row);
    else if (builder->id == TF_FLOAT32)
        stored = tf_py_builder_put_float32(builder, PyFloat_AS_DOUBLE(value));
    else if (builder->id == TF_BOOL)
        tf_bits_set(builder->slots, row, value == Py_True);
    else
        stored = tf_py_builder_put_ascii(builder, value);
    if (TF_UNLIKELY(!stored))
        return tf_py_builder_append_any(builder, value);
    builder->length = row + 1;
    return 0;
}

#endif
