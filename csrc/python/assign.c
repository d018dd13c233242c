#include "python/assign.h"

#include "column/concat.h"
#include "python/construct.h"
#include "python/numpy_api.h"
#include "python/objects.h"

static tf_column *repeat(const tf_column *one, int64_t count) {
    tf_error error;
    PyThreadState *state = tf_py_unlock(count);
    tf_column *column = tf_column_repeat(one, count, &error);
    tf_py_relock(state);
    return column ? column : tf_py_raise(&error);
}

/* The values in `value`; or, if it is itself one value, that in every row. */
static tf_column *read_values(tf_py_frame *frame, PyObject *name, PyObject *value) {
    tf_py_reading reading = {.name = name};
    if (!PyArray_CheckScalar(value)) {
        tf_column *column = tf_py_column_try(value, reading);
        if (column || PyErr_Occurred())
            return column;
    }
    if (PyCallable_Check(value) || PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_MAPPING)) {
        PyErr_Format(PyExc_TypeError,
                     "column %R needs values or a scalar, not %s; to compute each row's, use map()",
                     name, Py_TYPE(value)->tp_name);
        return NULL;
    }
    PyObject *single = PyTuple_Pack(1, value);
    tf_column *one = single ? tf_py_column_from(single, reading) : NULL;
    tf_column *column = one ? repeat(one, frame->table->n_rows) : NULL;
    Py_XDECREF(single);
    tf_column_release(one);
    return column;
}

static PyObject *names_with(PyObject *names, PyObject *name) {
    PyObject *last = PyTuple_Pack(1, name);
    PyObject *all = last ? PySequence_Concat(names, last) : NULL;
    Py_XDECREF(last);
    return all;
}

/* Takes over the name lookup of a table that is about to be freed, rather than redo it. */
static void inherit_positions(tf_py_table *table, tf_py_table *old) {
    if (Py_SIZE(table) == Py_SIZE(old)) {
        table->positions = Py_XNewRef(old->positions);
    } else if (old->positions && Py_REFCNT(old->positions) == 1) {
        Py_ssize_t last = Py_SIZE(old);
        PyObject *position = PyLong_FromSsize_t(last);
        if (position &&
            PyDict_SetItem(old->positions, PyTuple_GET_ITEM(table->names, last), position) == 0) {
            table->positions = old->positions;
            old->positions = NULL;
        }
        Py_XDECREF(position);
        PyErr_Clear(); /* the lookup is only a cache */
    }
}

/* Whether only the frame and the caller hold `old`. */
static bool is_doomed(const tf_py_frame *frame, tf_py_table *old) {
    return frame->table == old && Py_REFCNT(old) == 2;
}

/* Moving the columns out of a `doomed` table keeps building a wide frame name by name cheap. */
static void carry_over(tf_py_table *table, tf_py_table *old, bool doomed) {
    memcpy(table->columns, old->columns, (size_t)Py_SIZE(old) * sizeof(void *));
    tf_py_table_share_labels(table, old);
    if (doomed) {
        table->n_scans = old->n_scans;
        inherit_positions(table, old);
        Py_SET_SIZE(old, 0);
    } else {
        for (Py_ssize_t i = 0; i < Py_SIZE(old); i++)
            tf_column_retain(table->columns[i]);
    }
}

static int set_column(tf_py_frame *frame, PyObject *name, const tf_column *column) {
    tf_py_table *old = (tf_py_table *)Py_NewRef(frame->table), *table = NULL;
    Py_ssize_t position = tf_py_table_find(old, name);
    bool blank = Py_SIZE(old) == 0 && old->n_rows == 0 && !old->index;
    if (blank || column->length == old->n_rows) {
        PyObject *names = position < 0 ? names_with(old->names, name) : Py_NewRef(old->names);
        table = names ? tf_py_table_new(names, column->length) : NULL;
        Py_XDECREF(names);
    } else {
        PyErr_Format(PyExc_ValueError, "column %R has %lld values, but the frame has %lld rows",
                     name, (long long)column->length, (long long)old->n_rows);
    }
    if (table) {
        tf_column **slot = &table->columns[position < 0 ? Py_SIZE(old) : position];
        carry_over(table, old, is_doomed(frame, old));
        tf_column *replaced = *slot;
        *slot = tf_column_retain(column);
        Py_SETREF(frame->table, table);
        tf_column_release(replaced); /* last, since freeing borrowed memory can run Python code */
    }
    Py_DECREF(old);
    return table ? 0 : -1;
}

static int delete_column(tf_py_frame *frame, PyObject *name) {
    tf_py_table *old = (tf_py_table *)Py_NewRef(frame->table);
    Py_ssize_t position = tf_py_table_require(old, name);
    PyObject *names = position < 0 ? NULL : tf_py_names_without(old->names, position);
    tf_py_table *table = names ? tf_py_table_new(names, old->n_rows) : NULL;
    Py_XDECREF(names);
    if (table) {
        for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
            table->columns[i] = old->columns[i + (i >= position)];
        tf_py_table_share_labels(table, old);
        if (is_doomed(frame, old)) { /* it is left with the one column to release */
            old->columns[0] = old->columns[position];
            Py_SET_SIZE(old, 1);
        } else {
            for (Py_ssize_t i = 0; i < Py_SIZE(table); i++)
                tf_column_retain(table->columns[i]);
        }
        Py_SETREF(frame->table, table);
    }
    Py_DECREF(old);
    return table ? 0 : -1;
}

int tf_py_frame_assign(PyObject *self, PyObject *key, PyObject *value) {
    tf_py_frame *frame = (tf_py_frame *)self;
    if (!PyUnicode_Check(key)) {
        PyErr_Format(
            PyExc_TypeError,
            "only a whole column can be set or deleted, by its name; the key is of type %s",
            Py_TYPE(key)->tp_name);
        return -1;
    }
    if (!value)
        return delete_column(frame, key);
    PyObject *name = tf_py_name_new(key);
    tf_column *column = name ? read_values(frame, name, value) : NULL;
    int status = column ? set_column(frame, name, column) : -1;
    tf_column_release(column);
    Py_XDECREF(name);
    return status;
}
