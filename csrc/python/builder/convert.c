/* A column as another type. Cells are boxed only where that is exact and nothing faster is. */
#include "python/builder/node.h"

#include "python/cell.h"
#include "python/signals.h"

static int append_cell(tf_py_node *node, const tf_column *column, int64_t row);

static bool put_number(tf_py_node *node, const tf_column *column, int64_t row) {
    tf_type_id id = column->type->id;
    if (id == TF_FLOAT64)
        return tf_py_node_put_real(node, ((const double *)tf_column_values(column))[row]);
    if (id == TF_FLOAT32)
        return tf_py_node_put_real(node, ((const float *)tf_column_values(column))[row]);
    if (!tf_type_is_integer(id))
        return false;
    int64_t number = tf_column_integer(column, row);
    return (id != TF_UINT64 || number >= 0) && tf_py_node_put_integer(node, number);
}

static int append_fields(tf_py_node *node, const tf_column *column, int64_t row) {
    for (int64_t i = 0; i < column->type->n_fields; i++) {
        const tf_field *field = &column->type->fields[i];
        PyObject *name = PyUnicode_DecodeUTF8(field->name, field->name_size, NULL);
        tf_py_node *child = name ? tf_py_node_field(node, name, i) : NULL;
        Py_XDECREF(name);
        if (!child || append_cell(child, column->children[i], column->offset + row) < 0)
            return -1;
    }
    return tf_py_node_end_row(node);
}

static int append_items(tf_py_node *node, const tf_column *column, int64_t row) {
    const int64_t *offsets = tf_column_offsets(column) + row;
    for (int64_t item = offsets[0]; item < offsets[1]; item++)
        if (append_cell(node->children[0], column->children[0], item) < 0)
            return -1;
    return tf_py_node_end_row(node);
}

static int append_cell(tf_py_node *node, const tf_column *column, int64_t row) {
    tf_type_id id = column->type->id;
    if (tf_py_signals_handle_at(row) < 0)
        return -1;
    if (!tf_column_is_valid(column, row))
        return tf_py_node_append_null(node);
    if (tf_py_node_prepare(node, node->id) < 0)
        return -1;
    if (put_number(node, column, row))
        return 0;
    if (id == node->id && tf_py_is_temporal(column->type)) {
        tf_py_moment moment = tf_py_moment_at(column, row);
        return tf_py_node_append_moment(node, NULL, &moment);
    }
    if (id == node->id && id >= TF_LIST)
        return id == TF_STRUCT ? append_fields(node, column, row) : append_items(node, column, row);
    PyObject *value = tf_py_cell(column, row);
    int status = value ? tf_py_builder_append(node, value) : -1;
    Py_XDECREF(value);
    return status;
}

tf_column *tf_py_column_convert(const tf_column *column, const tf_type *type, PyObject *name) {
    if (tf_type_equal(column->type, type))
        return tf_column_retain(column);
    if (column->null_count == column->length) {
        tf_error error;
        PyThreadState *state = tf_py_unlock(column->length);
        tf_column *nulls = tf_column_nulls(type, column->length, &error);
        tf_py_relock(state);
        return nulls ? nulls : tf_py_raise(&error);
    }
    tf_py_builder builder;
    int status = tf_py_builder_init(&builder, type, column->length);
    builder.name = name;
    for (int64_t row = 0; status == 0 && row < column->length; row++)
        status = append_cell(&builder, column, row);
    tf_column *converted = status == 0 ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    return converted;
}
