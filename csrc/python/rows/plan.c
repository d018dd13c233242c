/* Calls the compiler and reads what it returns. */
#include "python/rows/plan.h"

#include "python/module.h"
#include "python/rows/hosts.h"
#include "python/rows/inputs.h"
#include "vm/immediates.h"

static PyObject *opcodes; /* from name to (number, signature, effect, loop) */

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

static PyObject *call_compiler(const tf_py_job *job) {
    static const char *const modes[] = {"map", "filter", "flatmap"};
    PyObject *schema = PyList_New(job->n_columns);
    for (Py_ssize_t k = 0; schema && k < job->n_columns; k++) {
        PyObject *description = tf_py_describe(job->columns[k]->type, job->columns[k]);
        if (!description || PyList_SetItem(schema, k, description) < 0)
            Py_CLEAR(schema);
    }
    if (!schema)
        return NULL;
    return tf_py_call(
        "_compiler", "compile_function", "(OsONONL)", job->function, modes[job->mode],
        job->by_row ? job->table->names : Py_None, schema, job->skip_nulls ? Py_True : Py_False,
        job->type ? tf_py_describe(job->type, NULL) : Py_NewRef(Py_None), (long long)job->n_rows);
}

static int read_immediate(tf_node *node, PyObject *value) {
    if (node->op == TF_OP_CONST_FLOAT) {
        node->immediate.scalar.f = PyFloat_AsDouble(value);
    } else if (tf_opcode_takes_bytes(node->op)) {
        const char *bytes = PyBytes_AsString(value);
        node->immediate.text = (tf_text){bytes, bytes ? PyBytes_GET_SIZE(value) : 0};
    } else if (tf_opcodes[node->op].signature[0] == '*') {
        node->immediate.host = tf_py_host_of(value, node->n_arguments);
    } else {
        node->immediate.scalar.i = PyLong_AsLongLong(value);
    }
    if (!PyErr_Occurred())
        return 0;
    PyErr_Clear();
    return malformed("immediate");
}

static int read_node(tf_node *node, PyObject *tuple) {
    PyObject *name = NULL, *arguments = NULL, *immediate = NULL;
    if (!PyArg_Parse(tuple, "(UiO!O)", &name, &node->mask, &PyTuple_Type, &arguments, &immediate))
        return -1;
    PyObject *entry = PyDict_GetItemWithError(opcodes, name);
    tf_value *values = node->arguments;
    _Static_assert(TF_MOST_ARGUMENTS == 4, "the format below");
    if (!entry || PyTuple_GET_SIZE(arguments) > TF_MOST_ARGUMENTS ||
        !PyArg_ParseTuple(arguments, "|iiii", values, values + 1, values + 2, values + 3))
        return malformed("node");
    node->op = (tf_opcode)PyLong_AsLong(PyTuple_GET_ITEM(entry, 0));
    node->n_arguments = (int32_t)PyTuple_GET_SIZE(arguments);
    return read_immediate(node, immediate);
}

/* From (a type's number, how many lists are around it). Times are in microseconds. */
static const tf_type *read_output(PyObject *pair) {
    int id = 0, depth = 0;
    if (!PyArg_Parse(pair, "(ii)", &id, &depth) || id < 0 || id > TF_DURATION)
        return malformed("output"), NULL;
    tf_error error;
    const tf_type *type = id == TF_TIMESTAMP  ? tf_type_timestamp(TF_MICROSECOND, NULL, &error)
                          : id == TF_DURATION ? tf_type_duration(TF_MICROSECOND, &error)
                                              : tf_type_plain((tf_type_id)id);
    for (; type && depth > 0; depth--) {
        const tf_type *item = type;
        type = tf_type_list(item, &error);
        tf_type_release(item);
    }
    return type ? type : tf_py_raise(&error);
}

