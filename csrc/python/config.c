/* Process-wide settings, and what the system offers. See _config.py. */
#include "python/module.h"
#include "python/signals.h"

#include "base/cpu.h"
#include "base/limits.h"
#include "base/pool.h"

static PyObject *get_num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLong(tf_pool_size());
}

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *argument) {
    Py_ssize_t threads = PyNumber_AsSsize_t(argument, NULL);
    if (threads == -1 && PyErr_Occurred())
        return NULL;
    if (threads < 1 || threads > TF_POOL_MOST_THREADS)
        return PyErr_Format(PyExc_ValueError, "the number of threads must be from 1 to %d, not %R",
                            TF_POOL_MOST_THREADS, argument);
    tf_pool_resize((int)threads);
    Py_RETURN_NONE;
}

static PyObject *cpu_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLong((long)tf_min(tf_limits_cores(), TF_POOL_MOST_THREADS));
}

static PyObject *free_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLongLong(tf_limits_memory());
}

static PyObject *simd_variants(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int count = (int)tf_simd_widest() + 1;
    PyObject *names = PyTuple_New(count);
    for (int i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(tf_simd_name((tf_simd)i));
        if (name)
            PyTuple_SET_ITEM(names, i, name);
        else
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *get_simd(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyUnicode_FromString(tf_simd_name(tf_simd_current()));
}

static PyObject *set_simd(PyObject *Py_UNUSED(module), PyObject *name) {
    for (int i = 0; PyUnicode_Check(name) && i <= (int)tf_simd_widest(); i++) {
        if (PyUnicode_CompareWithASCIIString(name, tf_simd_name((tf_simd)i)) == 0) {
            tf_simd_select((tf_simd)i);
            Py_RETURN_NONE;
        }
    }
    return PyErr_Format(PyExc_ValueError, "this processor has no SIMD variant %R", name);
}

static PyMethodDef functions[] = {
    {"get_num_threads", get_num_threads, METH_NOARGS,
     "get_num_threads()\n--\n\nThe most threads that one operation uses."},
    {"set_num_threads", set_num_threads, METH_O,
     "set_num_threads(threads, /)\n--\n\nSet the most threads that one operation uses."},
    {"cpu_count", cpu_count, METH_NOARGS, NULL},
    {"free_memory", free_memory, METH_NOARGS, NULL},
    {"simd_variants", simd_variants, METH_NOARGS, NULL},
    {"get_simd", get_simd, METH_NOARGS, NULL},
    {"set_simd", set_simd, METH_O, NULL},
    {0},
};

int tf_py_config_init(PyObject *module) {
    if (tf_py_signals_init() < 0 ||
        PyModule_AddStringConstant(module, "C_COMPILER", __VERSION__) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
