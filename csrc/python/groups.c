/* The groups of a frame's rows, behind groupby, the reductions and drop_duplicates. */
#include "python/module.h"
#include "python/stand_ins.h"

#include "python/keys.h"

#include "relation/moments.h"
#include "relation/outcome.h"

typedef struct {
    PyObject_HEAD
    tf_py_table *keys;
    tf_groups groups;
} groups_object;

static PyTypeObject *groups_type;

static const char *const REDUCERS[] = {
    [TF_REDUCE_SIZE] = "size",       [TF_REDUCE_COUNT] = "count",       [TF_REDUCE_SUM] = "sum",
    [TF_REDUCE_MEAN] = "mean",       [TF_REDUCE_VAR] = "var",           [TF_REDUCE_STD] = "std",
    [TF_REDUCE_MIN] = "min",         [TF_REDUCE_MAX] = "max",           [TF_REDUCE_ANY] = "any",
    [TF_REDUCE_ALL] = "all",         [TF_REDUCE_FIRST] = "first",       [TF_REDUCE_LAST] = "last",
    [TF_REDUCE_LIST] = "list",       [TF_REDUCE_QUANTILE] = "quantile", [TF_REDUCE_SUMS] = "sums",
    [TF_REDUCE_SQUARES] = "squares",
};

/* A converter for PyArg_ParseTuple. */
static int as_reducer(PyObject *name, tf_reducer *reducer) {
    for (int i = 0; PyUnicode_Check(name) && i < TF_COUNT_OF(REDUCERS); i++) {
        *reducer = (tf_reducer)i;
        if (PyUnicode_CompareWithASCIIString(name, REDUCERS[i]) == 0)
            return 1;
    }
    PyErr_Format(PyExc_ValueError, "no reduction %R", name);
    return 0;
}

static tf_groups *groups_of(PyObject *self) {
    return &((groups_object *)self)->groups;
}

static PyObject *make(tf_py_table *table, bool may_guess) {
    groups_object *self = PyObject_New(groups_object, groups_type);
    if (!self)
        return NULL;
    self->keys = (tf_py_table *)Py_NewRef(table);
    tf_keys keys = tf_py_keys_of(table);
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)keys.length * (double)keys.count);
    tf_status status = may_guess
                           ? tf_groups_guess(&self->groups, &keys, &watch.progress, &error)
                           : tf_groups_build(&self->groups, &keys, NULL, &watch.progress, &error);
    if (tf_py_watch_end(&watch, status, &error) < 0)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *groups_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    if (tf_py_holds_stand_in(args))
        return tf_py_divert((PyObject *)type, args);
    tf_py_table *table = NULL;
    return PyArg_ParseTuple(args, "O&:Groups", tf_py_as_table, &table) ? make(table, false) : NULL;
}

static void groups_dealloc(PyObject *self) {
    tf_groups_clear(&((groups_object *)self)->groups);
    Py_DECREF(((groups_object *)self)->keys);
    tf_py_object_free(self);
}

static Py_ssize_t groups_length(PyObject *self) {
    return groups_of(self)->count;
}

static tf_py_table *table_of(PyObject *frame, int64_t n_rows) {
    tf_py_table *table = NULL;
    return tf_py_as_table(frame, &table) && tf_py_check_rows(table, n_rows) == 0 ? table : NULL;
}

static PyObject *firsts(PyObject *self, PyObject *frame) {
    const tf_groups *groups = groups_of(self);
    tf_py_table *table = table_of(frame, groups->keys.length);
    if (!table || !groups->firsts)
        return tf_py_frame_wrap((tf_py_table *)Py_XNewRef(table));
    return tf_py_frame_wrap(tf_py_table_take(table, tf_buffer_host(groups->firsts), groups->count));
}

/* Ends a watch over a kernel that gave a position for each row, and takes over those. */
static PyObject *take_rows(tf_py_watch *watch, const tf_py_table *table, tf_buffer *positions,
                           const tf_error *error) {
    tf_py_watch_end(watch, positions ? TF_OK : error->status, error);
    tf_py_table *taken =
        positions ? tf_py_table_take(table, tf_buffer_host(positions), positions->size / 8) : NULL;
    tf_buffer_release(positions);
    return tf_py_frame_wrap(taken);
}

static PyObject *spread(PyObject *self, PyObject *frame) {
    const tf_groups *groups = groups_of(self);
    tf_py_table *table = table_of(frame, groups->count);
    if (!table)
        return NULL;
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)groups->keys.length);
    return take_rows(&watch, table, tf_groups_ids(groups, &watch.progress, &error), &error);
}

static PyObject *gather(PyObject *self, PyObject *frame) {
    const tf_groups *groups = groups_of(self);
    tf_py_table *table = table_of(frame, groups->keys.length);
    if (!table)
        return NULL;
    tf_error error;
    tf_py_watch watch;
    tf_members members;
    tf_py_watch_start(&watch, Py_None, (double)groups->keys.length);
    tf_status status = tf_groups_members(groups, NULL, &members, &watch.progress, &error);
    tf_buffer *rows = status == TF_OK ? tf_buffer_retain(members.items) : NULL;
    tf_members_clear(&members);
    return take_rows(&watch, table, rows, &error);
}

static int read_request(PyObject *request, int64_t n_rows, tf_reduction *reduction) {
    tf_py_column *values = NULL;
    if (!PyArg_Parse(request, "(O&O!ds):reduce", as_reducer, &reduction->reducer, tf_py_column_type,
                     &values, &reduction->argument, &reduction->subject))
        return -1;
    reduction->column = values->column;
    if (PyTuple_Check(request) && values->column->length == n_rows &&
        tf_reducer_takes(reduction->reducer, values->column->type) && reduction->argument >= 0 &&
        reduction->argument <= 1)
        return 0;
    PyErr_SetString(PyExc_ValueError, "this reduction cannot be made");
    return -1;
}

