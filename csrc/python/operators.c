/* Calculations on whole columns, which _operators.py and _expressions write. */
#include "python/dtype.h"
#include "python/module.h"
#include "python/objects.h"
#include "python/stand_ins.h"

#include "column/merge.h"
#include "vm/prepared.h"
#include "vm/program.h"

/* From a Column, the name of one in `table`, or (a Column of one row, a tf_operand_kind). */
static int read_operand(PyObject *given, tf_py_table *table, tf_operand *operand) {
    if (table && PyUnicode_Check(given)) {
        Py_ssize_t position = tf_py_table_require(table, given);
        *operand = (tf_operand){position < 0 ? NULL : table->columns[position], TF_OPERAND_COLUMN};
        return position < 0 ? -1 : 0;
    }
    bool is_pair = PyTuple_CheckExact(given) && PyTuple_GET_SIZE(given) == 2;
    long kind = is_pair ? PyLong_AsLong(PyTuple_GET_ITEM(given, 1)) : TF_OPERAND_COLUMN;
    PyObject *values = is_pair ? PyTuple_GET_ITEM(given, 0) : given;
    if (Py_IS_TYPE(values, tf_py_column_type) && kind >= 0 && kind <= TF_OPERAND_HUGE) {
        tf_column *column = ((tf_py_column *)values)->column;
        *operand = (tf_operand){column, (tf_operand_kind)kind};
        tf_type_id id = column->type->id;
        bool is_number = id == TF_FLOAT64 || (kind == TF_OPERAND_WEAK && tf_type_is_integer(id));
        if (kind == TF_OPERAND_COLUMN ||
            (column->length == 1 && (kind == TF_OPERAND_SCALAR || is_number)))
            return 0;
    }
    PyErr_SetString(PyExc_ValueError, "malformed operand");
    return -1;
}

static const char PREPARED[] = "torchframe.prepared"; /* the name of its capsule */

/* `use` gets the calculation that (clauses, operands, a frame or None) describe, and any fourth. */
static PyObject *with_calculation(PyObject *const *args, Py_ssize_t n_args,
                                  PyObject *(*use)(const tf_calculation *, PyObject *)) {
    if (n_args < 3 || n_args > 4 || !PyBytes_CheckExact(args[0]) || !PyTuple_CheckExact(args[1]) ||
        (args[2] != Py_None && !Py_IS_TYPE(args[2], tf_py_frame_type)))
        return PyErr_Format(PyExc_TypeError, "expected bytes, a tuple, and a frame or None");
    tf_error error;
    tf_operand *operands = tf_alloc(PyTuple_GET_SIZE(args[1]), sizeof *operands, &error);
    if (!operands)
        return tf_py_raise(&error);
    tf_py_table *table = args[2] == Py_None ? NULL : ((tf_py_frame *)args[2])->table;
    Py_XINCREF(table); /* another thread may rebind the frame's names meanwhile */
    tf_calculation work = {.clauses = (const tf_clause *)PyBytes_AS_STRING(args[0]),
                           .n_clauses = (int32_t)(PyBytes_GET_SIZE(args[0]) / sizeof(tf_clause)),
                           .operands = operands,
                           .n_operands = (int32_t)PyTuple_GET_SIZE(args[1]),
                           .length = table ? table->n_rows : 1};
    int status = 0;
    for (int32_t i = 0; status == 0 && i < work.n_operands; i++)
        status = read_operand(PyTuple_GET_ITEM(args[1], i), table, &operands[i]);
    PyObject *result = status < 0 ? NULL : use(&work, n_args == 4 ? args[3] : NULL);
    Py_XDECREF(table);
    tf_free(operands);
    return result;
}

static PyObject *run(const tf_calculation *work, PyObject *capsule) {
    const tf_prepared *prepared = capsule ? PyCapsule_GetPointer(capsule, PREPARED) : NULL;
    if (capsule && !prepared)
        return NULL;
    int64_t rows = work->length;
    for (int32_t i = 0; i < work->n_operands; i++)
        rows = tf_max(rows, work->operands[i].column->length);
    tf_error error;
    tf_column *result = NULL;
    PyThreadState *state = tf_py_unlock(rows);
    tf_status status = prepared ? tf_prepared_calculate(prepared, work, &result, &error)
                                : tf_calculate(work, &result, &error);
    tf_py_relock(state);
    if (status != TF_OK)
        return tf_py_raise(&error);
    return result ? tf_py_column_wrap(result) : Py_NewRef(Py_None);
}

static PyObject *calculate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n_args) {
    return with_calculation(args, n_args, run);
}

static void free_prepared(PyObject *capsule) {
    tf_prepared_free(PyCapsule_GetPointer(capsule, PREPARED));
}

static PyObject *wrap_prepared(const tf_calculation *work, PyObject *Py_UNUSED(fourth)) {
    tf_error error;
    tf_prepared *prepared = NULL;
    if (tf_prepare(work, &prepared, &error) != TF_OK)
        return tf_py_raise(&error);
    PyObject *capsule =
        prepared ? PyCapsule_New(prepared, PREPARED, free_prepared) : Py_NewRef(Py_None);
    if (!capsule)
        tf_prepared_free(prepared);
    return capsule;
}

