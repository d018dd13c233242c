#include "python/rows/places.h"

#include <structmember.h>

/* A subclass of dict may compute its items, so nothing is found in one. */
static PyObject *dict_item(PyObject *dict, PyObject *name) {
    return dict && PyDict_CheckExact(dict) ? PyDict_GetItem(dict, name) : NULL;
}

static PyObject *sequence_item(PyObject *sequence, Py_ssize_t i) {
    Py_ssize_t size = sequence ? Py_SIZE(sequence) : 0;
    return i >= -size && i < size ? PySequence_Fast_GET_ITEM(sequence, i < 0 ? i + size : i) : NULL;
}

static PyObject *read_function(tf_py_place place, const PyFunctionObject *function, PyObject *key) {
    PyObject *found = NULL;
    switch (place) {
    case TF_PY_GLOBAL:
        if (!PyDict_CheckExact(function->func_globals))
            return NULL;
        found = dict_item(function->func_globals, key);
        return found ? found : dict_item(function->func_builtins, key);
    case TF_PY_CELL:
        found = sequence_item(function->func_closure, PyNumber_AsSsize_t(key, NULL));
        return found ? PyCell_GET(found) : NULL;
    case TF_PY_CODE:
        return function->func_code;
    case TF_PY_DEFAULT:
        return sequence_item(function->func_defaults, PyNumber_AsSsize_t(key, NULL));
    default:
        return dict_item(function->func_kwdefaults, key);
    }
}

/* ---- Attributes ---- */

static PyObject *class_item(PyTypeObject *type, PyObject *name) {
    PyObject *found = NULL;
    for (Py_ssize_t i = 0; !found && type->tp_mro && i < PyTuple_GET_SIZE(type->tp_mro); i++) {
        PyTypeObject *base = (PyTypeObject *)PyTuple_GET_ITEM(type->tp_mro, i);
#if PY_VERSION_HEX >= 0x030C0000
        PyObject *dict = PyType_GetDict(base);
#else
        PyObject *dict = Py_XNewRef(base->tp_dict);
#endif
        found = dict_item(dict, name);
        Py_XDECREF(dict);
    }
    return found;
}

/* A new reference that someone else holds too, as a borrowed one. */
static PyObject *borrow(PyObject *value) {
    bool held = value && Py_REFCNT(value) > 1;
    if (!value && !PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Clear();
    Py_XDECREF(value);
    return held ? value : NULL;
}

/* Whether a descriptor only fetches an object: a slot, or a field of a named tuple. */
static bool only_fetches(PyObject *descriptor) {
    if (!Py_IS_TYPE(descriptor, &PyMemberDescr_Type)) {
        const char *name = strrchr(Py_TYPE(descriptor)->tp_name, '.');
        return name && strcmp(name, "._tuplegetter") == 0;
    }
    int type = ((PyMemberDescrObject *)descriptor)->d_member->type;
    return type == T_OBJECT || type == T_OBJECT_EX;
}

static PyObject *own_item(PyObject *owner, PyObject *name) {
    int collecting = PyGC_Disable(); /* this may make the dict, and no finalizer must run */
    PyObject *dict = borrow(PyObject_GenericGetDict(owner, NULL));
    if (collecting)
        PyGC_Enable();
    return dict_item(dict, name);
}

/* `stored` asks for a value that is there already; else, for what would compute it. */
static PyObject *read_attribute(PyObject *owner, PyObject *name, bool stored) {
    if (PyModule_CheckExact(owner))
        return stored ? dict_item(PyModule_GetDict(owner), name) : NULL;
    PyTypeObject *type = Py_TYPE(owner);
    PyObject *member = class_item(type, name);
    if (type->tp_getattro == PyType_Type.tp_getattro) {
        member = member ? NULL : class_item((PyTypeObject *)owner, name);
    } else if (type->tp_getattro != PyObject_GenericGetAttr && type != &PyMethod_Type) {
        return NULL;
    } else if (member && only_fetches(member)) {
        return stored ? borrow(Py_TYPE(member)->tp_descr_get(member, owner, (PyObject *)type))
                      : NULL;
    } else if (!member || !Py_TYPE(member)->tp_descr_set) {
        PyObject *own = type->tp_dictoffset ? own_item(owner, name) : NULL;
        if (own || PyErr_Occurred())
            return stored ? own : NULL;
    }
    return member && !Py_TYPE(member)->tp_descr_get == stored ? member : NULL;
}

static PyObject *read_context(PyObject *variable) {
    PyObject *value = NULL;
    if (PyContextVar_CheckExact(variable))
        PyContextVar_Get(variable, NULL, &value);
    return borrow(value);
}

/* ---- Containers ---- */

static bool is_sequence(PyObject *owner) {
    return PyList_CheckExact(owner) || PyTuple_Check(owner);
}

static PyObject *read_first(PyObject *owner) {
    PyObject *value = is_sequence(owner) ? sequence_item(owner, 0) : NULL;
    Py_ssize_t cursor = 0;
    return !PyDict_Check(owner) || PyDict_Next(owner, &cursor, NULL, &value) ? value : NULL;
}

bool tf_py_place_takes(int place, PyObject *key) {
    if (place == TF_PY_CELL || place == TF_PY_DEFAULT)
        return PyLong_CheckExact(key);
    if (place == TF_PY_ITEM)
        return PyLong_CheckExact(key) || PyUnicode_CheckExact(key);
    if (place == TF_PY_CODE || (place > TF_PY_ITEM && place != TF_PY_MODULE))
        return place < TF_PY_N_PLACES;
    return place >= 0 && PyUnicode_Check(key);
}

PyObject *tf_py_place_read(tf_py_place place, PyObject *owner, PyObject *key) {
    switch (place) {
    case TF_PY_ATTRIBUTE:
    case TF_PY_MEMBER:
        return read_attribute(owner, key, place == TF_PY_ATTRIBUTE);
    case TF_PY_ITEM:
        if (is_sequence(owner) && PyLong_CheckExact(key))
            return sequence_item(owner, PyNumber_AsSsize_t(key, NULL));
        return dict_item(owner, key);
    case TF_PY_FIRST:
        return read_first(owner);
    case TF_PY_RECEIVER:
        return PyCFunction_Check(owner) ? PyCFunction_GET_SELF(owner) : NULL;
    case TF_PY_CLASS:
        return (PyObject *)Py_TYPE(owner);
    case TF_PY_ITSELF:
        return owner;
    case TF_PY_CONTEXT:
        return read_context(owner);
    case TF_PY_MODULE:
        return dict_item(PyImport_GetModuleDict(), key);
    default:
        return PyFunction_Check(owner) ? read_function(place, (PyFunctionObject *)owner, key)
                                       : NULL;
    }
}
