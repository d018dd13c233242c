/* Reads from a function's surroundings without running any Python code. */
#ifndef TF_PYTHON_ROWS_PLACES_H
#define TF_PYTHON_ROWS_PLACES_H

#include "python/binding.h"

typedef enum {
    TF_PY_GLOBAL, /* of a function, or else a builtin; by name */
    TF_PY_CELL,   /* of a function; by position */
    TF_PY_CODE,
    TF_PY_DEFAULT, /* of a function; by negative position */
    TF_PY_KEYWORD_DEFAULT,
    TF_PY_ATTRIBUTE, /* that a module, a class or a plain object stores; by name */
    TF_PY_MEMBER,    /* the descriptor that computes an attribute instead, such as a method */
    TF_PY_ITEM,      /* of a dict, by a str or an int; of a list or a tuple, by position */
    TF_PY_FIRST,     /* the first value of one of those */
    TF_PY_RECEIVER,  /* of a builtin's bound method */
    TF_PY_CLASS,
    TF_PY_ITSELF,
    TF_PY_MODULE,  /* in sys.modules, whatever the owner */
    TF_PY_CONTEXT, /* the value of a context variable */
    TF_PY_N_PLACES,
} tf_py_place;

/* The entries of a list, a tuple, a dict or a set; -1 for anything else. */
TF_INLINE Py_ssize_t tf_py_container_size(PyObject *value) {
    if (PyList_Check(value) || PyTuple_Check(value))
        return Py_SIZE(value);
    return PyDict_Check(value)     ? PyDict_GET_SIZE(value)
           : PyAnySet_Check(value) ? PySet_GET_SIZE(value)
                                   : -1;
}

bool tf_py_place_takes(int place, PyObject *key);

/* Borrowed, or NULL. The only exception that it sets is MemoryError. */
PyObject *tf_py_place_read(tf_py_place place, PyObject *owner, PyObject *key);

#endif
