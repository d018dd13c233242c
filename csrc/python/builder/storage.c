/* A node's buffers and children, from init to clear. */
#include "python/builder/node.h"

static int resize(tf_buffer **buffer, int64_t count, int64_t size) {
    tf_error error;
    if (tf_buffer_resize(buffer, count, size, &error) == TF_OK)
        return 0;
    tf_py_raise(&error);
    return -1;
}

static bool has_offsets(tf_type_id id) {
    return tf_type_has_data(id) || id == TF_LIST || id == TF_MAP;
}

/* The size of the values of so many rows. */
static int64_t values_size(const tf_py_node *node, int64_t rows) {
    if (has_offsets(node->id))
        return 8 * (rows + 1);
    if (node->id == TF_BOOL)
        return 8 * tf_bits_words(rows);
    return node->type ? rows * node->type->width : 0;
}

/* Makes or extends the bitmap to the node's capacity. */
static int grow_validity(tf_py_node *node) {
    int64_t before = node->validity ? node->validity->size : 0;
    if (resize(&node->validity, tf_bits_words(node->capacity), 8) < 0)
        return -1;
    memset((char *)tf_buffer_host(node->validity) + before, 0xff,
           (size_t)(node->validity->size - before));
    return 0;
}

int tf_py_node_grow(tf_py_node *node) {
    if (node->id == TF_NULL)
        return 0;
    int64_t rows = node->length < node->expected_rows ? node->expected_rows : 2 * node->length + 4;
    if (node->id != TF_STRUCT) {
        bool first = !node->values;
        if (resize(&node->values, values_size(node, rows), 1) < 0)
            return -1;
        node->slots = tf_buffer_host(node->values);
        if (first && (node->length > 0 || has_offsets(node->id)))
            memset(node->slots, 0, (size_t)values_size(node, node->length));
    }
    if (tf_type_has_data(node->id) && !node->data && resize(&node->data, rows, 8) < 0)
        return -1;
    node->capacity = rows;
    return node->validity ? grow_validity(node) : 0;
}

void tf_py_node_retype(tf_py_node *node, const tf_type *type) {
    static PyTypeObject *const quick[TF_STRUCT + 1] = {[TF_BOOL] = &PyBool_Type,
                                                       [TF_INT64] = &PyLong_Type,
                                                       [TF_FLOAT32] = &PyFloat_Type,
                                                       [TF_FLOAT64] = &PyFloat_Type,
                                                       [TF_STRING] = &PyUnicode_Type};
    const tf_type *before = node->type;
    node->type = tf_type_retain(type);
    node->id = type->id;
    node->quick = quick[type->id];
    tf_type_release(before);
}

int tf_py_node_adopt(tf_py_node *node, tf_type_id id, const tf_type *type) {
    node->id = id;
    if (type)
        tf_py_node_retype(node, type);
    if (tf_py_node_grow(node) < 0)
        return -1;
    if (node->length > 0) {
        if (grow_validity(node) < 0)
            return -1;
        tf_bits_fill(tf_buffer_host(node->validity), 0, node->length, false);
    }
    return id == TF_LIST && !tf_py_node_add_child(node, NULL, NULL) ? -1 : 0;
}

int tf_py_node_append_null(tf_py_node *node) {
    int64_t row = node->length;
    if (node->id == TF_NULL) {
        node->length++;
        return 0;
    }
    if (tf_py_node_prepare(node, node->id) < 0 || (!node->validity && grow_validity(node) < 0))
        return -1;
    tf_bits_set(tf_buffer_host(node->validity), row, false);
    if (node->n_children > 0)
        return tf_py_node_end_row(node);
    if (has_offsets(node->id))
        ((int64_t *)node->slots)[row + 1] = ((int64_t *)node->slots)[row];
    else if (node->id == TF_BOOL)
        tf_bits_set(node->slots, row, false);
    else if (node->id != TF_STRUCT)
        memset((char *)node->slots + row * node->type->width, 0, (size_t)node->type->width);
    node->length++;
    return 0;
}

int tf_py_node_append_bytes(tf_py_node *node, const char *bytes, int64_t size) {
    int64_t *offsets = (int64_t *)node->slots + node->length;
    int64_t end = offsets[0] + size;
    if (end > node->data->size && resize(&node->data, tf_max(end, 2 * node->data->size), 1) < 0)
        return -1;
    memcpy((char *)tf_buffer_host(node->data) + offsets[0], bytes, (size_t)size);
    offsets[1] = end;
    node->length++;
    return 0;
}

static int register_name(tf_py_node *node, PyObject *name, int64_t position) {
    if (!node->positions)
        node->positions = PyDict_New();
    PyObject *number = node->positions ? PyLong_FromLongLong(position) : NULL;
    int status = number ? PyDict_SetItem(node->positions, name, number) : -1;
    Py_XDECREF(number);
    return status;
}

tf_py_node *tf_py_node_add_child(tf_py_node *node, PyObject *name, const tf_type *type) {
    tf_error error;
    tf_py_node *root = node;
    while (root->parent)
        root = root->parent;
    root->n_below += 1 + (type ? type->all_fields : 0);
    if (tf_type_check_fields(root->n_below, &error))
        return tf_py_raise(&error);
    int64_t count = node->n_children;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        void *children = tf_realloc(node->children, tf_max(1, 2 * count), sizeof(void *), &error);
        if (!children)
            return tf_py_raise(&error);
        node->children = children;
    }
    tf_py_node *child = tf_alloc(1, sizeof *child, &error);
    if (!child)
        return tf_py_raise(&error);
    node->children[node->n_children++] = child;
    int status = tf_py_builder_init(child, type, name ? node->expected_rows : 0);
    child->parent = node;
    child->name = Py_XNewRef(name);
    while (status == 0 && name && child->length < node->length)
        status = tf_py_node_append_null(child);
    return status < 0 || (name && register_name(node, name, count) < 0) ? NULL : child;
}

