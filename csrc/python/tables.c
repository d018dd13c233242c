/* The kernels behind concat, drop_null, sample and explode. _tables/ words the users' errors. */
#include "python/module.h"
#include "python/stand_ins.h"

#include "column/concat.h"
#include "column/draw.h"
#include "column/explode.h"
#include "column/presence.h"
#include "python/pick.h"
#include "python/signals.h"

/* ---- concat ---- */

/* The work of copying a column, in rows. */
static int64_t weight_of(const tf_column *column) {
    const tf_type *type = column->type;
    if (type->width > 0 || type->id <= TF_BOOL || type->id == TF_STRUCT)
        return column->length;
    const int64_t *offsets = tf_column_offsets(column);
    return column->length + (offsets[column->length] - offsets[0]) / 8;
}

static tf_column *join_unlocked(tf_column *const *parts, Py_ssize_t count) {
    int64_t heaviest = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        heaviest = tf_max(heaviest, weight_of(parts[i]));
    tf_error error;
    PyThreadState *state = tf_py_unlock(tf_min(heaviest, TF_PY_UNLOCK_ROWS) * count);
    tf_column *result = tf_column_concat(parts[0]->type, parts, count, &error);
    tf_py_relock(state);
    return result ? result : tf_py_raise(&error);
}

static PyObject *concat_columns(PyObject *Py_UNUSED(module), PyObject *const *args,
                                Py_ssize_t n_args) {
    bool alike = n_args > 0;
    for (Py_ssize_t i = 0; alike && i < n_args; i++)
        alike = Py_IS_TYPE(args[i], tf_py_column_type) &&
                tf_type_equal(((tf_py_column *)args[i])->column->type,
                              ((tf_py_column *)args[0])->column->type);
    if (!alike)
        return PyErr_Format(PyExc_TypeError, "expected columns of one type");
    tf_error error;
    tf_column **parts = (tf_column **)tf_alloc(n_args, sizeof(tf_column *), &error);
    if (!parts)
        return tf_py_raise(&error);
    for (Py_ssize_t i = 0; i < n_args; i++)
        parts[i] = ((tf_py_column *)args[i])->column;
    tf_column *result = join_unlocked(parts, n_args);
    tf_free((void *)parts);
    return result ? tf_py_column_wrap(result) : NULL;
}

static bool are_alike(const tf_py_table *a, const tf_py_table *b) {
    bool alike = Py_SIZE(a) == Py_SIZE(b) && Py_SIZE(a) > 0 && !a->index && !b->index;
    for (Py_ssize_t i = 0; alike && i < Py_SIZE(a); i++)
        alike = PyTuple_GET_ITEM(a->names, i) == PyTuple_GET_ITEM(b->names, i) &&
                tf_type_equal(a->columns[i]->type, b->columns[i]->type);
    return alike;
}

/* `parts` is room for a column of each. */
static PyObject *join_tables(tf_py_table *const *tables, Py_ssize_t count, tf_column **parts) {
    tf_py_table *joined = tf_py_table_new(tables[0]->names, 0);
    for (Py_ssize_t k = 0; joined && k < Py_SIZE(joined); k++) {
        for (Py_ssize_t i = 0; i < count; i++)
            parts[i] = tables[i]->columns[k];
        joined->columns[k] = tf_py_signals_handle() < 0 ? NULL : join_unlocked(parts, count);
        if (joined->columns[k])
            joined->n_rows = joined->columns[k]->length;
        else
            Py_CLEAR(joined);
    }
    return tf_py_frame_wrap(joined);
}

static PyObject *concat_alike(PyObject *Py_UNUSED(module), PyObject *const *args,
                              Py_ssize_t n_args) {
    tf_error error;
    tf_py_table **tables = (tf_py_table **)tf_alloc(n_args, 2 * sizeof(void *), &error);
    if (!tables)
        return tf_py_raise(&error);
    Py_ssize_t n_held = 0;
    bool alike = n_args > 0;
    for (; alike && n_held < n_args && Py_IS_TYPE(args[n_held], tf_py_frame_type); n_held++) {
        tables[n_held] = tf_py_frame_hold(args[n_held]);
        alike = are_alike(tables[0], tables[n_held]);
    }
    PyObject *result = alike && n_held == n_args
                           ? join_tables(tables, n_args, (tf_column **)(tables + n_args))
                           : Py_NewRef(Py_None);
    while (n_held > 0)
        Py_DECREF(tables[--n_held]);
    tf_free((void *)tables);
    return result;
}

/* ---- drop_null ---- */

static PyObject *rows_present(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *frame = NULL;
    int all = 0;
    if (!PyArg_ParseTuple(args, "O!p:rows_present", tf_py_frame_type, &frame, &all))
        return NULL;
    tf_error error;
    tf_py_table *table = tf_py_frame_hold(frame);
    Py_ssize_t n_columns = Py_SIZE(table);
    PyThreadState *state = tf_py_unlock(table->n_rows / 64 * n_columns);
    tf_column *present = tf_columns_present(table->columns, n_columns, table->n_rows, all, &error);
    PyObject *mask = tf_py_relock_column(state, present, &error);
    Py_DECREF(table);
    return mask;
}

