/* Calls the compiler and reads what it returns. */
#include "python/rows/plan.h"

#include "python/module.h"
#include "python/rows/hosts.h"

static PyObject *opcodes; /* from name to (number, signature) */

/* All that a program may assume of a column. */
static char schema_of(const tf_column *column) {
    return (char)(2 * column->type->id + (column->null_count > 0));
}

static void *allocate(Py_ssize_t count, size_t size) {
    tf_error error;
    void *memory = tf_alloc_zeroed(count, (int64_t)size, &error);
    return memory ? memory : tf_py_raise(&error);
}

static int malformed(const char *what) {
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "the compiler made a malformed %s", what);
    return -1;
}

/* A type's name; for a struct, a tuple of each field's name and its type's. */
static PyObject *describe_target(const tf_type *type) {
    if (!type)
        Py_RETURN_NONE;
    if (type->id != TF_STRUCT)
        return PyUnicode_FromString(tf_type_name(type->id));
    PyObject *fields = PyTuple_New(type->n_fields);
    for (Py_ssize_t i = 0; fields && i < type->n_fields; i++) {
        const tf_field *field = &type->fields[i];
        PyObject *pair = Py_BuildValue("(s#s)", field->name, (Py_ssize_t)field->name_size,
                                       tf_type_name(field->type->id));
        if (pair)
            PyTuple_SET_ITEM(fields, i, pair);
        else
            Py_CLEAR(fields);
    }
    return fields;
}

static PyObject *call_compiler(const tf_py_job *job) {
    static const char *const modes[] = {"map", "filter", "flatmap"};
    PyObject *schema = PyBytes_FromStringAndSize(NULL, job->n_columns);
    if (!schema)
        return NULL;
    for (Py_ssize_t k = 0; k < job->n_columns; k++)
        PyBytes_AS_STRING(schema)[k] = schema_of(job->columns[k]);
    return tf_py_call("_compiler", "compile_function", "(OsONON)", job->function, modes[job->mode],
                      job->by_row ? job->table->names : Py_None, schema,
                      job->skip_nulls ? Py_True : Py_False, describe_target(job->type));
}

static int read_immediate(tf_node *node, PyObject *value) {
    if (node->op == TF_OP_CONST_FLOAT) {
        node->immediate.scalar.f = PyFloat_AsDouble(value);
    } else if (node->op == TF_OP_CONST_TEXT) {
        const char *bytes = PyBytes_AsString(value);
        node->immediate.text = (tf_text){bytes, bytes ? PyBytes_GET_SIZE(value) : 0};
    } else if (tf_opcodes[node->op].signature[0] == '*') {
        node->immediate.host = tf_py_host_of(value, node->n_arguments);
    } else {
        node->immediate.scalar.i = PyLong_AsLongLong(value);
    }
    return PyErr_Occurred() ? -1 : 0;
}

static int read_node(tf_node *node, PyObject *tuple) {
    PyObject *name = NULL, *arguments = NULL, *immediate = NULL;
    if (!PyArg_Parse(tuple, "(UiO!O)", &name, &node->mask, &PyTuple_Type, &arguments, &immediate))
        return -1;
    PyObject *entry = PyDict_GetItemWithError(opcodes, name);
    tf_value *values = node->arguments;
    _Static_assert(TF_MOST_ARGUMENTS == 4, "the format below");
    if (!entry || !PyArg_ParseTuple(arguments, "|iiii", values, values + 1, values + 2, values + 3))
        return malformed("node");
    node->op = (tf_opcode)PyLong_AsLong(PyTuple_GET_ITEM(entry, 0));
    node->n_arguments = (int32_t)PyTuple_GET_SIZE(arguments);
    return read_immediate(node, immediate);
}