static int read_input_types(const tf_py_plan *plan, const tf_py_job *job, tf_type_id *types) {
    for (int i = 0; i < plan->n_inputs; i++) {
        tf_column *part =
            tf_py_column_part(job->columns[plan->inputs[i].column], plan->inputs[i].path);
        if (!part)
            return -1;
        types[i] = part->type->id;
        tf_column_release(part);
    }
    return 0;
}

static int read_program(tf_py_plan *plan, const tf_py_job *job, PyObject *node_list,
                        PyObject *output_list) {
    int n_nodes = (int)PyList_GET_SIZE(node_list), n_outputs = (int)PyList_GET_SIZE(output_list);
    tf_node *nodes = allocate(n_nodes, sizeof *nodes);
    tf_type_id *inputs = nodes ? allocate(plan->n_inputs, sizeof *inputs) : NULL;
    const tf_type **outputs = inputs ? allocate(n_outputs, sizeof(void *)) : NULL;
    int status = outputs ? read_input_types(plan, job, inputs) : -1;
    for (int i = 0; status == 0 && i < n_nodes; i++)
        status = read_node(&nodes[i], PyList_GET_ITEM(node_list, i));
    for (int i = 0; status == 0 && i < n_outputs; i++) {
        outputs[i] = read_output(PyList_GET_ITEM(output_list, i));
        status = outputs[i] ? 0 : -1;
    }
    if (status == 0) {
        tf_error error;
        tf_graph graph = {nodes,   n_nodes,   inputs,       plan->n_inputs,
                          outputs, n_outputs, plan->n_roots};
        plan->program = tf_program_new(&graph, &error);
        if (!plan->program)
            tf_py_raise(&error);
    }
    for (int i = 0; outputs && i < n_outputs; i++)
        tf_type_release(outputs[i]);
    tf_free(outputs);
    tf_free(inputs);
    tf_free(nodes);
    return plan->program ? 0 : -1;
}

static int read_guards(tf_py_plan *plan, PyObject *guards) {
    plan->guards = allocate(PyList_GET_SIZE(guards), sizeof *plan->guards);
    for (; plan->guards && plan->n_guards < PyList_GET_SIZE(guards); plan->n_guards++)
        if (tf_py_guard_parse(plan->guards, plan->n_guards,
                              PyList_GET_ITEM(guards, plan->n_guards)) < 0)
            return -1;
    return plan->guards ? 0 : -1;
}

static int read_inputs(tf_py_plan *plan, const tf_py_job *job, PyObject *inputs) {
    plan->inputs = allocate(PyList_GET_SIZE(inputs), sizeof *plan->inputs);
    for (; plan->inputs && plan->n_inputs < PyList_GET_SIZE(inputs); plan->n_inputs++) {
        tf_py_input *input = &plan->inputs[plan->n_inputs];
        if (!PyArg_Parse(PyList_GET_ITEM(inputs, plan->n_inputs), "(nO!O)", &input->column,
                         &PyTuple_Type, &input->path, &input->description) ||
            input->column < 0 || input->column >= job->n_columns)
            return malformed("input");
    }
    return plan->inputs ? 0 : -1;
}

static int read_roots(tf_py_plan *plan, PyObject *roots) {
    plan->roots = allocate(PyList_GET_SIZE(roots), sizeof *plan->roots);
    for (; plan->roots && plan->n_roots < PyList_GET_SIZE(roots); plan->n_roots++) {
        int guard = 0, searched = 0, reach = 0;
        PyObject *constant = NULL;
        if (!PyArg_Parse(PyList_GET_ITEM(roots, plan->n_roots), "(iOpi)", &guard, &constant,
                         &searched, &reach) ||
            guard < 0 || guard > plan->n_guards || (guard && !plan->guards[guard - 1].binding))
            return malformed("container");
        plan->roots[plan->n_roots] = (tf_py_root){guard, constant, searched, reach};
    }
    return plan->roots ? 0 : -1;
}