/* ---- sample ---- */

static tf_py_table *draw_from(const tf_py_table *table, tf_draw draw) {
    if (draw.count < 0 || (draw.count > draw.n_rows && !(draw.replace && draw.n_rows))) {
        PyErr_Format(PyExc_ValueError, "cannot draw %lld of %lld rows", (long long)draw.count,
                     (long long)draw.n_rows);
        return NULL;
    }
    tf_error error;
    PyThreadState *state = tf_py_unlock(draw.count);
    tf_buffer *positions = tf_draw_positions(draw, &error);
    tf_py_relock(state);
    if (!positions)
        return tf_py_raise(&error);
    tf_py_table *drawn = tf_py_table_take(table, tf_buffer_host(positions), draw.count);
    tf_buffer_release(positions);
    return drawn;
}

static PyObject *draw_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *frame = NULL;
    long long count = 0;
    unsigned long long seed = 0;
    int replace = 0;
    if (!PyArg_ParseTuple(args, "O!LpK:draw_rows", tf_py_frame_type, &frame, &count, &replace,
                          &seed))
        return NULL;
    tf_py_table *table = tf_py_frame_hold(frame);
    tf_py_table *drawn = draw_from(table, (tf_draw){table->n_rows, count, replace, seed});
    Py_DECREF(table);
    return tf_py_frame_wrap(drawn);
}

/* ---- explode ---- */

/* A converter for PyArg_ParseTuple, to a borrowed column. */
static int as_explodable(PyObject *object, const tf_column **lists) {
    *lists = Py_IS_TYPE(object, tf_py_column_type) ? ((tf_py_column *)object)->column : NULL;
    if (*lists && ((*lists)->type->id == TF_LIST || (*lists)->type->id == TF_MAP))
        return 1;
    PyErr_SetString(PyExc_TypeError, "expected a column of lists or maps");
    return 0;
}

static void *raise_unequal_lengths(void) {
    return PyErr_Format(PyExc_ValueError, "expected a list for each row");
}

static PyObject *explode_items(PyObject *Py_UNUSED(module), PyObject *args) {
    const tf_column *lists = NULL;
    int keep_empty = 0;
    if (!PyArg_ParseTuple(args, "O&p:explode_items", as_explodable, &lists, &keep_empty))
        return NULL;
    tf_error error;
    PyThreadState *state = tf_py_unlock(weight_of(lists));
    return tf_py_relock_column(state, tf_explode_items(lists, keep_empty, &error), &error);
}

static tf_py_table *repeat(const tf_py_table *table, const tf_column *lists, bool keep_empty) {
    if (table->n_rows != lists->length)
        return raise_unequal_lengths();
    tf_error error;
    PyThreadState *state = tf_py_unlock(weight_of(lists));
    tf_column *rows = tf_explode_rows(lists, keep_empty, &error);
    tf_py_relock(state);
    if (!rows)
        return tf_py_raise(&error);
    tf_py_table *repeated = tf_py_table_take(table, tf_column_values(rows), rows->length);
    tf_column_release(rows);
    return repeated;
}

static PyObject *explode_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *frame = NULL;
    const tf_column *lists = NULL;
    int keep_empty = 0;
    if (!PyArg_ParseTuple(args, "O!O&p:explode_rows", tf_py_frame_type, &frame, as_explodable,
                          &lists, &keep_empty))
        return NULL;
    tf_py_table *table = tf_py_frame_hold(frame);
    tf_py_table *repeated = repeat(table, lists, keep_empty);
    Py_DECREF(table);
    return tf_py_frame_wrap(repeated);
}

static PyObject *explode_mismatch(PyObject *Py_UNUSED(module), PyObject *args) {
    const tf_column *a = NULL, *b = NULL;
    if (!PyArg_ParseTuple(args, "O&O&:explode_mismatch", as_explodable, &a, as_explodable, &b))
        return NULL;
    if (a->length != b->length)
        return raise_unequal_lengths();
    PyThreadState *state = tf_py_unlock(a->length);
    tf_error error;
    int64_t row = 0;
    tf_status status = tf_explode_mismatch(a, b, &row, &error);
    tf_py_relock(state);
    if (status)
        return tf_py_raise(&error);
    return row < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(row);
}

static PyMethodDef functions[] = {
    {"concat_columns", TF_PY_METHOD(concat_columns), METH_FASTCALL,
     "Columns of one type, end to end."},
    {"concat_alike", TF_PY_METHOD(concat_alike), METH_FASTCALL,
     "Frames end to end; or None if they have labels, or differ in their names or types."},
    {"rows_present", rows_present, METH_VARARGS,
     "Whether all of a row's cells have values, or any."},
    {"draw_rows", draw_rows, METH_VARARGS, "So many of a frame's rows, at random."},
    {"explode_items", explode_items, METH_VARARGS, "The items of all the lists."},
    {"explode_rows", explode_rows, METH_VARARGS, "A frame's rows, once for each item of a list."},
    {"explode_mismatch", explode_mismatch, METH_VARARGS,
     "The first row of unequal lists, or None."},
    {0},
};

int tf_py_tables_init(PyObject *module) {
    return tf_py_add_kernels(module, functions);
}
