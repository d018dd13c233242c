/* What the builder's files share. Each works on one node, and returns 0 or -1 unless it says so. */
#ifndef TF_PYTHON_BUILDER_NODE_H
#define TF_PYTHON_BUILDER_NODE_H

#include "python/builder.h"
#include "python/temporal.h"

typedef tf_py_builder tf_py_node;

/* True of a node that has seen only nulls, and takes the type of the next value. */
TF_INLINE bool tf_py_node_is_open(const tf_py_node *node) {
    return node->inferring && node->id == TF_NULL;
}

/* storage.c */

/* Gives an open node its first type: `type`, or for a nested `id` NULL. */
int tf_py_node_adopt(tf_py_node *node, tf_type_id id, const tf_type *type);
/* Replaces the type of a node without touching its values. */
void tf_py_node_retype(tf_py_node *node, const tf_type *type);
int tf_py_node_grow(tf_py_node *node);
int tf_py_node_append_null(tf_py_node *node);
int tf_py_node_append_bytes(tf_py_node *node, const char *bytes, int64_t size);
/* Borrowed. `name` is NULL but in a struct, where the child starts with a null for each row. */
tf_py_node *tf_py_node_add_child(tf_py_node *node, PyObject *name, const tf_type *type);

/* Makes room for a row. An open node first adopts `id`, which is plain, a list or a struct. */
TF_INLINE int tf_py_node_prepare(tf_py_node *node, tf_type_id id) {
    if (tf_py_node_is_open(node))
        return tf_py_node_adopt(node, id, id < TF_TIMESTAMP ? tf_type_plain(id) : NULL);
    return node->length < node->capacity ? 0 : tf_py_node_grow(node);
}

/* misfit.c */

/* Raises "<row and path>: <value> <complaint>". `value` may be NULL; the format is Python's. */
TF_COLD int tf_py_node_complain(const tf_py_node *node, PyObject *exception, PyObject *value,
                                const char *format, ...);
/* The TypeError for a value of a kind that the node does not take. */
TF_COLD int tf_py_node_refuse(const tf_py_node *node, PyObject *value);

/* numbers.c */

/* These two append to a prepared node if it takes the number as it is, and never raise. */
bool tf_py_node_put_integer(tf_py_node *node, int64_t number);
bool tf_py_node_put_real(tf_py_node *node, double number);
int tf_py_node_append_bool(tf_py_node *node, PyObject *value);
int tf_py_node_append_int(tf_py_node *node, PyObject *value);
int tf_py_node_append_float(tf_py_node *node, PyObject *value, double number);

/* decimals.c and moments.c */

int tf_py_node_append_decimal(tf_py_node *node, PyObject *value);
/* `value`, for messages, may be NULL. */
int tf_py_node_append_moment(tf_py_node *node, PyObject *value, const tf_py_moment *moment);

/* nested.c */

int tf_py_node_append_list(tf_py_node *node, PyObject *list);
int tf_py_node_append_tuple(tf_py_node *node, PyObject *tuple);
int tf_py_node_append_dict(tf_py_node *node, PyObject *dict);
/* Borrowed: the child that takes field `name` of the current row. It is probably child `guess`. */
tf_py_node *tf_py_node_field(tf_py_node *node, PyObject *name, int64_t guess);
/* Ends a row of a nested node, whose children have been given their parts of it. */
int tf_py_node_end_row(tf_py_node *node);

#endif
