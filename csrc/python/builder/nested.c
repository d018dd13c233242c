/* Lists, tuples and dicts, into lists, structs and maps. */
#include "python/builder/node.h"

#include "python/signals.h"

/* One level is left for the frame that will hold the column. */
enum { MOST_DEPTH = TF_TYPE_MOST_DEPTH - 1 };

static int prepare(tf_py_node *node, tf_type_id id) {
    if (tf_py_node_is_open(node)) {
        int depth = 1;
        for (const tf_py_node *above = node->parent; above; above = above->parent)
            depth++;
        if (depth > MOST_DEPTH)
            return tf_py_node_complain(node, PyExc_TypeError, NULL,
                                       "is nested more than %d levels deep, or contains itself; "
                                       "flatten it",
                                       MOST_DEPTH);
    }
    return tf_py_node_prepare(node, id);
}

static int changed(const char *container) {
    PyErr_Format(PyExc_RuntimeError, "the %s changed while its values were being read", container);
    return -1;
}

int tf_py_node_end_row(tf_py_node *node) {
    if (node->id != TF_STRUCT)
        ((int64_t *)node->slots)[node->length + 1] = node->children[0]->length;
    for (int64_t i = 0; node->id == TF_STRUCT && i < node->n_children; i++)
        if (node->children[i]->length == node->length &&
            tf_py_node_append_null(node->children[i]) < 0)
            return -1;
    node->length++;
    return 0;
}

TF_INLINE int append_range(tf_py_builder *builder, PyObject *sequence, Py_ssize_t size,
                           Py_ssize_t start, Py_ssize_t end) {
    for (Py_ssize_t i = start; i < end; i++) {
        if (tf_py_builder_append(builder, PySequence_Fast_GET_ITEM(sequence, i)) < 0)
            return -1;
        if (TF_UNLIKELY(Py_SIZE(sequence) != size))
            return changed("list");
    }
    return 0;
}

__attribute__((noinline)) static int extend_long(tf_py_builder *builder, PyObject *sequence) {
    Py_ssize_t size = Py_SIZE(sequence);
    for (Py_ssize_t i = 0, end = 0; i < size; i = end) {
        end = tf_min(size, i + TF_PY_SIGNAL_ROWS);
        if (append_range(builder, sequence, size, i, end) < 0 || tf_py_signals_handle() < 0)
            return -1;
        if (TF_UNLIKELY(Py_SIZE(sequence) != size))
            return changed("list");
    }
    return 0;
}

/* The builder's length counts the items of many short lists too. */
int tf_py_builder_extend(tf_py_builder *builder, PyObject *sequence) {
    Py_ssize_t size = Py_SIZE(sequence);
    if (TF_UNLIKELY((builder->length & (TF_PY_SIGNAL_ROWS - 1)) + size >= TF_PY_SIGNAL_ROWS))
        return extend_long(builder, sequence);
    return append_range(builder, sequence, size, 0, size);
}

int tf_py_node_append_list(tf_py_node *node, PyObject *list) {
    if (prepare(node, TF_LIST) < 0)
        return -1;
    if (node->id != TF_LIST)
        return tf_py_node_refuse(node, list);
    return tf_py_builder_extend(node->children[0], list) < 0 ? -1 : tf_py_node_end_row(node);
}

/* `name` is an exact str, so that looking it up runs no Python code. */
static tf_py_node *find_or_add_field(tf_py_node *node, PyObject *name) {
    PyObject *position = node->positions ? PyDict_GetItemWithError(node->positions, name) : NULL;
    if (position)
        return node->children[PyLong_AsSsize_t(position)];
    if (!node->inferring) {
        tf_py_node_complain(node, PyExc_TypeError, name,
                            "is not a field of the Struct; drop the key, or add it to the dtype");
        return NULL;
    }
    if (PyUnicode_AsUTF8(name))
        return tf_py_node_add_child(node, name, node->field_type);
    if (PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
        PyErr_Clear();
        tf_py_node_complain(node, PyExc_TypeError, name,
                            "holds a lone surrogate, so cannot name a field; replace it");
    }
    return NULL;
}

tf_py_node *tf_py_node_field(tf_py_node *node, PyObject *name, int64_t guess) {
    tf_py_node *child = NULL;
    if (guess < node->n_children && node->children[guess]->name == name) {
        child = node->children[guess];
    } else if (PyUnicode_Check(name)) {
        PyObject *exact = PyUnicode_FromObject(name);
        child = exact ? find_or_add_field(node, exact) : NULL;
        Py_XDECREF(exact);
    } else {
        tf_py_node_complain(node, PyExc_TypeError, name,
                            "cannot name a field; use str keys, or the dtype dt.Map(key, value)");
    }
    if (child && child->length != node->length) {
        tf_py_node_complain(node, PyExc_TypeError, name, "names two fields; rename one");
        return NULL;
    }
    return child;
}