static PyObject *prepare(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n_args) {
    return with_calculation(args, n_args, wrap_prepared);
}

/* ---- For a GPU ---- */

/* As the compiler writes one, but for the value of a text. */
static PyObject *describe_node(const tf_node *node) {
    const tf_value *values = node->arguments;
    PyObject *all = Py_BuildValue("(iiii)", values[0], values[1], values[2], values[3]);
    PyObject *arguments = all ? PyTuple_GetSlice(all, 0, node->n_arguments) : NULL;
    Py_XDECREF(all);
    const char *name = tf_opcodes[node->op].name;
    tf_scalar immediate = node->immediate.scalar;
    return node->op == TF_OP_CONST_FLOAT
               ? Py_BuildValue("(siNd)", name, node->mask, arguments, immediate.f)
               : Py_BuildValue("(siNL)", name, node->mask, arguments, (long long)immediate.i);
}

static PyObject *describe_graph(const tf_calculation *work, const tf_expression *e,
                                const tf_type *type) {
    PyObject *nodes = PyList_New(e->n_nodes), *inputs = nodes ? PyList_New(e->n_inputs) : NULL;
    for (int32_t at = 0; inputs && at < e->n_nodes; at++) {
        PyObject *node = describe_node(&e->nodes[at]);
        if (!node || PyList_SetItem(nodes, at, node) < 0)
            Py_CLEAR(inputs);
    }
    for (int32_t i = 0; inputs && i < e->n_inputs; i++) {
        PyObject *number = PyLong_FromSsize_t(e->sources[i] - work->operands);
        if (!number || PyList_SetItem(inputs, i, number) < 0)
            Py_CLEAR(inputs);
    }
    PyObject *graph = inputs ? Py_BuildValue("(ONN)", nodes, inputs, tf_py_dtype_wrap(type)) : NULL;
    Py_XDECREF(nodes);
    return graph;
}

static PyObject *describe(const tf_calculation *work, PyObject *Py_UNUSED(fourth)) {
    tf_error error;
    tf_expression e;
    tf_term term;
    PyObject *graph = NULL;
    if (tf_calculation_build(work, &e, &term, &error) != TF_OK)
        tf_py_raise(&error);
    else if (!term.type || term.value == TF_NO_VALUE)
        graph = Py_NewRef(Py_None);
    else if (term.operand && !tf_expression_may_fault(&e))
        graph = PyLong_FromSsize_t(term.operand - work->operands);
    else
        graph = tf_expression_store(&e, term, &error) == TF_OK ? describe_graph(work, &e, term.type)
                                                               : tf_py_raise(&error);
    tf_expression_clear(&e);
    return graph;
}

static PyObject *calculation_graph(PyObject *Py_UNUSED(module), PyObject *const *args,
                                   Py_ssize_t n_args) {
    return with_calculation(args, n_args, describe);
}

/* ---- The rest ---- */

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_column *mask = NULL, *first = NULL, *second = NULL;
    PyTypeObject *type = tf_py_column_type;
    if (!PyArg_ParseTuple(args, "O!O!O!:merge", type, &mask, type, &first, type, &second))
        return NULL;
    tf_error error;
    PyThreadState *state = tf_py_unlock(mask->column->length);
    tf_column *merged = tf_column_merge(mask->column, first->column, second->column, &error);
    return tf_py_relock_column(state, merged, &error);
}

static PyObject *count_runs(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    return PyLong_FromLongLong(tf_program_count_runs());
}

static PyMethodDef functions[] = {
    {"calculate", TF_PY_METHOD(calculate), METH_FASTCALL,
     "calculate(clauses, operands, frame, prepared=..., /)\n--\n\n"
     "See vm/calculation.h. None if the machine cannot move values of the types."},
    {"prepare", TF_PY_METHOD(prepare), METH_FASTCALL,
     "prepare(clauses, operands, frame, /)\n--\n\n"
     "What speeds calculate on other frames, or None. See vm/prepared.h."},
    {"calculation_graph", TF_PY_METHOD(calculation_graph), METH_FASTCALL,
     "calculation_graph(clauses, operands, frame, /)\n--\n\n"
     "What calculate would run: the nodes, the operand behind each input, and the result's type.\n"
     "Or the number of an operand that is the result; or None, if no register holds that."},
    {"merge", merge, METH_VARARGS, "merge(mask, first, second, /)\n--\n\nSee column/merge.h."},
    {"count_runs", count_runs, METH_NOARGS, NULL},
    {0},
};

/* OPERATIONS has the (name, symbol, arity) of each tf_operation. */
int tf_py_operators_init(PyObject *module) {
    PyObject *operations = PyTuple_New(TF_OPERATION_COUNT);
    for (int i = 0; operations && i < TF_OPERATION_COUNT; i++) {
        const tf_operation_info *info = &tf_operations[i];
        PyObject *entry = Py_BuildValue("(ssi)", info->name, info->symbol, info->arity);
        if (entry)
            PyTuple_SET_ITEM(operations, i, entry);
        else
            Py_CLEAR(operations);
    }
    int status = PyModule_AddObjectRef(module, "OPERATIONS", operations);
    Py_XDECREF(operations);
    return status < 0 ? -1 : tf_py_add_kernels(module, functions);
}
