/*
 * Calls a function on pandas' values without making a Series for each row.
 *
 * A stand-in for the row has only the cells that the function's code names (see _apply/reads.py).
 * Whatever else is asked of it, as by a debugger that finds it in a frame, goes to the real row.
 */
#include "python/module.h"
#include "python/numpy_api.h"
#include "python/rows/job.h"
#include "python/signals.h"

typedef struct {
    PyObject_HEAD
    PyObject *items, *attributes; /* dicts of vectors, with a value for each call */
    PyObject *real_row;           /* gives the Series for a position */
    Py_ssize_t position;
} stand_in;

static PyTypeObject *stand_in_type;

static PyObject *cell(PyObject *vector, Py_ssize_t position) {
    PyArrayObject *array = (PyArrayObject *)vector;
    if (!PyArray_Check(vector) || PyArray_NDIM(array) != 1 || position >= PyArray_DIM(array, 0))
        return PyErr_Format(PyExc_IndexError, "a column has no row %zd", position);
    void *address = PyArray_GETPTR1(array, position);
    if (PyArray_TYPE(array) != NPY_OBJECT)
        return PyArray_ToScalar(address, array);
    return Py_NewRef(*(PyObject **)address ? *(PyObject **)address : Py_None);
}

/* ---- The stand-in ---- */

static PyObject *real_row(const stand_in *self) {
    return PyObject_CallFunction(self->real_row, "n", self->position);
}

TF_INLINE PyObject *read_cell(stand_in *self, PyObject *cells, PyObject *key,
                              binaryfunc otherwise) {
    PyObject *vector = PyDict_GetItemWithError(cells, key);
    if (vector)
        return cell(vector, self->position);
    PyErr_Clear();
    PyObject *row = real_row(self);
    PyObject *value = row ? otherwise(row, key) : NULL;
    Py_XDECREF(row);
    return value;
}

static PyObject *get_item(stand_in *self, PyObject *key) {
    return read_cell(self, self->items, key, PyObject_GetItem);
}

static PyObject *get_attribute(stand_in *self, PyObject *name) {
    if (PyUnicode_CompareWithASCIIString(name, "get") == 0)
        return PyObject_GenericGetAttr((PyObject *)self, name);
    return read_cell(self, self->attributes, name, PyObject_GetAttr);
}

static PyObject *get(stand_in *self, PyObject *args, PyObject *keywords) {
    PyObject *vector =
        PyTuple_GET_SIZE(args) ? PyDict_GetItem(self->items, PyTuple_GET_ITEM(args, 0)) : NULL;
    if (vector)
        return cell(vector, self->position);
    PyObject *row = real_row(self), *method = row ? PyObject_GetAttrString(row, "get") : NULL;
    PyObject *value = method ? PyObject_Call(method, args, keywords) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(row);
    return value;
}

static PyObject *represent(stand_in *self) {
    PyObject *row = real_row(self);
    PyObject *text = row ? PyObject_Repr(row) : NULL;
    Py_XDECREF(row);
    return text;
}

static void deallocate(stand_in *self) {
    Py_DECREF(self->items);
    Py_DECREF(self->attributes);
    Py_DECREF(self->real_row);
    tf_py_object_free((PyObject *)self);
}

/* row_stand_in(items, attributes, real_row) */
static PyObject *row_stand_in(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *items = NULL, *attributes = NULL, *real_row = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O", &PyDict_Type, &items, &PyDict_Type, &attributes,
                          &real_row))
        return NULL;
    stand_in *self = PyObject_New(stand_in, stand_in_type);
    if (self) {
        self->items = Py_NewRef(items);
        self->attributes = Py_NewRef(attributes);
        self->real_row = Py_NewRef(real_row);
        self->position = 0;
    }
    return (PyObject *)self;
}

/* ---- The loop ---- */

static PyObject *call(PyObject *function, PyObject *source, Py_ssize_t position) {
    bool by_row = Py_IS_TYPE(source, stand_in_type);
    if (by_row)
        ((stand_in *)source)->position = position;
    PyObject *argument = by_row ? Py_NewRef(source) : cell(source, position);
    PyObject *value = argument ? PyObject_CallOneArg(function, argument) : NULL;
    Py_XDECREF(argument);
    return value;
}

/* 1 to go on. */
static int keep(PyObject *results, PyObject *value, PyObject *check) {
    if (PyList_Append(results, value) < 0 || tf_py_signals_handle_at(PyList_GET_SIZE(results)) < 0)
        return -1;
    PyObject *verdict = check == Py_None ? Py_NewRef(Py_True) : PyObject_CallNoArgs(check);
    int status = verdict ? verdict == Py_True : -1;
    Py_XDECREF(verdict);
    return status;
}

/*
 * call_on_each(fn, a stand-in or a vector, count, check[, class, copy]) gives a list of results,
 * which ends early once check(), unless None, is false. Results of the class go through `copy`.
 */
static PyObject *call_on_each(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function = NULL, *source = NULL, *check = NULL, *copy = NULL;
    PyTypeObject *copied = NULL;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(args, "OOnO|O!O", &function, &source, &count, &check, &PyType_Type,
                          &copied, &copy))
        return NULL;
    PyObject *results = PyList_New(0);
    int status = results ? 1 : -1;
    for (Py_ssize_t position = 0; status == 1 && position < count; position++) {
        PyObject *value = call(function, source, position);
        if (value && copy && PyObject_TypeCheck(value, copied))
            Py_SETREF(value, PyObject_CallOneArg(copy, value));
        status = value ? keep(results, value, check) : -1;
        Py_XDECREF(value);
    }
    if (status < 0)
        Py_CLEAR(results);
    return results;
}

int tf_py_apply_interpret_init(PyObject *module) {
    static PyMethodDef methods[] = {{"get", TF_PY_METHOD(get), METH_VARARGS | METH_KEYWORDS, NULL},
                                    {0}};
    static PyType_Slot slots[] = {{Py_tp_methods, methods},        {Py_mp_subscript, get_item},
                                  {Py_tp_getattro, get_attribute}, {Py_tp_repr, represent},
                                  {Py_tp_dealloc, deallocate},     {0}};
    static PyType_Spec spec = {
        "torchframe._core.RowStandIn", sizeof(stand_in), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyMethodDef functions[] = {{"row_stand_in", row_stand_in, METH_VARARGS, NULL},
                                      {"call_on_each", call_on_each, METH_VARARGS, NULL},
                                      {0}};
    if (tf_py_type_add(module, &spec, &stand_in_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
