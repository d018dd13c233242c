/* The core of column operators. _operators.py turns Python's operands into columns first. */
#include "python/module.h"
#include "python/objects.h"

#include "vm/operators.h"

/* From (column, is a scalar, is weak). */
static int parse_operand(PyObject *tuple, void *address) {
    tf_py_column *column = NULL;
    int scalar = 0, weak = 0;
    if (!PyArg_Parse(tuple, "(O!pp)", tf_py_column_type, &column, &scalar, &weak))
        return 0;
    const tf_type *type = column->column->type;
    if ((scalar && column->column->length != 1) ||
        (weak && !(scalar && tf_type_is_numeric(type->id) && type->width == 8))) {
        PyErr_SetString(PyExc_ValueError, "malformed operand");
        return 0;
    }
    *(tf_operand *)address = (tf_operand){column->column, scalar, weak};
    return 1;
}

static PyObject *operate(PyObject *Py_UNUSED(module), PyObject *args) {
    int operation = 0;
    tf_operand a, b;
    if (!PyArg_ParseTuple(args, "iO&O&", &operation, parse_operand, &a, parse_operand, &b))
        return NULL;
    if (operation < 0 || operation > TF_INVERT)
        return PyErr_Format(PyExc_ValueError, "no operation %d", operation);
    tf_error error;
    PyThreadState *state = tf_py_unlock(tf_max(a.column->length, b.column->length));
    tf_column *result = tf_operate((tf_operation)operation, a, b, &error);
    tf_py_relock(state);
    return result ? tf_py_column_wrap(result) : tf_py_raise(&error);
}

int tf_py_operators_init(PyObject *module) {
    static PyMethodDef functions[] = {{"operate", operate, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions);
}
