/* The switches with which tests force a path, fail an allocation or send a signal. */
#include "python/module.h"
#include "python/rows/plan.h"
#include "python/signals.h"

#include "column/route.h"
#include "relation/groups.h"

static PyObject *swap_threshold(int64_t *threshold, PyObject *argument) {
    long long before = *threshold, rows = PyLong_AsLongLong(argument);
    if (rows == -1 && PyErr_Occurred())
        return NULL;
    *threshold = rows;
    return PyLong_FromLongLong(before);
}

static PyObject *swap_rows_worth_compiling(PyObject *Py_UNUSED(module), PyObject *argument) {
    return swap_threshold(&tf_py_rows_worth_compiling, argument);
}

static PyObject *swap_rows_worth_routing(PyObject *Py_UNUSED(module), PyObject *argument) {
    return swap_threshold(&tf_route_least_rows, argument);
}

static PyObject *audit_start(PyObject *Py_UNUSED(module), PyObject *argument) {
    long long fail_at = PyLong_AsLongLong(argument);
    if (fail_at == -1 && PyErr_Occurred())
        return NULL;
    tf_memory_audit_start(fail_at);
    Py_RETURN_NONE;
}

static PyObject *audit_stop(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    int64_t tried = 0, outstanding = 0;
    tf_memory_audit_stop(&tried, &outstanding);
    return Py_BuildValue("(LL)", (long long)tried, (long long)outstanding);
}

static PyObject *interrupt_at_look(PyObject *Py_UNUSED(module), PyObject *argument) {
    long long look = PyLong_AsLongLong(argument);
    if (look == -1 && PyErr_Occurred())
        return NULL;
    return PyLong_FromLongLong(tf_py_signals_interrupt_at(look));
}

static PyObject *set_first_hash_mask(PyObject *Py_UNUSED(module), PyObject *mask) {
    tf_groups_first_hash_mask = PyLong_AsUnsignedLongLongMask(mask);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"swap_rows_worth_compiling", swap_rows_worth_compiling, METH_O, NULL},
    {"swap_rows_worth_routing", swap_rows_worth_routing, METH_O, NULL},
    {"audit_start", audit_start, METH_O, NULL},
    {"audit_stop", audit_stop, METH_NOARGS, NULL},
    {"interrupt_at_look", interrupt_at_look, METH_O, NULL},
    {"set_first_hash_mask", set_first_hash_mask, METH_O, NULL},
    {0},
};

int tf_py_switches_init(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
