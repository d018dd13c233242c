/*
 * Plans by code object, so that a lambda written in a loop is compiled once. Both the functions
 * and each one's plans are kept most recent first, and the oldest fall off the end.
 */
#include "python/rows/plan.h"

#include "python/numpy_api.h"

enum { MOST_FUNCTIONS = 256, MOST_PLANS = 8 };

/*
 * Compiling takes about as long as interpreting this many rows: 0.3 ms against 60 ns for
 * arithmetic. Waiting until they have been seen keeps every pattern of calls within about twice its
 * best time, a changing global included.
 */
int64_t tf_py_rows_worth_compiling = 5000;

typedef struct {
    PyObject *key;
    int64_t rows; /* interpreted for want of a plan */
    tf_py_plan *plans[MOST_PLANS];
} entry;

static entry cache[MOST_FUNCTIONS];

/* The function in a partial, borrowed from it; or NULL for any other callable. */
static PyObject *partial_function(PyObject *callable) {
    static PyObject *name;
    name = name ? name : PyUnicode_InternFromString("func");
    bool is_partial = name && strcmp(Py_TYPE(callable)->tp_name, "functools.partial") == 0;
    PyObject *function = is_partial ? tf_py_place_read(TF_PY_ATTRIBUTE, callable, name) : NULL;
    if (!function)
        PyErr_Clear();
    return function;
}

/* The cache must keep no data alive, so a callable that may hold any goes by its code or class. */
static PyObject *key_of(PyObject *function) {
    for (int depth = 0; depth < 8 && !PyFunction_Check(function); depth++) {
        PyObject *inner =
            PyMethod_Check(function) ? PyMethod_GET_FUNCTION(function) : partial_function(function);
        if (!inner)
            break;
        function = inner;
    }
    if (PyFunction_Check(function))
        return PyFunction_GET_CODE(function);
    PyObject *owner = PyCFunction_Check(function) ? PyCFunction_GET_SELF(function) : NULL;
    bool plain = (owner && PyModule_Check(owner)) || Py_IS_TYPE(function, &PyUFunc_Type) ||
                 Py_IS_TYPE(function, &PyMethodDescr_Type) || PyType_Check(function);
    return plain ? function : (PyObject *)Py_TYPE(function);
}

/*
 * Makes cache[0] the entry for `key`. Releasing what falls off could run any code, so that is
 * left to the caller, for when it is done with the cache.
 */
static void bring_to_front(PyObject *key, entry *dropped) {
    int i = 0;
    while (cache[i].key != key && cache[i].key && i < MOST_FUNCTIONS - 1)
        i++;
    if (i == 0 && cache[0].key == key)
        return;
    entry found = cache[i];
    if (found.key != key) {
        *dropped = found;
        found = (entry){.key = Py_NewRef(key)};
    }
    memmove(cache + 1, cache, (size_t)i * sizeof *cache);
    cache[0] = found;
}

static void release_entry(const entry *dropped) {
    for (int i = 0; i < MOST_PLANS && dropped->plans[i]; i++)
        tf_py_plan_release(dropped->plans[i]);
    Py_XDECREF(dropped->key);
}

/* Puts `plan` first in cache[0], in exchange for the one at `index`. */
static tf_py_plan *put_first(tf_py_plan *plan, int index) {
    tf_py_plan **plans = cache[0].plans, *replaced = plans[index];
    for (; index > 0; index--)
        plans[index] = plans[index - 1];
    plans[0] = plan;
    plan->refs++;
    return replaced;
}

/* Gives a new reference, or else says whether compiling is due. */
static tf_py_plan *look_up(PyObject *key, const tf_py_job *job, bool *due) {
    entry dropped = {0};
    tf_py_plan *plan = NULL;
    /* On 3.11 an allocation may collect, and so run code or threads that reorder the cache. */
    int collecting = PyGC_Disable();
    bring_to_front(key, &dropped);
    for (int i = 0; !plan && i < MOST_PLANS && cache[0].plans[i]; i++)
        if (tf_py_plan_suits(cache[0].plans[i], job))
            plan = put_first(cache[0].plans[i], i);
    if (!plan) {
        cache[0].rows += job->n_rows;
        *due = cache[0].rows >= tf_py_rows_worth_compiling;
    }
    if (collecting)
        PyGC_Enable();
    release_entry(&dropped);
    return plan;
}

static void remember(PyObject *key, tf_py_plan *plan) {
    entry dropped = {0};
    bring_to_front(key, &dropped);
    cache[0].rows = 0;
    tf_py_plan_release(put_first(plan, MOST_PLANS - 1));
    release_entry(&dropped);
}

int tf_py_plan_find(const tf_py_job *job, bool always, tf_py_plan **plan) {
    bool due = false;
    *plan = look_up(key_of(job->function), job, &due);
    if (*plan || !(always || due))
        return 0;
    *plan = tf_py_plan_compile(job);
    if (!*plan && !always && PyErr_ExceptionMatches(PyExc_RecursionError)) {
        PyErr_Clear(); /* the caller's stack may still have room for the function itself */
        return 0;
    }
    if (!*plan)
        return -1;
    remember(key_of(job->function), *plan);
    /* The compiler is Python code, so another thread may have changed a global meanwhile. */
    if (!tf_py_plan_suits(*plan, job)) {
        tf_py_plan_release(*plan);
        *plan = NULL;
    }
    return 0;
}
