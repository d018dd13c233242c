#include "python/pick.h"

#include "column/take.h"

static tf_column *pick(const tf_column *column, const tf_py_rows *rows, tf_error *error) {
    if (rows->selection)
        return tf_column_filter(column, rows->selection, error);
    if (rows->gaps)
        return tf_column_take_or_null(column, rows->positions, rows->count, error);
    return rows->positions ? tf_column_take(column, rows->positions, rows->count, error)
                           : tf_column_slice(column, rows->start, rows->count, error);
}

static int64_t rows_visited(const tf_py_rows *rows) {
    return rows->selection ? rows->selection->length : rows->positions ? rows->count : 0;
}

tf_column *tf_py_column_pick(const tf_column *column, const tf_py_rows *rows) {
    tf_error error;
    PyThreadState *state = tf_py_unlock(rows_visited(rows));
    tf_column *picked = pick(column, rows, &error);
    tf_py_relock(state);
    return picked ? picked : tf_py_raise(&error);
}

static tf_status pick_all(const tf_py_table *table, const tf_py_rows *rows, tf_py_table *picked,
                          tf_error *error) {
    if (table->index) {
        picked->index = pick(table->index, rows, error);
        if (!picked->index)
            return error->status;
    }
    if (rows->positions)
        return tf_columns_take(table->columns, Py_SIZE(table),
                               (tf_take){rows->positions, rows->count, rows->gaps, rows->holder},
                               picked->columns, error);
    for (Py_ssize_t i = 0; i < Py_SIZE(table); i++) {
        picked->columns[i] = pick(table->columns[i], rows, error);
        if (!picked->columns[i])
            return error->status;
    }
    return TF_OK;
}

tf_py_table *tf_py_table_pick(const tf_py_table *table, const tf_py_rows *rows) {
    tf_py_table *picked = tf_py_table_new(table->names, rows->count);
    if (!picked)
        return NULL;
    picked->positions = Py_XNewRef(table->positions);
    picked->index_name = Py_XNewRef(table->index_name);

    tf_error error;
    PyThreadState *state = tf_py_unlock(rows_visited(rows) * Py_SIZE(picked));
    tf_status status = pick_all(table, rows, picked, &error);
    tf_py_relock(state);
    if (status == TF_OK)
        return picked;
    Py_DECREF(picked);
    return tf_py_raise(&error);
}

tf_py_table *tf_py_table_take(const tf_py_table *table, const int64_t *positions, int64_t count) {
    return tf_py_table_pick(table, &(tf_py_rows){count, .positions = positions});
}

/* The selection needs clearing only if this succeeds. */
static int select_rows(tf_selection *selection, const tf_column *mask) {
    tf_error error;
    PyThreadState *state = tf_py_unlock(mask->length / 64);
    tf_status status = tf_selection_init(selection, mask, &error);
    tf_py_relock(state);
    if (status == TF_OK)
        return 0;
    tf_selection_clear(selection);
    tf_py_raise(&error);
    return -1;
}

tf_py_table *tf_py_table_filter(const tf_py_table *table, const tf_column *mask) {
    tf_selection selection;
    if (select_rows(&selection, mask) < 0)
        return NULL;
    tf_py_table *kept =
        tf_py_table_pick(table, &(tf_py_rows){selection.kept, .selection = &selection});
    tf_selection_clear(&selection);
    return kept;
}

tf_column *tf_py_column_filter(const tf_column *column, const tf_column *mask) {
    tf_selection selection;
    if (select_rows(&selection, mask) < 0)
        return NULL;
    tf_column *kept =
        tf_py_column_pick(column, &(tf_py_rows){selection.kept, .selection = &selection});
    tf_selection_clear(&selection);
    return kept;
}
