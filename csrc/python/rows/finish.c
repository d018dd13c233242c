/* From the outputs to the result, whose type goes by the values that the rows did give. */
#include "python/rows/outputs.h"

#include "column/concat.h"
#include "column/take.h"
#include "python/cell.h"
#include "python/signals.h"

static int64_t count_flags(const tf_column *flags) {
    return flags ? tf_bits_count(tf_buffer_host(flags->values), 0, flags->length) : 0;
}

/* A column of ints or bools from the wider one that held them exactly, whose memory it reuses. */
static tf_column *narrow(tf_column *wide, tf_type_id type, tf_error *error) {
    tf_column *column = tf_column_new(tf_type_plain(type), wide->length, error);
    if (!column)
        return NULL;
    column->values = type == TF_BOOL ? tf_buffer_new(tf_bits_words(wide->length), 8, error)
                                     : tf_buffer_retain(wide->values);
    if (!column->values)
        return tf_column_or_release(column, TF_MEMORY_ERROR);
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

/* Gives back the room that a buffer was given on a guess, if that is much. */
static tf_status trim(tf_buffer **buffer, int64_t used, tf_error *error) {
    return (*buffer)->size > used + used / 4 + 4096 ? tf_buffer_resize(buffer, used, 1, error)
                                                    : TF_OK;
}

static tf_status trim_column(tf_column *column, tf_error *error) {
    if (column->type->width)
        return trim(&column->values, column->length * column->type->width, error);
    return column->data ? trim(&column->data, tf_column_offsets(column)[column->length], error)
                        : TF_OK;
}

static tf_column *finish_leaf(const tf_py_outputs *outputs, const tf_py_layout *leaf,
                              const tf_column *present) {
    tf_column *const *columns = outputs->columns;
    tf_column *wide = tf_py_layout_column(leaf, columns, leaf->values);
    if (present)
        tf_column_set_validity(wide, tf_buffer_retain(present->values));
    else
        tf_program_seal_output(wide);
    tf_error error;
    if (trim_column(wide, &error) != TF_OK)
        return tf_py_raise(&error);
    int64_t values = wide->length - wide->null_count;
    int64_t bools = count_flags(tf_py_layout_column(leaf, columns, leaf->narrower[0])),
            ints = count_flags(tf_py_layout_column(leaf, columns, leaf->narrower[1]));
    if (outputs->plan->typed || values > bools + ints)
        return tf_column_retain(wide);
    tf_column *column = values == 0 ? tf_column_nulls(tf_type_plain(TF_NULL), wide->length, &error)
                                    : narrow(wide, ints ? TF_INT64 : TF_BOOL, &error);
    return column ? column : tf_py_raise(&error);
}

static tf_column *finish(const tf_py_outputs *outputs, const tf_py_layout *layout);

static tf_column *finish_record(const tf_py_outputs *outputs, const tf_py_layout *record) {
    tf_py_table *table = tf_py_table_new(record->names, 0);
    for (int i = 0; table && i < record->n_children; i++) {
        table->columns[i] = finish(outputs, &record->children[i]);
        if (table->columns[i])
            table->n_rows = table->columns[i]->length;
        else
            Py_CLEAR(table);
    }
    tf_column *result = table ? tf_py_table_to_struct(table) : NULL;
    Py_XDECREF(table);
    return result;
}

static tf_column *finish_list(const tf_py_outputs *outputs, const tf_py_layout *list) {
    const tf_column *form = tf_py_layout_column(list, outputs->columns, list->values);
    tf_column *items = finish(outputs, list->children);
    if (!items)
        return NULL;
    tf_error error;
    const tf_type *type = tf_type_list(items->type, &error);
    tf_column *column = type ? tf_column_new(type, form->length, &error) : NULL;
    tf_type_release(type);
    if (!column) {
        tf_column_release(items);
        return tf_py_raise(&error);
    }
    column->values = tf_buffer_retain(form->values);
    column->children[0] = items;
    return column;
}

static tf_column *finish(const tf_py_outputs *outputs, const tf_py_layout *layout) {
    const tf_column *present = tf_py_layout_column(layout, outputs->columns, layout->present);
    if (layout->form == TF_PY_LEAF)
        return finish_leaf(outputs, layout, present);
    if (present && !outputs->plan->typed && count_flags(present) == 0) {
        tf_error error;
        tf_column *nulls = tf_column_nulls(tf_type_plain(TF_NULL), present->length, &error);
        return nulls ? nulls : tf_py_raise(&error);
    }
    tf_column *column = (layout->form == TF_PY_LIST ? finish_list : finish_record)(outputs, layout);
    if (column && present)
        tf_column_set_validity(column, tf_buffer_retain(present->values));
    return column;
}

/* ---- The results that could not be written in place ---- */

static tf_column *build_late(PyObject *late, const tf_type *type) {
    tf_py_builder builder;
    PyObject *values = PyDict_Values(late);
    bool done = tf_py_builder_init(&builder, type, PyDict_GET_SIZE(late)) == 0 && values &&
                tf_py_builder_extend(&builder, values) == 0;
    tf_column *column = done ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    Py_XDECREF(values);
    return column;
}

/* For each row, its position in the compiled column followed by the late one. */
static int64_t *interleave(PyObject *late, int64_t n_rows, tf_error *error) {
    int64_t *positions = tf_alloc(n_rows, sizeof *positions, error);
    for (int64_t row = 0; positions && row < n_rows; row++)
        positions[row] = row;
    PyObject *key = NULL;
    for (Py_ssize_t cursor = 0, i = 0; positions && PyDict_Next(late, &cursor, &key, NULL); i++)
        positions[PyLong_AsLongLong(key)] = n_rows + i;
    return positions;
}

/* The two differ in type, as List(null) does from List(int64). The builder finds their join. */
static tf_column *rebuild(tf_column *const parts[2], const int64_t *positions) {
    int64_t n_rows = parts[0]->length;
    tf_py_builder builder;
    int status = tf_py_builder_init(&builder, NULL, n_rows);
    for (int64_t row = 0; status == 0 && row < n_rows; row++) {
        bool is_late = positions[row] >= n_rows;
        PyObject *value = tf_py_cell(parts[is_late], positions[row] - is_late * n_rows);
        status = value ? tf_py_builder_append(&builder, value) : -1;
        Py_XDECREF(value);
        status = status < 0 ? -1 : tf_py_signals_handle_at(row);
    }
    tf_column *column = status == 0 ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    return column;
}

static tf_column *merge(tf_column *const parts[2], PyObject *late) {
    tf_error error;
    int64_t *positions = interleave(late, parts[0]->length, &error);
    if (!positions)
        return tf_py_raise(&error);
    tf_column *merged = NULL;
    if (tf_type_equal(parts[0]->type, parts[1]->type)) {
        tf_column *both = tf_column_concat(parts[0]->type, parts, 2, &error);
        merged = both ? tf_column_take(both, positions, parts[0]->length, &error) : NULL;
        tf_column_release(both);
        if (!merged)
            tf_py_raise(&error);
    } else {
        merged = rebuild(parts, positions);
    }
    tf_free(positions);
    return merged;
}

/* A flatmap's rows are the items of its lists. */
static tf_column *flatten(const tf_column *lists) {
    tf_error error;
    const int64_t *offsets = lists->type->id == TF_LIST ? tf_column_offsets(lists) : NULL;
    tf_column *items = offsets ? tf_column_slice(lists->children[0], offsets[0],
                                                 offsets[lists->length] - offsets[0], &error)
                               : tf_column_nulls(lists->type, 0, &error);
    return items ? items : tf_py_raise(&error);
}

tf_column *tf_py_outputs_finish(const tf_py_outputs *outputs) {
    tf_column *result = finish(outputs, &outputs->plan->layout);
    if (result && outputs->late) {
        tf_column *parts[] = {
            result, build_late(outputs->late, outputs->plan->typed ? result->type : NULL)};
        result = parts[1] ? merge(parts, outputs->late) : NULL;
        tf_column_release(parts[0]);
        tf_column_release(parts[1]);
    }
    if (result && outputs->plan->mode == TF_PY_FLATMAP) {
        tf_column *lists = result;
        result = flatten(lists);
        tf_column_release(lists);
    }
    return result;
}