int tf_py_builder_init(tf_py_builder *builder, const tf_type *type, int64_t expected_rows) {
    /* No memory holds more rows than this, and the sizes of so many do not overflow. */
    int64_t rows = tf_min(expected_rows, INT64_MAX >> 8);
    *builder = (tf_py_builder){.inferring = !type, .expected_rows = rows};
    if (!type)
        return 0;
    tf_py_node_retype(builder, type);
    if (type->id != TF_STRUCT)
        return type->n_fields && !tf_py_node_add_child(builder, NULL, type->fields[0].type) ? -1
                                                                                            : 0;
    for (const tf_field *field = type->fields; field < type->fields + type->n_fields; field++) {
        PyObject *name = PyUnicode_DecodeUTF8(field->name, field->name_size, NULL);
        if (!name)
            return -1;
        PyUnicode_InternInPlace(&name);
        bool added = tf_py_node_add_child(builder, name, field->type);
        Py_DECREF(name);
        if (!added)
            return -1;
    }
    return 0;
}

/* Moves a buffer to `to`, cut to `size`. Copying pays only if that frees a good part of it. */
static int hand_over(tf_buffer **from, tf_buffer **to, int64_t size) {
    if (!*from)
        return 0;
    if ((*from)->size - size > size / 2 + 256 && resize(from, size, 1) < 0)
        return -1;
    (*from)->size = size;
    *to = *from;
    *from = NULL;
    return 0;
}

/* Settles the type of an inferred list or struct, once its children's are known. */
static int infer_nested(tf_py_node *node, tf_column *const *children) {
    tf_error error;
    tf_field *fields = tf_alloc(node->n_children, sizeof *fields, &error);
    for (int64_t i = 0; fields && node->id == TF_STRUCT && i < node->n_children; i++) {
        Py_ssize_t size = 0; /* the UTF-8 was made, and kept, when the name was checked */
        const char *name = PyUnicode_AsUTF8AndSize(node->children[i]->name, &size);
        fields[i] = (tf_field){name, size, children[i]->type};
    }
    if (fields)
        node->type = node->id == TF_STRUCT ? tf_type_struct(fields, node->n_children, &error)
                                           : tf_type_list(children[0]->type, &error);
    tf_free(fields);
    if (!node->type)
        tf_py_raise(&error);
    return node->type ? 0 : -1;
}

/* The column of a nested node with its children, and as yet no buffers. */
static tf_column *finish_children(tf_py_node *node) {
    tf_error error;
    tf_column **children = tf_alloc(node->n_children, sizeof(void *), &error), *column = NULL;
    if (!children)
        return tf_py_raise(&error);
    int64_t done = 0;
    for (; done < node->n_children; done++) {
        children[done] = tf_py_builder_finish(node->children[done]);
        if (!children[done])
            break;
    }
    if (done == node->n_children && (node->type || infer_nested(node, children) == 0)) {
        column = tf_column_new(node->type, node->length, &error);
        if (!column)
            tf_py_raise(&error);
    }
    for (int64_t i = 0; i < done; i++) {
        if (column)
            column->children[i] = children[i];
        else
            tf_column_release(children[i]);
    }
    tf_free(children);
    return column;
}

tf_column *tf_py_builder_finish(tf_py_builder *node) {
    if (node->overflow) {
        tf_py_exception_restore(Py_NewRef(node->overflow));
        return NULL;
    }
    if (node->capacity == 0) {
        node->expected_rows = 0;
        if (tf_py_node_grow(node) < 0)
            return NULL;
    }
    tf_error error;
    tf_column *column = NULL;
    if (node->id >= TF_LIST) {
        column = finish_children(node);
    } else {
        column =
            tf_column_new(node->type ? node->type : tf_type_plain(TF_NULL), node->length, &error);
        if (!column)
            tf_py_raise(&error);
    }
    if (!column)
        return NULL;
    int64_t n_bytes = node->data ? ((int64_t *)node->slots)[node->length] : 0;
    tf_buffer *validity = NULL;
    if (hand_over(&node->data, &column->data, n_bytes) < 0 ||
        hand_over(&node->values, &column->values, values_size(node, node->length)) < 0 ||
        hand_over(&node->validity, &validity, 8 * tf_bits_words(node->length)) < 0)
        return tf_column_or_release(column, TF_MEMORY_ERROR);
    if (validity)
        tf_column_set_validity(column, validity);
    return column;
}

void tf_py_builder_clear(tf_py_builder *builder) {
    for (int64_t i = 0; i < builder->n_children; i++) {
        tf_py_builder_clear(builder->children[i]);
        Py_XDECREF(builder->children[i]->name);
        tf_free(builder->children[i]);
    }
    if (builder->children)
        tf_free(builder->children);
    if (builder->validity || builder->values || builder->data) {
        tf_buffer_release(builder->validity);
        tf_buffer_release(builder->values);
        tf_buffer_release(builder->data);
    }
    tf_type_release(builder->type);
    builder->n_children = 0;
    builder->children = NULL;
    builder->validity = builder->values = builder->data = NULL;
    builder->type = NULL;
    Py_CLEAR(builder->positions);
    Py_CLEAR(builder->last_class);
    Py_CLEAR(builder->last_names);
    Py_CLEAR(builder->overflow);
}
