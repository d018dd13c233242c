/*
 * The host's share of a row function that a GPU runs (_gpu/rows.py): finding its plan, and
 * interpreting the rows that the kernel hands back.
 */
#include "python/module.h"
#include "python/rows/execute.h"
#include "python/rows/methods.h"
#include "python/signals.h"

#define CAPSULE "torchframe.plan"

static int as_data(PyObject *object, void *out) {
    *(PyObject **)out = object;
    if (Py_IS_TYPE(object, tf_py_frame_type) || Py_IS_TYPE(object, tf_py_column_type))
        return 1;
    PyErr_SetString(PyExc_TypeError, "expected a DataFrame or a Column");
    return 0;
}

static int as_plan(PyObject *capsule, void *out) {
    tf_py_plan *plan = PyCapsule_GetPointer(capsule, CAPSULE);
    *(tf_py_plan **)out = plan;
    if (plan && !(plan->program && plan->flat))
        PyErr_SetString(PyExc_ValueError, "expected a program that gives numbers");
    return !PyErr_Occurred();
}

static void release_plan(PyObject *capsule) {
    tf_py_plan_release(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *plan_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *model = NULL, *values[TF_PY_N_PARAMETERS] = {NULL};
    int filters = 0;
    if (!PyArg_ParseTuple(args, "O&pOOOO:plan_rows", as_data, &model, &filters,
                          &values[TF_PY_FUNCTION], &values[TF_PY_COLUMNS], &values[TF_PY_NA_ACTION],
                          &values[TF_PY_DTYPE]))
        return NULL;
    tf_py_job job;
    tf_py_plan *plan = NULL;
    bool found = tf_py_prepare(&job, model, filters ? TF_PY_FILTER : TF_PY_MAP,
                               filters ? "filter" : "map", values) == 0 &&
                 tf_py_plan_find(&job, true, &plan) == 0;
    tf_py_job_clear(&job);
    if (!plan)
        return found ? Py_NewRef(Py_None) : NULL;
    PyObject *capsule = PyCapsule_New(plan, CAPSULE, release_plan);
    if (capsule)
        return Py_BuildValue("(NOO)", capsule, plan->compilation,
                             plan->type && !plan->typed ? Py_True : Py_False);
    tf_py_plan_release(plan);
    return NULL;
}

/* The call that a plan was found for, on other rows. Clear the job even if this fails. */
static int continue_job(tf_py_job *job, const tf_py_plan *plan, PyObject *data, PyObject *function,
                        PyObject *columns) {
    int status = tf_py_job_init(job, data, function, plan->mode, columns);
    job->skip_nulls = plan->skip_nulls;
    job->type = tf_type_retain(plan->type);
    return status;
}

/* ---- Patching ---- */

/* A list of a Column for each of the program's outputs, which `columns` borrows. */
static PyObject *make_outputs(const tf_program *program, int64_t n_rows, tf_column **columns) {
    PyObject *list = PyList_New(program->n_outputs);
    for (int i = 0; list && i < program->n_outputs; i++) {
        tf_error error;
        columns[i] = tf_column_nulls(program->outputs[i].type, n_rows, &error);
        PyObject *column = columns[i] ? tf_py_column_wrap(columns[i]) : tf_py_raise(&error);
        if (!column || PyList_SetItem(list, i, column) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* Gives (the rows patched, whether the program's other rows stand, a result with no place). */
static PyObject *patch(tf_py_job *job, tf_py_plan *plan, tf_py_outputs *outputs) {
    for (int64_t row = 0; row < job->n_rows; row++) {
        PyObject *value = tf_py_job_call(job, row);
        int patched = value ? tf_py_outputs_patch(outputs, row, value) : -1;
        if (patched == 0)
            return Py_BuildValue("(LO(N))", (long long)row, Py_False, value);
        Py_XDECREF(value);
        if (patched < 0 || tf_py_signals_handle_at(row) < 0)
            return NULL;
        if (!tf_py_guards_hold(plan->guards, plan->n_guards, job->function, true))
            return Py_BuildValue("(LO())", (long long)row + 1, Py_False);
    }
    return Py_BuildValue("(LO())", (long long)job->n_rows, Py_True);
}

static PyObject *patch_job(tf_py_job *job, tf_py_plan *plan, const tf_column *origins) {
    if (origins->type->id != TF_INT64 || origins->length != job->n_rows)
        return PyErr_Format(PyExc_ValueError, "expected a position for each row");
    job->origins = tf_column_values(origins);
    tf_error error;
    tf_column **columns = (tf_column **)tf_alloc(plan->program->n_outputs, sizeof(void *), &error);
    if (!columns)
        return tf_py_raise(&error);
    PyObject *list = make_outputs(plan->program, job->n_rows, columns);
    PyObject *ending = list ? patch(job, plan, &(tf_py_outputs){plan, columns, NULL}) : NULL;
    for (int i = 0; ending && i < plan->program->n_outputs; i++)
        tf_program_seal_output(columns[i]);
    PyObject *result = ending ? Py_BuildValue("(ON)", list, ending) : NULL;
    Py_XDECREF(list);
    tf_free((void *)columns);
    return result;
}

static PyObject *patch_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_plan *plan = NULL;
    PyObject *rows = NULL, *function = NULL, *columns = NULL;
    tf_py_column *origins = NULL;
    if (!PyArg_ParseTuple(args, "O&O&OOO!:patch_rows", as_plan, &plan, as_data, &rows, &function,
                          &columns, tf_py_column_type, &origins))
        return NULL;
    tf_py_job job;
    PyObject *result = continue_job(&job, plan, rows, function, columns) == 0
                           ? patch_job(&job, plan, origins->column)
                           : NULL;
    tf_py_job_clear(&job);
    return result;
}

/* ---- Resuming ---- */

static bool read_outputs(const tf_program *program, PyObject *tuple, int64_t n_rows,
                         tf_column **columns) {
    bool fits = PyTuple_GET_SIZE(tuple) == program->n_outputs;
    for (int i = 0; fits && i < program->n_outputs; i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        columns[i] = Py_IS_TYPE(item, tf_py_column_type) ? ((tf_py_column *)item)->column : NULL;
        fits = columns[i] && columns[i]->length == n_rows && columns[i]->offset == 0 &&
               tf_type_equal(columns[i]->type, program->outputs[i].type);
    }
    if (!fits)
        PyErr_SetString(PyExc_ValueError, "expected the outputs of this program");
    return fits;
}

static PyObject *resume_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_plan *plan = NULL;
    PyObject *data = NULL, *function = NULL, *names = NULL, *given = NULL, *pending = NULL;
    long long row = 0;
    if (!PyArg_ParseTuple(args, "O&O&OOO!L|O:resume_rows", as_plan, &plan, as_data, &data,
                          &function, &names, &PyTuple_Type, &given, &row, &pending))
        return NULL;
    tf_error error;
    tf_column **columns = (tf_column **)tf_alloc(plan->program->n_outputs, sizeof(void *), &error);
    if (!columns)
        return tf_py_raise(&error);
    tf_py_job job;
    bool ready = continue_job(&job, plan, data, function, names) == 0 &&
                 read_outputs(plan->program, given, job.n_rows, columns);
    tf_column *results = ready ? tf_py_resume(&job, (tf_py_outputs){plan, columns, NULL},
                                              tf_min(row, job.n_rows), pending)
                               : NULL;
    PyObject *wrapped = results ? tf_py_wrap_results(&job, results) : NULL;
    tf_py_job_clear(&job);
    tf_free((void *)columns);
    return wrapped;
}

static PyMethodDef functions[] = {
    {"plan_rows", plan_rows, METH_VARARGS,
     "plan_rows(model, filters, fn, columns, na_action, dtype, /)\n--\n\n"
     "For data like `model`: the plan, its compilation, and whether its results must go through\n"
     "the column builder. None if a guard changed while it was compiled."},
    {"patch_rows", patch_rows, METH_VARARGS,
     "patch_rows(plan, rows, fn, columns, origins, /)\n--\n\n"
     "Interprets rows that were handed back. Gives the plan's outputs for them, and then how many\n"
     "are done, whether the kernel's rows stand, and a tuple of any result that has no place."},
    {"resume_rows", resume_rows, METH_VARARGS,
     "resume_rows(plan, data, fn, columns, outputs, row[, pending])\n\n"
     "The result of the call, if the outputs stand only before `row`."},
    {0},
};

int tf_py_device_rows_init(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
