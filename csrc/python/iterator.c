/* Iteration over the values of a Column and the rows of a DataFrame. */
#include "python/cell.h"
#include "python/module.h"
#include "python/objects.h"
#include "python/signals.h"

typedef struct {
    PyObject_HEAD
    tf_column *column; /* one of these two is NULL */
    tf_py_table *table;
    int64_t next, length;
} iterator_object;

static PyTypeObject *iterator_type;

PyObject *tf_py_iterate(PyObject *source) {
    iterator_object *self = PyObject_New(iterator_object, iterator_type);
    if (!self)
        return NULL;
    bool frame = Py_IS_TYPE(source, tf_py_frame_type);
    self->column = frame ? NULL : tf_column_retain(((tf_py_column *)source)->column);
    self->table = frame ? (tf_py_table *)Py_NewRef(((tf_py_frame *)source)->table) : NULL;
    self->next = 0;
    self->length = frame ? self->table->n_rows : self->column->length;
    return (PyObject *)self;
}

static void iterator_dealloc(PyObject *object) {
    iterator_object *self = (iterator_object *)object;
    tf_column_release(self->column);
    Py_XDECREF(self->table);
    tf_py_object_free(object);
}

static PyObject *iterator_next(PyObject *object) {
    iterator_object *self = (iterator_object *)object;
    /* A consumer such as sum or list runs no bytecode. A handler may itself advance this. */
    if (tf_py_signals_handle_at(self->next) < 0 || self->next == self->length)
        return NULL;
    int64_t row = self->next++;
    return self->table ? (PyObject *)tf_py_row_new(self->table, row)
                       : tf_py_cell(self->column, row);
}

static PyObject *iterator_length_hint(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    const iterator_object *self = (iterator_object *)object;
    return PyLong_FromLongLong(self->length - self->next);
}

static PyMethodDef methods[] = {{"__length_hint__", iterator_length_hint, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, iterator_dealloc},
    {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, iterator_next},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "torchframe._core._Iterator",
    .basicsize = sizeof(iterator_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int tf_py_iterator_init(PyObject *Py_UNUSED(module)) {
    iterator_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return iterator_type ? 0 : -1;
}