static int read_compilation(tf_py_plan *plan, const tf_py_job *job) {
    PyObject *guards = NULL, *inputs = NULL, *nodes = NULL, *roots = NULL, *outputs = NULL,
             *layout = NULL, *lines = NULL, *printed = NULL;
    int typed = 0;
    if (!PyArg_Parse(plan->compilation, "(O!O!O!O!O!OpO!OOO)", &PyList_Type, &guards, &PyList_Type,
                     &inputs, &PyList_Type, &nodes, &PyList_Type, &roots, &PyList_Type, &outputs,
                     &layout, &typed, &PyDict_Type, &plan->interpreted_lines, &lines, &plan->code,
                     &printed) ||
        read_guards(plan, guards) < 0 || read_inputs(plan, job, inputs) < 0)
        return -1;
    if (layout == Py_None)
        return 0;
    if (read_roots(plan, roots) < 0 || read_program(plan, job, nodes, outputs) < 0 ||
        tf_py_layout_read(&plan->layout, layout, plan->program, 0) < 0)
        return -1;
    plan->typed = typed;
    plan->flat = tf_py_layout_is_flat(&plan->layout, plan->program);
    return 0;
}

tf_py_plan *tf_py_plan_read(const tf_py_job *job, PyObject *compilation) {
    tf_py_plan *plan = allocate(1, sizeof *plan);
    if (!plan)
        return NULL;
    *plan = (tf_py_plan){.refs = 1,
                         .compilation = Py_NewRef(compilation),
                         .mode = job->mode,
                         .skip_nulls = job->skip_nulls,
                         .type = tf_type_retain(job->type),
                         .names = job->by_row ? Py_NewRef(job->table->names) : NULL,
                         .n_columns = job->n_columns};
    if (read_compilation(plan, job) == 0)
        return plan;
    tf_py_plan_release(plan);
    return NULL;
}

tf_py_plan *tf_py_plan_compile(const tf_py_job *job) {
    PyObject *compilation = call_compiler(job);
    tf_py_plan *plan = compilation ? tf_py_plan_read(job, compilation) : NULL;
    Py_XDECREF(compilation);
    return plan;
}

void tf_py_plan_release(tf_py_plan *plan) {
    if (!plan || --plan->refs > 0)
        return;
    tf_py_layout_clear(&plan->layout);
    tf_free(plan->roots);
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

static bool is_described(const tf_column *column, PyObject *expected) {
    PyObject *actual = tf_py_describe(column->type, column);
    int same = actual ? PyObject_RichCompareBool(actual, expected, Py_EQ) : -1;
    Py_XDECREF(actual);
    if (same < 0)
        PyErr_Clear();
    return same == 1;
}

bool tf_py_plan_suits(tf_py_plan *plan, const tf_py_job *job) {
    bool same_type = plan->type == job->type ||
                     (plan->type && job->type && tf_type_equal(plan->type, job->type));
    if (plan->mode != job->mode || plan->skip_nulls != job->skip_nulls || !same_type ||
        plan->n_columns != job->n_columns || (plan->names != NULL) != job->by_row ||
        (plan->names && !same_names(plan->names, job->table->names)))
        return false;
    for (int i = 0; i < plan->n_inputs; i++)
        if (!is_described(job->columns[plan->inputs[i].column], plan->inputs[i].description))
            return false;
    return tf_py_guards_hold(plan->guards, plan->n_guards, job->function, false);
}

/* Gives the compiler the two tables that it must agree on. */
int tf_py_plan_init(PyObject *module) {
    opcodes = PyDict_New();
    PyObject *names = opcodes ? PyTuple_New(TF_STRUCT + 1) : NULL;
    int status = names ? 0 : -1;
    for (int op = 0; status == 0 && op < TF_OPCODE_COUNT; op++) {
        const tf_opcode_info *info = &tf_opcodes[op];
        PyObject *entry = Py_BuildValue("(isis)", op, info->signature, info->effect, info->loop);
        status = entry ? PyDict_SetItemString(opcodes, info->name, entry) : -1;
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