static int read_program(tf_py_plan *plan, PyObject *node_list, PyObject *output_list) {
    int n_nodes = (int)PyList_GET_SIZE(node_list), n_outputs = (int)PyList_GET_SIZE(output_list);
    tf_node *nodes = allocate(n_nodes, sizeof *nodes);
    tf_type_id *types = nodes ? allocate(plan->n_inputs + n_outputs, sizeof *types) : NULL;
    int status = types ? 0 : -1;
    for (int i = 0; status == 0 && i < n_nodes; i++)
        status = read_node(&nodes[i], PyList_GET_ITEM(node_list, i));
    for (int i = 0; status == 0 && i < plan->n_inputs; i++)
        types[i] = (tf_type_id)(plan->inputs[i].schema / 2);
    for (int i = 0; status == 0 && i < n_outputs; i++) {
        long id = PyLong_AsLong(PyList_GET_ITEM(output_list, i));
        status = id >= 0 && id <= TF_STRUCT ? 0 : malformed("output");
        types[plan->n_inputs + i] = (tf_type_id)tf_max(id, 0);
    }
    if (status == 0) {
        tf_error error;
        tf_graph graph = {nodes, n_nodes, types, plan->n_inputs, types + plan->n_inputs, n_outputs};
        plan->program = tf_program_new(&graph, &error);
        if (!plan->program)
            tf_py_raise(&error);
    }
    tf_free(types);
    tf_free(nodes);
    return plan->program ? 0 : -1;
}

static bool is_flags(const tf_program *program, int output) {
    return output == -1 ||
           (output >= 0 && output < program->n_outputs && program->outputs[output].type == TF_BOOL);
}

static int read_item(const tf_program *program, tf_py_item *item, PyObject *tuple) {
    PyObject *leaves = NULL;
    if (!PyArg_Parse(tuple, "(OO!iiO!)", &item->record_type, &PyTuple_Type, &item->names,
                     &item->present, &item->has_record, &PyList_Type, &leaves))
        return -1;
    item->n_leaves = (int)PyList_GET_SIZE(leaves);
    bool sound =
        is_flags(program, item->present) && is_flags(program, item->has_record) &&
        item->n_leaves == (item->record_type == Py_None ? 1 : PyTuple_GET_SIZE(item->names));
    item->leaves = sound ? allocate(item->n_leaves, sizeof *item->leaves) : NULL;
    sound = item->leaves != NULL;
    for (int i = 0; sound && i < item->n_leaves; i++) {
        tf_py_leaf *leaf = &item->leaves[i];
        sound = PyArg_Parse(PyList_GET_ITEM(leaves, i), "(iii)", &leaf->values, &leaf->narrower[0],
                            &leaf->narrower[1]) &&
                leaf->values >= 0 && leaf->values < program->n_outputs &&
                is_flags(program, leaf->narrower[0]) && is_flags(program, leaf->narrower[1]);
    }
    return sound ? 0 : malformed("result");
}

static int read_conditions(tf_py_plan *plan, const tf_py_job *job, PyObject *guards,
                           PyObject *inputs) {
    plan->guards = allocate(PyList_GET_SIZE(guards), sizeof *plan->guards);
    plan->inputs = plan->guards ? allocate(PyList_GET_SIZE(inputs), sizeof *plan->inputs) : NULL;
    if (!plan->inputs)
        return -1;
    for (; plan->n_guards < PyList_GET_SIZE(guards); plan->n_guards++)
        if (tf_py_guard_parse(plan->guards, plan->n_guards,
                              PyList_GET_ITEM(guards, plan->n_guards)) < 0)
            return -1;
    for (; plan->n_inputs < PyList_GET_SIZE(inputs); plan->n_inputs++) {
        Py_ssize_t column = PyLong_AsSsize_t(PyList_GET_ITEM(inputs, plan->n_inputs));
        if (column < 0 || column >= job->n_columns)
            return malformed("input");
        plan->inputs[plan->n_inputs] = (tf_py_input){column, schema_of(job->columns[column])};
    }
    return 0;
}

