#include "python/cell.h"

#include "python/signals.h"
#include "python/temporal.h"

static PyObject *text_cell(const tf_column *column, int64_t row) {
    const int64_t *offsets = tf_column_offsets(column) + row;
    int64_t size = offsets[1] - offsets[0];
    const char *bytes = size ? (const char *)tf_buffer_host(column->data) + offsets[0] : "";
    return column->type->id == TF_STRING ? PyUnicode_DecodeUTF8(bytes, size, NULL)
                                         : PyBytes_FromStringAndSize(bytes, size);
}

PyObject *tf_py_decimal_class(void) {
    static PyObject *class;
    if (!class) {
        PyObject *module = PyImport_ImportModule("decimal");
        Py_XSETREF(class, module ? PyObject_GetAttrString(module, "Decimal") : NULL);
        Py_XDECREF(module);
    }
    return class;
}

/* Goes through text, which Decimal reads exactly whatever the context's precision. */
static PyObject *decimal_cell(const tf_column *column, int64_t row) {
    uint32_t limbs[8];
    int width = column->type->width, n_limbs = width / 4;
    memcpy(limbs, (const char *)tf_column_values(column) + row * width, (size_t)width);
    bool negative = limbs[n_limbs - 1] >> 31;
    for (int i = 0, carry = 1; negative && i < n_limbs; i++) {
        limbs[i] = ~limbs[i] + (uint32_t)carry;
        carry &= limbs[i] == 0;
    }

    char digits[80] = {0}, *first = &digits[79];
    while (n_limbs > 0) {
        uint64_t rest = 0;
        for (int i = n_limbs - 1; i >= 0; i--) {
            rest = rest << 32 | limbs[i];
            limbs[i] = (uint32_t)(rest / 10);
            rest %= 10;
        }
        *--first = (char)('0' + rest);
        while (n_limbs > 0 && limbs[n_limbs - 1] == 0)
            n_limbs--;
    }
    PyObject *class = tf_py_decimal_class();
    return class ? PyObject_CallFunction(class, "N",
                                         PyUnicode_FromFormat("%s%sE%d", negative ? "-" : "", first,
                                                              -column->type->scale))
                 : NULL;
}

/* Takes over `key`, which may be NULL with an exception. */
static int set_cell(PyObject *dict, PyObject *key, const tf_column *column, int64_t row) {
    PyObject *value = key ? tf_py_cell_any(column, row) : NULL;
    int status = value ? PyDict_SetItem(dict, key, value) : -1;
    Py_XDECREF(key);
    Py_XDECREF(value);
    return status;
}

static PyObject *struct_cell(const tf_column *column, int64_t row) {
    PyObject *dict = PyDict_New();
    for (int64_t i = 0; dict && i < column->type->n_fields; i++) {
        const tf_field *field = &column->type->fields[i];
        PyObject *name = PyUnicode_DecodeUTF8(field->name, field->name_size, NULL);
        if (set_cell(dict, name, column->children[i], column->offset + row) < 0)
            Py_CLEAR(dict);
    }
    return dict;
}

static PyObject *map_cell(const tf_column *column, int64_t row) {
    const tf_column *entries = column->children[0], *keys = entries->children[0];
    int64_t start = tf_column_offsets(column)[row],
            count = tf_column_offsets(column)[row + 1] - start;
    if (count > 0 && keys->type->depth > 0)
        return PyErr_Format(PyExc_TypeError,
                            "a dict cannot hold a Map whose keys are of type %s; to_arrow() can",
                            tf_type_name(keys->type->id));
    PyObject *dict = PyDict_New();
    for (int64_t i = 0; dict && i < count; i++) {
        int64_t at = entries->offset + start + i;
        if (tf_py_signals_handle_at(at) < 0 ||
            set_cell(dict, tf_py_cell_any(keys, at), entries->children[1], at) < 0)
            Py_CLEAR(dict);
    }
    if (dict && PyDict_GET_SIZE(dict) != count) {
        Py_CLEAR(dict);
        PyErr_SetString(PyExc_ValueError,
                        "a dict cannot hold a Map that repeats a key; to_arrow() can");
    }
    return dict;
}

PyObject *tf_py_cell_any(const tf_column *column, int64_t row) {
    if (!tf_column_is_valid(column, row))
        Py_RETURN_NONE;
    switch (column->type->id) {
    case TF_BOOL:
        return Py_NewRef(
            tf_bits_get(tf_buffer_host(column->values), column->offset + row) ? Py_True : Py_False);
    case TF_INT8:
    case TF_INT16:
    case TF_INT32:
    case TF_INT64:
    case TF_UINT8:
    case TF_UINT16:
    case TF_UINT32:
        return PyLong_FromLongLong(tf_column_integer(column, row));
    case TF_UINT64:
        return PyLong_FromUnsignedLongLong(((const uint64_t *)tf_column_values(column))[row]);
    case TF_FLOAT32:
        return PyFloat_FromDouble(((const float *)tf_column_values(column))[row]);
    case TF_FLOAT64:
        return PyFloat_FromDouble(((const double *)tf_column_values(column))[row]);
    case TF_STRING:
    case TF_BINARY:
        return text_cell(column, row);
    case TF_LIST:
        return tf_py_cells(column->children[0], tf_column_offsets(column)[row],
                           tf_column_offsets(column)[row + 1]);
    case TF_MAP:
        return map_cell(column, row);
    case TF_STRUCT:
        return struct_cell(column, row);
    default:
        return tf_py_is_temporal(column->type) ? tf_py_temporal_cell(column, row)
                                               : decimal_cell(column, row);
    }
}

PyObject *tf_py_cells(const tf_column *column, int64_t start, int64_t end) {
    PyObject *list = PyList_New(end - start);
    for (int64_t row = start; list && row < end; row++) {
        PyObject *value = tf_py_signals_handle_at(row) < 0 ? NULL : tf_py_cell(column, row);
        if (value)
            PyList_SET_ITEM(list, row - start, value);
        else
            Py_CLEAR(list);
    }
    return list;
}