static PyObject *run_requests(tf_groups *groups, PyObject *const *requests, Py_ssize_t count,
                              tf_reduction *reductions) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (read_request(requests[i], groups->keys.length, &reductions[i]) < 0)
            return NULL;
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)groups->keys.length * (double)count);
    tf_status status = tf_groups_reduce(groups, reductions, count, &watch.progress, &error);
    PyObject *results = tf_py_watch_end(&watch, status, &error) < 0 ? NULL : PyList_New(count);
    for (Py_ssize_t i = 0; results && i < count; i++) {
        PyObject *column = tf_py_column_wrap(tf_column_retain(reductions[i].result));
        if (column)
            PyList_SET_ITEM(results, i, column);
        else
            Py_CLEAR(results);
    }
    return results;
}

static PyObject *reduce(PyObject *self, PyObject *const *requests, Py_ssize_t count) {
    tf_error error;
    tf_reduction *reductions = tf_alloc_zeroed(count + 1, sizeof *reductions, &error);
    if (!reductions)
        return tf_py_raise(&error);
    PyObject *results = run_requests(groups_of(self), requests, count, reductions);
    for (Py_ssize_t i = 0; i < count; i++)
        tf_column_release(reductions[i].result);
    tf_free(reductions);
    return results;
}

static const tf_column *moments_of(PyObject *column) {
    if (Py_IS_TYPE(column, tf_py_column_type) && tf_moments_fit(((tf_py_column *)column)->column))
        return ((tf_py_column *)column)->column;
    PyErr_SetString(PyExc_TypeError, "expected a column of moments");
    return NULL;
}

static PyObject *merge_moments(PyObject *self, PyObject *column) {
    const tf_column *moments = moments_of(column);
    if (!moments)
        return NULL;
    if (moments->length != groups_of(self)->keys.length)
        return PyErr_Format(PyExc_ValueError, "expected moments for each row");
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)moments->length);
    return tf_py_watch_column(&watch, tf_moments_merge(groups_of(self), moments, &error), &error);
}

static PyObject *finish_moments(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *request = NULL, *column = NULL;
    tf_reduction reduction = {0};
    if (!PyArg_ParseTuple(args, "OO:finish_moments", &request, &column) ||
        read_request(request, 0, &reduction) < 0)
        return NULL;
    tf_outcome outcome = {&reduction, .moments = moments_of(column)};
    if (!outcome.moments)
        return NULL;
    if (!tf_reducer_has_moments(reduction.reducer))
        return PyErr_Format(PyExc_ValueError, "this reduction is not made from moments");
    int64_t count = outcome.moments->length;
    tf_error error;
    tf_py_watch watch;
    tf_py_watch_start(&watch, Py_None, (double)count);
    return tf_py_watch_column(&watch, tf_outcome_column(&outcome, count, &watch.progress, &error),
                              &error);
}

static PyObject *way(PyObject *self, void *Py_UNUSED(closure)) {
    const tf_groups *groups = groups_of(self);
    return PyUnicode_FromString(groups->hashed ? "hashed" : groups->direct ? "indexed" : "packed");
}

static PyMethodDef methods[] = {
    {"firsts", firsts, METH_O, "Each group's first row of a frame."},
    {"spread", spread, METH_O, "For each row, its group's row of a frame."},
    {"gather", gather, METH_O, "A frame's rows, group after group."},
    {"merge_moments", merge_moments, METH_O, "Each group's moments, from those of its rows."},
    {"reduce", TF_PY_METHOD(reduce), METH_FASTCALL,
     "A column for each (reduction, column, argument, what an error calls the column)."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"way", way, .doc = "How the keys were told apart, for tests."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, groups_new},  {Py_tp_dealloc, groups_dealloc}, {Py_sq_length, groups_length},
    {Py_tp_methods, methods}, {Py_tp_getset, attributes},      {0},
};

static PyType_Spec spec = {
    .name = "torchframe._core.Groups",
    .basicsize = sizeof(groups_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

/* Nobody else sees the groups until the reductions have proved them. */
static PyObject *group_and_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_table *keys = NULL;
    PyObject *requests = NULL;
    if (!PyArg_ParseTuple(args, "O&O!:group_and_reduce", tf_py_as_table, &keys, &PyTuple_Type,
                          &requests))
        return NULL;
    PyObject *groups = make(keys, true);
    PyObject *results =
        groups ? reduce(groups, PySequence_Fast_ITEMS(requests), PyTuple_GET_SIZE(requests)) : NULL;
    PyObject *both = results ? PyTuple_Pack(2, groups, results) : NULL;
    Py_XDECREF(groups);
    Py_XDECREF(results);
    return both;
}

static PyObject *can_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_reducer reducer = TF_REDUCE_SIZE;
    tf_py_column *values = NULL;
    if (!PyArg_ParseTuple(args, "O&O!:can_reduce", as_reducer, &reducer, tf_py_column_type,
                          &values))
        return NULL;
    return PyBool_FromLong(tf_reducer_takes(reducer, values->column->type));
}

static PyMethodDef functions[] = {
    {"group_and_reduce", group_and_reduce, METH_VARARGS,
     "Groups and their first reductions, in fewer passes than one after the other."},
    {"finish_moments", finish_moments, METH_VARARGS,
     "A reduction of each row of moments. The request's column is empty, and gives the type."},
    {"can_reduce", can_reduce, METH_VARARGS, "Whether a column's type has a reduction."},
    {0},
};

int tf_py_groups_init(PyObject *module) {
    return tf_py_type_add(module, &spec, &groups_type) < 0 ? -1
                                                           : tf_py_add_kernels(module, functions);
}
