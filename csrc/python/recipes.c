/*
 * Expressions that have come down to a chain of kernels. On a small batch, Python's steps between
 * those would cost as much as the kernels do.
 *
 * A recipe is a tuple of steps `(function, *constants)`. Each is called with what the one before
 * gave, the first with the frame. They have no side effects, so if one gives None or raises, the
 * caller can go the long way, which also words the error.
 */
#include "python/module.h"

#include "python/objects.h"
#include "python/signals.h"
#include "python/stand_ins.h"

enum { MOST_ARGUMENTS = 4 };

static PyObject *plan_name;

static PyObject *take_step(PyObject *step, PyObject *value) {
    Py_ssize_t count = PyTuple_CheckExact(step) ? PyTuple_GET_SIZE(step) : 0;
    if (count < 1 || count > MOST_ARGUMENTS)
        Py_RETURN_NONE;
    PyObject *arguments[MOST_ARGUMENTS] = {value};
    for (Py_ssize_t i = 1; i < count; i++)
        arguments[i] = PyTuple_GET_ITEM(step, i);
    return PyObject_Vectorcall(PyTuple_GET_ITEM(step, 0), arguments, (size_t)count, NULL);
}

/* A Column, or None. An error that the long way would not meet again is passed on. */
static PyObject *follow(PyObject *recipe, PyObject *frame) {
    int64_t n_raised = tf_py_signals_count_raised();
    PyObject *value = Py_NewRef(frame);
    Py_ssize_t n_steps = PyTuple_CheckExact(recipe) ? PyTuple_GET_SIZE(recipe) : 0;
    for (Py_ssize_t i = 0; value && value != Py_None && i < n_steps; i++)
        Py_SETREF(value, take_step(PyTuple_GET_ITEM(recipe, i), value));
    if (value && Py_IS_TYPE(value, tf_py_column_type))
        return value;
    if (!value &&
        (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError) ||
         tf_py_signals_count_raised() != n_raised))
        return NULL;
    PyErr_Clear();
    Py_XDECREF(value);
    Py_RETURN_NONE;
}

static PyObject *follow_recipe(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t n_args) {
    if (n_args != 2)
        return PyErr_Format(PyExc_TypeError, "expected a recipe and a frame");
    return follow(args[0], args[1]);
}

typedef struct {
    PyObject *frame, *otherwise;
    PyTypeObject *planned;
    int64_t n_rows;
} selection;

static bool fits(PyObject *column, int64_t n_rows) {
    return Py_IS_TYPE(column, tf_py_column_type) &&
           ((tf_py_column *)column)->column->length == n_rows;
}

static tf_column *compute(const selection *from, PyObject *name, PyObject *value) {
    PyObject *recipe =
        Py_IS_TYPE(value, from->planned) ? PyObject_GetAttr(value, plan_name) : Py_NewRef(Py_None);
    PyObject *result = recipe ? follow(recipe, from->frame) : NULL;
    Py_XDECREF(recipe);
    if (result && !fits(result, from->n_rows))
        Py_SETREF(result,
                  PyObject_CallFunctionObjArgs(from->otherwise, name, value, from->frame, NULL));
    tf_column *column = NULL;
    if (result && fits(result, from->n_rows))
        column = tf_column_retain(((tf_py_column *)result)->column);
    else if (result)
        PyErr_Format(PyExc_ValueError, "column %R does not have the frame's rows", name);
    Py_XDECREF(result);
    return column;
}

static PyObject *follow_recipes(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *value = NULL;
    selection from = {0};
    if (!PyArg_ParseTuple(args, "O!O!O!O:follow_recipes", &PyDict_Type, &given, tf_py_frame_type,
                          &from.frame, &PyType_Type, &from.planned, &from.otherwise))
        return NULL;
    PyObject *values = PyDict_Copy(given); /* which nothing that is called can reach */
    PyObject *names = values ? tf_py_names_new(values) : NULL;
    from.n_rows = ((tf_py_frame *)from.frame)->table->n_rows;
    tf_py_table *table = names ? tf_py_table_new(names, from.n_rows) : NULL;
    if (table)
        tf_py_table_share_labels(table, ((tf_py_frame *)from.frame)->table);
    for (Py_ssize_t i = 0, at = 0; table && PyDict_Next(values, &at, NULL, &value); i++) {
        table->columns[i] = compute(&from, PyTuple_GET_ITEM(names, i), value);
        if (!table->columns[i])
            Py_CLEAR(table);
    }
    Py_XDECREF(names);
    Py_XDECREF(values);
    return tf_py_frame_wrap(table);
}

static PyMethodDef functions[] = {
    {"follow_recipe", TF_PY_METHOD(follow_recipe), METH_FASTCALL,
     "follow_recipe(recipe, frame, /)\n--\n\nThe column that it gives, or None."},
    {"follow_recipes", follow_recipes, METH_VARARGS,
     "follow_recipes(values, frame, planned, otherwise, /)\n--\n\n"
     "The frame's rows, with a column for each value: from the `_plan` of one whose type is\n"
     "`planned`, or else from otherwise(name, value, frame)."},
    {0},
};

int tf_py_recipes_init(PyObject *module) {
    plan_name = PyUnicode_InternFromString("_plan");
    return plan_name ? tf_py_add_kernels(module, functions) : -1;
}