/* A namedtuple's field names; None for any other tuple. */
static PyObject *names_of(PyObject *tuple) {
    PyObject *names = PyObject_GetAttrString((PyObject *)Py_TYPE(tuple), "_fields");
    if (names && PyTuple_Check(names) && PyTuple_GET_SIZE(names) == PyTuple_GET_SIZE(tuple))
        return names;
    if (!names && !PyErr_ExceptionMatches(PyExc_AttributeError))
        return NULL;
    PyErr_Clear();
    Py_XDECREF(names);
    Py_RETURN_NONE;
}

static PyObject *numbered_names(Py_ssize_t count) {
    PyObject *names = PyTuple_New(count);
    for (Py_ssize_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromFormat("%zd", i);
        if (name)
            PyTuple_SET_ITEM(names, i, name);
        else
            Py_CLEAR(names);
    }
    return names;
}

/* Leaves the tuple's field names in last_names. */
static int infer_names(tf_py_node *node, PyObject *tuple) {
    Py_ssize_t size = PyTuple_GET_SIZE(tuple);
    if (node->last_class == (PyObject *)Py_TYPE(tuple) &&
        PyTuple_GET_SIZE(node->last_names) == size)
        return 0;
    PyObject *names = names_of(tuple);
    if (names == Py_None) {
        Py_DECREF(names);
        if (node->extent && node->extent != size + 1)
            return tf_py_node_complain(node, PyExc_TypeError, tuple,
                                       "has length %zd, but the tuples before it have length %lld; "
                                       "pad them with None, or use lists",
                                       size, (long long)node->extent - 1);
        node->extent = size + 1;
        names = numbered_names(size);
    }
    if (!names)
        return -1;
    Py_XSETREF(node->last_names, names);
    Py_XSETREF(node->last_class, Py_NewRef(Py_TYPE(tuple)));
    return 0;
}

int tf_py_node_append_tuple(tf_py_node *node, PyObject *tuple) {
    if (node->id == TF_LIST && !node->inferring)
        return tf_py_node_append_list(node, tuple);
    if (prepare(node, TF_STRUCT) < 0)
        return -1;
    if (node->id != TF_STRUCT)
        return tf_py_node_refuse(node, tuple);
    Py_ssize_t size = PyTuple_GET_SIZE(tuple);
    if (node->inferring && infer_names(node, tuple) < 0)
        return -1;
    if (!node->inferring && size != node->n_children)
        return tf_py_node_complain(node, PyExc_TypeError, tuple,
                                   "has length %zd, but the Struct has %lld fields; give one value "
                                   "for each",
                                   size, (long long)node->n_children);
    for (Py_ssize_t i = 0; i < size; i++) {
        tf_py_node *child = node->inferring
                                ? tf_py_node_field(node, PyTuple_GET_ITEM(node->last_names, i), i)
                                : node->children[i];
        if (!child || tf_py_builder_append(child, PyTuple_GET_ITEM(tuple, i)) < 0)
            return -1;
    }
    return tf_py_node_end_row(node);
}

static int append_entry(tf_py_node *map, PyObject *key, PyObject *value) {
    tf_py_node *entries = map->children[0], *keys = entries->children[0];
    if (tf_py_node_prepare(entries, TF_STRUCT) < 0 || tf_py_builder_append(keys, key) < 0)
        return -1;
    if (keys->validity || keys->id == TF_NULL)
        return tf_py_node_complain(keys, PyExc_TypeError, key,
                                   "is null, which a Map's key may not be; drop the entry");
    return tf_py_builder_append(entries->children[1], value) < 0 ? -1 : tf_py_node_end_row(entries);
}

int tf_py_node_append_dict(tf_py_node *node, PyObject *dict) {
    if (prepare(node, TF_STRUCT) < 0)
        return -1;
    if (node->id != TF_STRUCT && node->id != TF_MAP)
        return tf_py_node_refuse(node, dict);
    Py_ssize_t size = PyDict_GET_SIZE(dict), cursor = 0;
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t i = 0; PyDict_Next(dict, &cursor, &key, &value); i++) {
        Py_INCREF(key);
        Py_INCREF(value);
        int status = -1;
        if (node->id == TF_MAP) {
            status = append_entry(node, key, value);
        } else {
            tf_py_node *child = tf_py_node_field(node, key, i);
            status = child ? tf_py_builder_append(child, value) : -1;
        }
        Py_DECREF(key);
        Py_DECREF(value);
        if (status < 0 || tf_py_signals_handle_at(i) < 0)
            return -1;
        if (PyDict_GET_SIZE(dict) != size || i == size)
            return changed("dict");
    }
    return tf_py_node_end_row(node);
}
