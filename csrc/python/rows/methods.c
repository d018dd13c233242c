/* map, filter, flatmap, reduce and the core of explain, as methods of frames and columns. */
#include "python/rows/methods.h"

#include "prof/fallbacks.h"
#include "python/dtype.h"
#include "python/module.h"
#include "python/rows/annotations.h"
#include "python/rows/execute.h"
#include "python/signals.h"

typedef enum { AUTO, ALWAYS, NEVER } compile_policy;

/* The position of a string among `choices`, which end with NULL; or -1. */
static int choice(PyObject *value, const char *const *choices) {
    for (int i = 0; PyUnicode_Check(value) && choices[i]; i++)
        if (PyUnicode_CompareWithASCIIString(value, choices[i]) == 0)
            return i;
    return -1;
}

static int choose_type(tf_py_job *job, PyObject *dtype) {
    dtype = dtype == Py_None && job->mode == TF_PY_MAP ? tf_py_annotated_dtype(job->function)
                                                       : Py_NewRef(dtype);
    if (!dtype)
        return -1;
    job->type = dtype == Py_None ? NULL : tf_py_dtype_parse(dtype);
    int status = job->type || dtype == Py_None ? 0 : -1;
    Py_DECREF(dtype);
    return status;
}

static int choose_null_handling(tf_py_job *job, PyObject *na_action) {
    if (na_action == Py_None)
        return 0;
    job->skip_nulls = choice(na_action, (const char *[]){"ignore", NULL}) == 0;
    if (!job->skip_nulls)
        PyErr_Format(PyExc_ValueError, "na_action must be None or 'ignore', not %R", na_action);
    else if (job->by_row)
        PyErr_SetString(PyExc_ValueError, "na_action='ignore' must know which nulls matter; "
                                          "name the function's arguments with columns=");
    return PyErr_Occurred() ? -1 : 0;
}

static int check_function(const char *method, PyObject *function, bool may_be_dict) {
    if (PyFunction_Check(function) || PyCallable_Check(function) ||
        (may_be_dict && PyDict_Check(function)))
        return 0;
    PyErr_Format(PyExc_TypeError, "%s() takes a function%s, not %s", method,
                 may_be_dict ? " or a dict" : "", Py_TYPE(function)->tp_name);
    return -1;
}

int tf_py_prepare(tf_py_job *job, PyObject *self, tf_py_mode mode, const char *method,
                  PyObject *const *values) {
    bool ready =
        tf_py_job_init(job, self, values[TF_PY_FUNCTION], mode, values[TF_PY_COLUMNS]) == 0 &&
        check_function(method, values[TF_PY_FUNCTION], mode == TF_PY_MAP) == 0 &&
        choose_null_handling(job, values[TF_PY_NA_ACTION]) == 0 &&
        choose_type(job, values[TF_PY_DTYPE]) == 0;
    return ready ? 0 : -1;
}

/* Without a plan, and unless asked, rows are interpreted only because there are few. */
static TF_COLD void tell_profiler(const tf_py_job *job, const tf_py_plan *plan, bool asked) {
    if (job->n_interpreted == 0 || !(plan || asked))
        return;
    PyObject *exception = PyErr_Occurred() ? tf_py_exception_take() : NULL;
    tf_fallbacks_add(&(tf_fallback_call){
        .method = job->mode,
        .cause = asked           ? TF_FALLBACK_ASKED
                 : job->outdated ? TF_FALLBACK_CHANGED
                                 : TF_FALLBACK_HANDED_BACK,
        .reasons = plan ? plan->interpreted_lines : NULL,
        .code = plan && PyCode_Check(plan->code) ? plan->code : NULL,
        .rows = job->n_rows,
        .interpreted = job->n_interpreted,
    });
    if (exception)
        tf_py_exception_restore(exception);
}

