#include "python/rows/guards.h"

#include "python/module.h"
#include "python/numpy_api.h"

/* A subclass of dict may compute its items, so nothing is found in one. */
static PyObject *dict_item(PyObject *dict, PyObject *name) {
    return dict && PyDict_CheckExact(dict) ? PyDict_GetItem(dict, name) : NULL;
}

static PyObject *tuple_item(PyObject *tuple, PyObject *key) {
    Py_ssize_t size = tuple ? PyTuple_GET_SIZE(tuple) : 0, i = PyNumber_AsSsize_t(key, NULL);
    return i >= -size && i < size ? PyTuple_GET_ITEM(tuple, i < 0 ? i + size : i) : NULL;
}

static bool key_suits(int place, PyObject *key) {
    if (place == TF_PY_CELL || place == TF_PY_DEFAULT)
        return PyLong_CheckExact(key);
    return place == TF_PY_CODE || (place >= 0 && place <= TF_PY_ATTRIBUTE && PyUnicode_Check(key));
}

/* Borrowed, or NULL without an exception. */
static PyObject *read_place(tf_py_place place, PyObject *owner, PyObject *key) {
    if (place == TF_PY_ATTRIBUTE)
        return PyModule_CheckExact(owner) ? dict_item(PyModule_GetDict(owner), key) : NULL;
    if (!PyFunction_Check(owner))
        return NULL;
    const PyFunctionObject *function = (PyFunctionObject *)owner;
    PyObject *found = NULL;
    switch (place) {
    case TF_PY_GLOBAL:
        if (!PyDict_CheckExact(function->func_globals))
            return NULL;
        found = dict_item(function->func_globals, key);
        return found ? found : dict_item(function->func_builtins, key);
    case TF_PY_CELL:
        found = tuple_item(function->func_closure, key);
        return found ? PyCell_GET(found) : NULL;
    case TF_PY_CODE:
        return function->func_code;
    case TF_PY_DEFAULT:
        return tuple_item(function->func_defaults, key);
    default:
        return dict_item(function->func_kwdefaults, key);
    }
}

static bool same_value(PyObject *a, PyObject *b) {
    if (a == b || !Py_IS_TYPE(a, Py_TYPE(b)))
        return a == b;
    if (PyFloat_CheckExact(a) || Py_IS_TYPE(a, &PyDoubleArrType_Type)) {
        double x = PyFloat_AS_DOUBLE(a), y = PyFloat_AS_DOUBLE(b);
        return x == y && signbit(x) == signbit(y);
    }
    return (PyLong_CheckExact(a) || PyUnicode_CheckExact(a)) &&
           PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

bool tf_py_guards_hold(tf_py_guard *guards, int count, PyObject *function, bool only_binding) {
    for (tf_py_guard *guard = guards; guard < guards + count; guard++) {
        guard->found = NULL;
        if (only_binding && !guard->binding)
            continue;
        PyObject *owner = guard->owner ? guards[guard->owner - 1].found : function;
        PyObject *found = guard->found = owner ? read_place(guard->place, owner, guard->key) : NULL;
        bool holds = !found ? guard->check == TF_PY_ABSENT
                     : guard->check == TF_PY_SAME_VALUE
                         ? same_value(found, guard->expected)
                         : (PyObject *)Py_TYPE(found) == guard->expected;
        if (!holds)
            return false;
    }
    return true;
}

int tf_py_guard_parse(tf_py_guard *guards, int index, PyObject *entry) {
    int place = 0, owner = 0, check = 0, binding = 0;
    PyObject *key = NULL, *expected = NULL;
    if (!PyArg_Parse(entry, "(iiOiOp)", &place, &owner, &key, &check, &expected, &binding))
        return -1;
    if (!key_suits(place, key) || owner < 0 || owner > index || check < 0 || check > TF_PY_ABSENT) {
        PyErr_Format(PyExc_ValueError, "malformed guard %R", entry);
        return -1;
    }
    guards[index] =
        (tf_py_guard){(tf_py_place)place, owner, key, (tf_py_check)check, expected, binding, NULL};
    return 0;
}

/* The compiler reads through the same code that checks, so that the two cannot disagree. */
static PyObject *guard_read(PyObject *Py_UNUSED(module), PyObject *args) {
    int place = 0;
    PyObject *owner = NULL, *key = NULL;
    if (!PyArg_ParseTuple(args, "iOO", &place, &owner, &key))
        return NULL;
    PyObject *found = key_suits(place, key) ? read_place((tf_py_place)place, owner, key) : NULL;
    return found ? Py_BuildValue("(N)", Py_NewRef(found)) : PyTuple_New(0);
}

int tf_py_guards_init(PyObject *module) {
    static PyMethodDef functions[] = {{"guard_read", guard_read, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions);
}