static int read_compilation(tf_py_plan *plan, const tf_py_job *job) {
    PyObject *guards = NULL, *inputs = NULL, *nodes = NULL, *outputs = NULL, *items = NULL,
             *lines = NULL;
    int typed = 0;
    if (!PyArg_Parse(plan->compilation, "(O!O!O!O!O!pO!O)", &PyList_Type, &guards, &PyList_Type,
                     &inputs, &PyList_Type, &nodes, &PyList_Type, &outputs, &PyList_Type, &items,
                     &typed, &PyDict_Type, &plan->interpreted_lines, &lines) ||
        read_conditions(plan, job, guards, inputs) < 0)
        return -1;
    if (PyList_GET_SIZE(items) == 0)
        return 0;
    plan->typed = typed;
    if (read_program(plan, nodes, outputs) < 0)
        return -1;
    plan->items = allocate(PyList_GET_SIZE(items), sizeof *plan->items);
    plan->n_items = plan->items ? (int)PyList_GET_SIZE(items) : 0;
    for (int i = 0; i < plan->n_items; i++)
        if (read_item(plan->program, &plan->items[i], PyList_GET_ITEM(items, i)) < 0)
            return -1;
    return plan->items ? 0 : -1;
}

tf_py_plan *tf_py_plan_compile(const tf_py_job *job) {
    tf_py_plan *plan = allocate(1, sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (tf_py_plan){.refs = 1,
                         .compilation = call_compiler(job),
                         .mode = job->mode,
                         .skip_nulls = job->skip_nulls,
                         .type = tf_type_retain(job->type),
                         .names = job->by_row ? Py_NewRef(job->table->names) : NULL,
                         .n_columns = job->n_columns};
    if (plan->compilation && read_compilation(plan, job) == 0)
        return plan;
    tf_py_plan_release(plan);
    return NULL;
}

void tf_py_plan_release(tf_py_plan *plan) {
    if (!plan || --plan->refs > 0)
        return;
    for (int i = 0; i < plan->n_items; i++)
        tf_free(plan->items[i].leaves);
    tf_free(plan->items);
    tf_program_free(plan->program);
    tf_free(plan->guards);
    tf_free(plan->inputs);
    tf_type_release(plan->type);
    Py_XDECREF(plan->names);
    Py_XDECREF(plan->compilation);
    tf_free(plan);
}

/* Names are interned, so equal ones are identical. */
static bool same_names(PyObject *a, PyObject *b) {
    for (Py_ssize_t i = 0; a != b && i < PyTuple_GET_SIZE(a); i++)
        if (PyTuple_GET_ITEM(a, i) != PyTuple_GET_ITEM(b, i))
            return false;
    return true;
}

bool tf_py_plan_suits(tf_py_plan *plan, const tf_py_job *job) {
    bool same_type = plan->type == job->type ||
                     (plan->type && job->type && tf_type_equal(plan->type, job->type));
    if (plan->mode != job->mode || plan->skip_nulls != job->skip_nulls || !same_type ||
        plan->n_columns != job->n_columns || (plan->names != NULL) != job->by_row ||
        (plan->names && !same_names(plan->names, job->table->names)))
        return false;
    for (int i = 0; i < plan->n_inputs; i++)
        if (plan->inputs[i].schema != schema_of(job->columns[plan->inputs[i].column]))
            return false;
    return tf_py_guards_hold(plan->guards, plan->n_guards, job->function, false);
}

/* Gives the compiler the two tables that it must agree on. */
int tf_py_plan_init(PyObject *module) {
    opcodes = PyDict_New();
    PyObject *names = opcodes ? PyTuple_New(TF_STRUCT + 1) : NULL;
    int status = names ? 0 : -1;
    for (int op = 0; status == 0 && op < TF_OPCODE_COUNT; op++) {
        PyObject *entry = Py_BuildValue("(is)", op, tf_opcodes[op].signature);
        status = entry ? PyDict_SetItemString(opcodes, tf_opcodes[op].name, entry) : -1;
        Py_XDECREF(entry);
    }
    for (int id = 0; status == 0 && id <= TF_STRUCT; id++) {
        PyObject *name = PyUnicode_InternFromString(tf_type_name((tf_type_id)id));
        status = name ? PyTuple_SetItem(names, id, name) : -1;
    }
    if (status == 0)
        status = PyModule_AddObjectRef(module, "OPCODES", opcodes);
    if (status == 0)
        status = PyModule_AddObjectRef(module, "TYPE_NAMES", names);
    Py_XDECREF(names);
    return status;
}