static tf_column *run(tf_py_job *job, PyObject *compile) {
    int policy =
        compile ? choice(compile, (const char *[]){"auto", "always", "never", NULL}) : AUTO;
    if (policy < 0) {
        PyErr_Format(PyExc_ValueError, "compile must be 'auto', 'always' or 'never', not %R",
                     compile);
        return NULL;
    }
    tf_py_plan *plan = NULL;
    if (policy != NEVER && tf_py_plan_find(job, policy == ALWAYS, &plan) < 0)
        return NULL;
    tf_column *result = NULL;
    if (policy == ALWAYS && plan && PyDict_GET_SIZE(plan->interpreted_lines) > 0)
        Py_XDECREF(tf_py_call("_explain", "refuse", "(OO)", job->function, plan->compilation));
    else
        result = tf_py_execute(job, plan);
    if (TF_UNLIKELY(tf_fallbacks_wanted))
        tell_profiler(job, plan, policy == NEVER);
    tf_py_plan_release(plan);
    return result;
}

PyObject *tf_py_wrap_results(const tf_py_job *job, tf_column *results) {
    if (job->mode != TF_PY_FILTER && results->type->id != TF_STRUCT)
        return tf_py_column_wrap(results);
    PyObject *wrapped = NULL;
    if (job->mode == TF_PY_FILTER) {
        wrapped = job->table ? tf_py_frame_wrap(tf_py_table_filter(job->table, results))
                             : tf_py_column_wrap(tf_py_column_filter(job->columns[0], results));
    } else {
        tf_py_table *table = tf_py_table_from_struct(results);
        if (table && job->table && job->mode == TF_PY_MAP) {
            table->index = tf_column_retain(job->table->index);
            table->index_name = Py_XNewRef(job->table->index_name);
        }
        wrapped = tf_py_frame_wrap(table);
    }
    tf_column_release(results);
    return wrapped;
}

static PyObject *apply(tf_py_signature *signature, tf_py_mode mode, PyObject *self,
                       PyObject *const *args, Py_ssize_t n_args, PyObject *keywords) {
    PyObject *values[TF_PY_N_PARAMETERS] = {NULL, Py_None, Py_None, NULL, Py_None};
    if (tf_py_parse(signature, args, n_args, keywords, values) < 0)
        return NULL;
    tf_py_job job;
    bool ready = tf_py_prepare(&job, self, mode, signature->function, values) == 0;
    tf_column *results = ready ? run(&job, values[TF_PY_COMPILE]) : NULL;
    PyObject *wrapped = results ? tf_py_wrap_results(&job, results) : NULL;
    tf_py_job_clear(&job);
    return wrapped;
}

static PyObject *map(PyObject *self, PyObject *const *args, Py_ssize_t n_args, PyObject *keywords) {
    static tf_py_signature signature = {
        "map", 1, 1, {"fn", "columns", "na_action", "compile", "dtype"}, {0}};
    return apply(&signature, TF_PY_MAP, self, args, n_args, keywords);
}

static PyObject *filter(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                        PyObject *keywords) {
    static tf_py_signature signature = {
        "filter", 1, 1, {"fn", "columns", "na_action", "compile"}, {0}};
    return apply(&signature, TF_PY_FILTER, self, args, n_args, keywords);
}

static PyObject *flatmap(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                         PyObject *keywords) {
    static tf_py_signature signature = {
        "flatmap", 1, 1, {"fn", "columns", "na_action", "compile", "dtype"}, {0}};
    return apply(&signature, TF_PY_FLATMAP, self, args, n_args, keywords);
}

/* Each step needs the one before, so a fold has nothing for the machine to vectorise. */
static PyObject *fold(tf_py_job *job, PyObject *initializer) {
    if (!initializer && job->n_rows == 0)
        return PyErr_Format(PyExc_TypeError, "reduce() of no rows needs an initializer");
    PyObject *total = initializer ? Py_NewRef(initializer) : tf_py_job_argument(job, 0);
    for (int64_t position = !initializer; total && position < job->n_rows; position++) {
        PyObject *pair[] = {total, tf_py_job_argument(job, position)};
        total = pair[1] ? PyObject_Vectorcall(job->function, pair, 2, NULL) : NULL;
        Py_DECREF(pair[0]);
        Py_XDECREF(pair[1]);
        if (!total)
            tf_py_job_blame(job, position);
        else if (tf_py_signals_handle_at(position) < 0)
            Py_CLEAR(total);
    }
    return total;
}

