/*
 * The compiler's masks as reduced ordered binary decision diagrams (Bryant, 1986). The newest
 * variable is tested first, so that refining a path by a new test takes one step.
 */
#include "python/module.h" /* Python.h must come first */

#include "base/hash.h"
#include "python/objects.h"

enum { NEVER, ALWAYS, FAILED = -1, MOST_ENTRIES = 1 << 20, MOST_DEPTH = 1000 };

static PyObject *too_complex;

/* A variable with its formulas for false and true; or minus a truth table, with its operands. */
typedef struct {
    int32_t head, low, high;
} triple;

typedef struct {
    triple key;
    int32_t formula; /* plus 1, so that 0 is an empty entry */
} entry;

typedef struct {
    PyObject_HEAD
    triple *decisions; /* by formula; as many as `entries` may hold */
    entry *entries;    /* the formula of each decision, and of each combination so far */
    int32_t n_decisions, n_entries, capacity;
} formulas;

static entry *find(const formulas *self, triple key) {
    uint64_t hash =
        tf_hash_word((uint64_t)key.head << 42, (uint64_t)key.low << 21 | (uint32_t)key.high);
    for (;; hash++) {
        entry *found = &self->entries[hash & (uint64_t)(self->capacity - 1)];
        if (!found->formula || memcmp(&found->key, &key, sizeof key) == 0)
            return found;
    }
}

static bool grow(formulas *self) {
    int32_t old = self->capacity, capacity = old ? 4 * old : 256;
    triple *decisions = PyMem_Realloc(self->decisions, (size_t)capacity * sizeof *decisions);
    self->decisions = decisions ? decisions : self->decisions;
    entry *entries = self->entries, *more = PyMem_Calloc((size_t)capacity, sizeof *more);
    if (!decisions || !more) {
        PyMem_Free(more);
        return PyErr_NoMemory();
    }
    self->entries = more;
    self->capacity = capacity;
    for (int32_t i = 0; i < old; i++)
        if (entries[i].formula)
            *find(self, entries[i].key) = entries[i];
    PyMem_Free(entries);
    return true;
}

static int32_t remember(formulas *self, triple key, int32_t formula) {
    if (2 * self->n_entries >= MOST_ENTRIES)
        return PyErr_SetNone(too_complex), FAILED;
    if (2 * ++self->n_entries > self->capacity && !grow(self))
        return FAILED;
    *find(self, key) = (entry){key, formula + 1};
    return formula;
}

static int32_t decide(formulas *self, triple decision) {
    if (decision.low == decision.high)
        return decision.low;
    int32_t known = find(self, decision)->formula;
    if (known)
        return known - 1;
    if (remember(self, decision, self->n_decisions) == FAILED)
        return FAILED;
    self->decisions[self->n_decisions] = decision;
    return self->n_decisions++;
}

static int32_t combine(formulas *self, int32_t table, int32_t a, int32_t b, int depth) {
    if (a <= ALWAYS || b <= ALWAYS || a == b) {
        /* The result is a function of one formula at most: its values for false and for true. */
        int low = table >> (2 * (a == ALWAYS) + (b == ALWAYS)) & 1;
        int high = table >> (2 * (a != NEVER) + (b != NEVER)) & 1;
        if (low == high || high)
            return low == high ? low : (int32_t)tf_max(a, b);
    }
    triple key = {-table - 1, a, b}, x = self->decisions[a], y = self->decisions[b];
    int32_t known = find(self, key)->formula, variable = (int32_t)tf_max(x.head, y.head);
    if (known)
        return known - 1;
    if (depth > MOST_DEPTH)
        return PyErr_SetNone(too_complex), FAILED;
    x = x.head == variable ? x : (triple){variable, a, a};
    y = y.head == variable ? y : (triple){variable, b, b};
    int32_t low = combine(self, table, x.low, y.low, depth + 1);
    int32_t high = low == FAILED ? FAILED : combine(self, table, x.high, y.high, depth + 1);
    int32_t result = high == FAILED ? FAILED : decide(self, (triple){variable, low, high});
    return result == FAILED ? FAILED : remember(self, key, result);
}

static PyObject *formulas_variable(PyObject *object, PyObject *Py_UNUSED(ignored)) {
    formulas *self = (formulas *)object;
    int32_t formula = decide(self, (triple){self->n_decisions, NEVER, ALWAYS});
    return formula == FAILED ? NULL : PyLong_FromLong(formula);
}

static PyObject *formulas_combine(PyObject *object, PyObject *const *args, Py_ssize_t n_args) {
    formulas *self = (formulas *)object;
    int32_t numbers[3];
    for (int i = 0; i < 3; i++) {
        long number = n_args == 3 ? PyLong_AsLong(args[i]) : -1;
        if (number < 0 || number >= (i ? self->n_decisions : 16))
            return PyErr_Format(PyExc_ValueError, "expected a truth table and two formulas");
        numbers[i] = (int32_t)number;
    }
    int32_t formula = combine(self, numbers[0], numbers[1], numbers[2], 0);
    return formula == FAILED ? NULL : PyLong_FromLong(formula);
}

static PyObject *formulas_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                              PyObject *Py_UNUSED(keywords)) {
    formulas *self = (formulas *)type->tp_alloc(type, 0);
    if (self && !grow(self))
        Py_CLEAR(self);
    for (; self && self->n_decisions <= ALWAYS; self->n_decisions++)
        self->decisions[self->n_decisions] = (triple){0, self->n_decisions, self->n_decisions};
    return (PyObject *)self;
}

static void formulas_dealloc(PyObject *object) {
    PyMem_Free(((formulas *)object)->decisions);
    PyMem_Free(((formulas *)object)->entries);
    tf_py_object_free(object);
}

int tf_py_formulas_init(PyObject *module) {
    static PyMethodDef methods[] = {
        {"variable", formulas_variable, METH_NOARGS, "A new one."},
        {"combine", TF_PY_METHOD(formulas_combine), METH_FASTCALL,
         "Two formulas by a truth table."},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, formulas_new},
                                  {Py_tp_dealloc, formulas_dealloc},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {"torchframe._core.Formulas", sizeof(formulas), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    static PyTypeObject *type;
    too_complex = PyErr_NewExceptionWithDoc(
        "torchframe._core.TooComplex", "A function exceeds a limit of the compiler.", NULL, NULL);
    if (PyModule_AddObjectRef(module, "TooComplex", too_complex) < 0)
        return -1;
    return tf_py_type_add(module, &spec, &type);
}
