#include "python/rows/outputs.h"

#include "python/cell.h"
#include "python/numpy_api.h"
#include "vm/numbers.h"

/* A leaf holds the widest kind that the function may return there. */
typedef enum { BOOL, INT, FLOAT, OTHER } kind;

static bool flag(tf_column *const *outputs, int output, int64_t row, bool if_none) {
    return output < 0 ? if_none : tf_bits_get(tf_buffer_host(outputs[output]->values), row);
}

static void set_flag(tf_column *const *outputs, int output, int64_t row, bool value) {
    if (output >= 0)
        tf_bits_set(tf_buffer_host(outputs[output]->values), row, value);
}

/* ---- Boxing ---- */

static PyObject *box_leaf(const tf_py_leaf *leaf, tf_column *const *outputs, int64_t row) {
    if (!tf_column_is_valid(outputs[leaf->values], row)) /* its nulls are not yet counted */
        Py_RETURN_NONE;
    PyObject *value = tf_py_cell(outputs[leaf->values], row);
    if (value && flag(outputs, leaf->narrower[BOOL], row, false))
        Py_SETREF(value, PyBool_FromLong(PyObject_IsTrue(value)));
    else if (value && flag(outputs, leaf->narrower[INT], row, false))
        Py_SETREF(value, PyNumber_Long(value));
    return value;
}

static PyObject *box_item(const tf_py_item *item, tf_column *const *outputs, int64_t row) {
    if (item->record_type == Py_None)
        return box_leaf(item->leaves, outputs, row);
    if (!flag(outputs, item->has_record, row, true))
        Py_RETURN_NONE;
    bool is_dict = item->record_type == (PyObject *)&PyDict_Type;
    PyObject *record = is_dict ? PyDict_New() : PyTuple_New(item->n_leaves);
    for (int i = 0; record && i < item->n_leaves; i++) {
        PyObject *value = box_leaf(&item->leaves[i], outputs, row);
        if (!value || (is_dict ? PyDict_SetItem(record, PyTuple_GET_ITEM(item->names, i), value)
                               : PyTuple_SetItem(record, i, Py_NewRef(value))) < 0)
            Py_CLEAR(record);
        Py_XDECREF(value);
    }
    if (record && !is_dict && item->record_type != (PyObject *)&PyTuple_Type)
        Py_SETREF(record, PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "OO",
                                              item->record_type, record));
    return record;
}

PyObject *tf_py_outputs_box(const tf_py_plan *plan, tf_column *const *outputs, int64_t row) {
    if (plan->mode != TF_PY_FLATMAP)
        return box_item(plan->items, outputs, row);
    int count = 0;
    while (count < plan->n_items && flag(outputs, plan->items[count].present, row, true))
        count++;
    PyObject *items = PyTuple_New(count);
    for (int i = 0; items && i < count; i++) {
        PyObject *item = box_item(&plan->items[i], outputs, row);
        if (item)
            PyTuple_SET_ITEM(items, i, item);
        else
            Py_CLEAR(items);
    }
    return items;
}

/* ---- Patching ---- */

static kind unbox(PyObject *value, tf_scalar *number) {
    if (PyFloat_CheckExact(value) || Py_IS_TYPE(value, &PyDoubleArrType_Type)) {
        number->f = PyFloat_AS_DOUBLE(value);
        return FLOAT;
    }
    if (Py_IS_TYPE(value, &PyBoolArrType_Type) || Py_IS_TYPE(value, &PyInt64ArrType_Type)) {
        bool is_bool = Py_IS_TYPE(value, &PyBoolArrType_Type);
        number->i = is_bool ? PyArrayScalar_VAL(value, Bool) : PyArrayScalar_VAL(value, Int64);
        return is_bool ? BOOL : INT;
    }
    if (!PyLong_CheckExact(value) && !PyBool_Check(value))
        return OTHER;
    int overflow = 0;
    number->i = PyLong_AsLongLongAndOverflow(value, &overflow);
    return overflow ? OTHER : PyBool_Check(value) ? BOOL : INT;
}

static int set_valid(tf_column *column, int64_t row, bool valid) {
    if (!valid && !column->validity) {
        tf_error error;
        column->validity = tf_buffer_new(tf_bits_words(column->length), 8, &error);
        if (!column->validity)
            return tf_py_raise(&error), -1;
        memset(tf_buffer_host(column->validity), 0xff, (size_t)column->validity->size);
    }
    if (column->validity)
        tf_bits_set(tf_buffer_host(column->validity), row, valid);
    return 1;
}