static PyObject *reduce(PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                        PyObject *keywords) {
    static tf_py_signature signature = {"reduce", 1, 2, {"fn", "initializer"}, {0}};
    PyObject *values[2] = {NULL, Py_Ellipsis};
    if (tf_py_parse(&signature, args, n_args, keywords, values) < 0 ||
        check_function("reduce", values[0], false) < 0)
        return NULL;
    tf_py_job job;
    bool ready = tf_py_job_init(&job, self, values[0], TF_PY_MAP, Py_None) == 0;
    PyObject *total = ready ? fold(&job, values[1] == Py_Ellipsis ? NULL : values[1]) : NULL;
    tf_py_job_clear(&job);
    return total;
}

/* dry_run(frame or column, fn, columns, na_action, dtype) gives (compilation, rows handed back). */
static PyObject *dry_run(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *self = NULL, *values[TF_PY_N_PARAMETERS] = {NULL};
    if (!PyArg_ParseTuple(args, "OOOOO", &self, &values[TF_PY_FUNCTION], &values[TF_PY_COLUMNS],
                          &values[TF_PY_NA_ACTION], &values[TF_PY_DTYPE]))
        return NULL;
    if (!Py_IS_TYPE(self, tf_py_frame_type) && !Py_IS_TYPE(self, tf_py_column_type))
        return PyErr_Format(PyExc_TypeError, "expected a DataFrame or a Column");
    tf_py_job job;
    tf_py_plan *plan = tf_py_prepare(&job, self, TF_PY_MAP, "explain", values) == 0
                           ? tf_py_plan_compile(&job)
                           : NULL;
    int64_t count = plan ? tf_py_count_handed_back(&job, plan) : -1;
    PyObject *result =
        count < 0 ? NULL : Py_BuildValue("(OL)", plan->compilation, (long long)count);
    tf_py_plan_release(plan);
    tf_py_job_clear(&job);
    return result;
}

static PyMethodDef methods[] = {
    {"map", TF_PY_METHOD(map), METH_FASTCALL | METH_KEYWORDS,
     "map($self, fn, *, columns=None, dtype=None, na_action=None, compile='auto')\n--\n\n"
     "What [fn(row) for row in self] gives, as a Column; for tuples or dicts, as a DataFrame.\n\n"
     "With columns, fn gets those values as arguments instead of a row. na_action='ignore'\n"
     "gives null where one of them is null. fn may also be a dict; a missing key gives null.\n"
     "compile is 'auto', 'always' or 'never', and changes only the speed."},
    {"filter", TF_PY_METHOD(filter), METH_FASTCALL | METH_KEYWORDS,
     "filter($self, fn, *, columns=None, na_action=None, compile='auto')\n--\n\n"
     "The rows for which fn gives a true value. The options are those of map."},
    {"flatmap", TF_PY_METHOD(flatmap), METH_FASTCALL | METH_KEYWORDS,
     "flatmap($self, fn, *, columns=None, dtype=None, na_action=None, compile='auto')\n--\n\n"
     "The items of the iterables that fn gives, in order. dtype is the type of one item."},
    {"reduce", TF_PY_METHOD(reduce), METH_FASTCALL | METH_KEYWORDS,
     "reduce($self, fn, initializer=...)\n--\n\n"
     "Fold the rows from the left, as functools.reduce does."},
    {0},
};

int tf_py_row_functions_init(PyObject *module) {
    static PyMethodDef functions[] = {{"dry_run", dry_run, METH_VARARGS, NULL}, {0}};
    if (tf_py_add_methods(tf_py_frame_type, methods) < 0 ||
        tf_py_add_methods(tf_py_column_type, methods) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
