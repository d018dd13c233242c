#include "python/rows/guards.h"

#include "python/module.h"
#include "python/numpy_api.h"
#include "python/temporal.h"

static bool same_value(PyObject *a, PyObject *b) {
    if (a == b || !Py_IS_TYPE(a, Py_TYPE(b)))
        return a == b;
    if (PyFloat_CheckExact(a) || Py_IS_TYPE(a, &PyDoubleArrType_Type)) {
        double x = PyFloat_AS_DOUBLE(a), y = PyFloat_AS_DOUBLE(b);
        return x == y && signbit(x) == signbit(y);
    }
    if (PyLong_CheckExact(a) || PyUnicode_CheckExact(a))
        return PyObject_RichCompareBool(a, b, Py_EQ) == 1;
    return tf_py_moments_are_alike(a, b);
}

static bool same_keys(PyObject *dict, PyObject *keys) {
    if (!PyDict_Check(dict) || !PyTuple_Check(keys) || PyDict_GET_SIZE(dict) != Py_SIZE(keys))
        return false;
    PyObject *key = NULL;
    for (Py_ssize_t cursor = 0, i = 0; PyDict_Next(dict, &cursor, &key, NULL); i++)
        if (!same_value(key, PyTuple_GET_ITEM(keys, i)))
            return false;
    return true;
}

static bool passes(tf_py_check check, PyObject *found, PyObject *expected) {
    switch (check) {
    case TF_PY_SAME_VALUE:
        return same_value(found, expected);
    case TF_PY_SAME_TYPE:
        return (PyObject *)Py_TYPE(found) == expected;
    case TF_PY_SAME_LENGTH:
        return tf_py_container_size(found) == PyLong_AsSsize_t(expected);
    case TF_PY_SAME_KEYS:
        return same_keys(found, expected);
    case TF_PY_SAME_METHOD:
        return PyCFunction_Check(found) && Py_IS_TYPE(expected, &PyMethodDescr_Type) &&
               ((PyCFunctionObject *)found)->m_ml == ((PyMethodDescrObject *)expected)->d_method;
    default:
        return false;
    }
}

bool tf_py_guards_hold(tf_py_guard *guards, int count, PyObject *function, bool only_binding) {
    for (tf_py_guard *guard = guards; guard < guards + count; guard++) {
        guard->found = NULL;
        if (only_binding && !guard->binding)
            continue;
        PyObject *owner = guard->owner ? guards[guard->owner - 1].found : function;
        guard->found = owner ? tf_py_place_read(guard->place, owner, guard->key) : NULL;
        if (!guard->found && PyErr_Occurred()) {
            PyErr_Clear(); /* out of memory: what could not be read may have changed */
            return false;
        }
        if (guard->found ? !passes(guard->check, guard->found, guard->expected)
                         : guard->check != TF_PY_ABSENT)
            return false;
    }
    return true;
}

int tf_py_guard_parse(tf_py_guard *guards, int index, PyObject *entry) {
    int place = 0, owner = 0, check = 0, binding = 0;
    PyObject *key = NULL, *expected = NULL;
    if (!PyArg_Parse(entry, "(iiOiOp)", &place, &owner, &key, &check, &expected, &binding))
        return -1;
    if (!tf_py_place_takes(place, key) || owner < 0 || owner > index || check < 0 ||
        check >= TF_PY_N_CHECKS) {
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
    PyObject *found =
        tf_py_place_takes(place, key) ? tf_py_place_read((tf_py_place)place, owner, key) : NULL;
    if (!found)
        return PyErr_Occurred() ? NULL : PyTuple_New(0);
    return Py_BuildValue("(N)", Py_NewRef(found));
}

int tf_py_guards_init(PyObject *module) {
    static PyMethodDef functions[] = {{"guard_read", guard_read, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions);
}