static int patch_leaf(const tf_py_leaf *leaf, bool typed, tf_column *const *outputs, int64_t row,
                      PyObject *value) {
    tf_column *column = outputs[leaf->values];
    tf_type_id type = column->type->id;
    kind widest = type == TF_BOOL ? BOOL : tf_type_is_float(type) ? FLOAT : INT;
    tf_scalar number = {0};
    kind actual = value == Py_None ? widest : unbox(value, &number);
    if (actual > widest || (actual < widest && !typed && leaf->narrower[actual] < 0))
        return 0;
    if (widest == FLOAT && actual != FLOAT && !tf_int_as_float(number, number, &number))
        return 0;
    if (type == TF_BOOL)
        set_flag(outputs, leaf->values, row, number.i);
    else if (!tf_number_set(type, tf_buffer_host(column->values), row, number) ||
             (type == TF_UINT64 && number.i < 0))
        return 0;
    set_flag(outputs, leaf->narrower[BOOL], row, actual == BOOL);
    set_flag(outputs, leaf->narrower[INT], row, actual == INT);
    return set_valid(column, row, value != Py_None);
}

/* Borrowed; or NULL, if a dict's next key is not the one expected. */
static PyObject *next_field(const tf_py_item *item, PyObject *record, int i, Py_ssize_t *cursor) {
    if (record == Py_None)
        return record;
    if (PyTuple_Check(record))
        return PyTuple_GET_ITEM(record, i);
    PyObject *key = NULL, *value = NULL;
    bool expected = PyDict_Next(record, cursor, &key, &value) && PyUnicode_CheckExact(key) &&
                    PyUnicode_Compare(key, PyTuple_GET_ITEM(item->names, i)) == 0;
    return expected ? value : NULL;
}

int tf_py_outputs_patch(const tf_py_plan *plan, tf_column *const *outputs, int64_t row,
                        PyObject *value) {
    const tf_py_item *item = plan->items;
    if (item->record_type == Py_None)
        return patch_leaf(item->leaves, plan->typed, outputs, row, value);
    if (value != Py_None &&
        ((PyObject *)Py_TYPE(value) != item->record_type ||
         (PyTuple_Check(value) ? Py_SIZE(value) : PyDict_GET_SIZE(value)) != item->n_leaves))
        return 0;
    set_flag(outputs, item->has_record, row, value != Py_None);
    int patched = 1;
    Py_ssize_t cursor = 0;
    for (int i = 0; patched == 1 && i < item->n_leaves; i++) {
        PyObject *field = next_field(item, value, i, &cursor);
        patched = field ? patch_leaf(&item->leaves[i], plan->typed, outputs, row, field) : 0;
    }
    return patched;
}

/* ---- Finishing ---- */

static int64_t count_flags(tf_column *const *outputs, int output) {
    return output < 0
               ? 0
               : tf_bits_count(tf_buffer_host(outputs[output]->values), 0, outputs[output]->length);
}

/* A column of ints or bools from the wider one that held them exactly, whose memory it reuses. */
static tf_column *narrow(tf_column *wide, tf_type_id type, tf_error *error) {
    tf_column *column = tf_column_new(tf_type_plain(type), wide->length, error);
    if (!column)
        return NULL;
    column->values = type == TF_BOOL ? tf_buffer_new(tf_bits_words(wide->length), 8, error)
                                     : tf_buffer_retain(wide->values);
    if (!column->values) {
        tf_column_release(column);
        return NULL;
    }
    const uint64_t *from = tf_buffer_host(wide->values);
    uint64_t *to = tf_buffer_host(column->values);
    if (type == TF_BOOL)
        memset(to, 0, (size_t)column->values->size);
    for (int64_t row = 0; row < wide->length; row++) {
        if (type == TF_BOOL)
            to[row / 64] |= (uint64_t)(from[row] != 0) << row % 64;
        else
            to[row] = (uint64_t)(int64_t)(tf_scalar){from[row]}.f;
    }
    tf_column_set_validity(column, tf_buffer_retain(wide->validity));
    return column;
}

/* The compiler knew which kinds could be returned. The type goes by those that were. */
static tf_column *finish_leaf(const tf_py_leaf *leaf, bool typed, tf_column *const *outputs) {
    tf_column *wide = outputs[leaf->values];
    tf_program_seal_output(wide);
    int64_t values = wide->length - wide->null_count;
    int64_t bools = count_flags(outputs, leaf->narrower[BOOL]),
            ints = count_flags(outputs, leaf->narrower[INT]);
    if (typed || values > bools + ints)
        return tf_column_retain(wide);
    tf_error error;
    tf_column *column = values == 0 ? tf_column_nulls(tf_type_plain(TF_NULL), wide->length, &error)
                                    : narrow(wide, ints ? TF_INT64 : TF_BOOL, &error);
    return column ? column : tf_py_raise(&error);
}

tf_column *tf_py_outputs_finish(const tf_py_plan *plan, tf_column *const *outputs) {
    const tf_py_item *item = plan->items;
    if (item->record_type == Py_None ||
        (!plan->typed && count_flags(outputs, item->has_record) == 0))
        return finish_leaf(item->leaves, plan->typed, outputs);
    tf_py_table *table = tf_py_table_new(item->names, outputs[0]->length);
    for (int i = 0; table && i < item->n_leaves; i++) {
        table->columns[i] = finish_leaf(&item->leaves[i], plan->typed, outputs);
        if (!table->columns[i])
            Py_CLEAR(table);
    }
    tf_column *result = table ? tf_py_table_to_struct(table) : NULL;
    Py_XDECREF(table);
    return result;
}
