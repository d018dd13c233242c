/* A program's outputs as the objects that its function returns. See for_pandas/outputs.py. */
#include "python/module.h" /* Python.h must come first */

#include "base/hash.h"
#include "python/numpy_api.h"
#include "python/objects.h"
#include "python/signals.h"
#include "python/temporal.h"

typedef enum {
    CONSTANT,
    UNION,
    RECORD,
    LIST,
    BOOL, /* those from here on are single values */
    NUMPY_BOOL,
    INT,
    NUMPY_INT64,
    DATE,
    DATETIME,
    TIMEDELTA,
    FLOAT,
    NUMPY_FLOAT64,
    NUMPY_FLOAT32,
    TEXT,
    N_FORMS,
} form;

typedef struct recipe {
    form form;
    const tf_column *present; /* which rows of a union are this case */
    const tf_column *values;
    /*
     * A constant's value; a float's NaN; a dict's keys; or what makes another record from a tuple,
     * or another sequence from a list. Borrowed.
     */
    PyObject *detail;
    Py_ssize_t n_children;
    struct recipe *children;
} recipe;

/* ---- Reading a recipe ---- */

static void clear_recipe(recipe *self) {
    for (Py_ssize_t i = 0; i < self->n_children; i++)
        clear_recipe(&self->children[i]);
    tf_free(self->children);
}

/* The part of an output that is `depth` lists down, if it is of the type expected. */
static const tf_column *find(PyObject *outputs, Py_ssize_t output, int depth, tf_type_id type) {
    PyObject *item = output >= 0 && output < PyTuple_GET_SIZE(outputs)
                         ? PyTuple_GET_ITEM(outputs, output)
                         : NULL;
    const tf_column *column =
        item && Py_IS_TYPE(item, tf_py_column_type) ? ((tf_py_column *)item)->column : NULL;
    for (; column && depth > 0; depth--)
        column = column->type->id == TF_LIST ? column->children[0] : NULL;
    return column && column->type->id == type ? column : NULL;
}

static tf_type_id type_of(form value) {
    return value == LIST   ? TF_LIST
           : value < INT   ? TF_BOOL
           : value < FLOAT ? TF_INT64
           : value < TEXT  ? TF_FLOAT64
                           : TF_STRING;
}

/* Clear the recipe even if this fails. */
static int read_recipe(recipe *self, PyObject *tuple, PyObject *outputs, int depth) {
    int number = 0;
    Py_ssize_t present = 0, values = 0;
    PyObject *children = NULL;
    if (!PyArg_Parse(tuple, "(innOO!)", &number, &present, &values, &self->detail, &PyTuple_Type,
                     &children))
        return -1;
    Py_ssize_t count = PyTuple_GET_SIZE(children);
    self->form = (form)number;
    self->present = find(outputs, present, depth, TF_BOOL);
    self->values = find(outputs, values, depth, type_of(self->form));
    if (number < 0 || number >= N_FORMS || (present >= 0 && !self->present) ||
        (number >= LIST && !self->values) || ((number == LIST || number == UNION) && count == 0)) {
        PyErr_SetString(PyExc_ValueError, "the compiler made a malformed result");
        return -1;
    }
    tf_error error;
    self->children = count ? tf_alloc_zeroed(count, sizeof *self, &error) : NULL;
    if (count && !self->children)
        return tf_py_raise(&error), -1;
    self->n_children = count;
    for (Py_ssize_t i = 0; i < count; i++)
        if (read_recipe(&self->children[i], PyTuple_GET_ITEM(children, i), outputs,
                        depth + (number == LIST)) < 0)
            return -1;
    return 0;
}

/* ---- Texts ---- */

enum { RECENT_TEXTS = 1024, LONGEST_RECENT = 16 };

/* Results are often a few labels, or words: short strs made lately are used again. */
typedef struct {
    uint64_t words[2];
    int64_t size;
    PyObject *text;
} recent_text;

static PyObject *box_text(const tf_column *column, int64_t at, recent_text *recent) {
    const int64_t *offsets = tf_column_offsets(column) + at;
    int64_t size = offsets[1] - offsets[0];
    const char *bytes = size ? (const char *)tf_buffer_host(column->data) + offsets[0] : "";
    if (size > LONGEST_RECENT)
        return PyUnicode_DecodeUTF8(bytes, size, NULL);
    uint64_t words[2] = {0, 0};
    memcpy(words, bytes, (size_t)size);
    recent += tf_hash_word(tf_hash_word(0, words[0]), words[1]) % RECENT_TEXTS;
    if (!recent->text || recent->size != size || memcmp(recent->words, words, sizeof words) != 0) {
        Py_XSETREF(recent->text, PyUnicode_DecodeUTF8(bytes, size, NULL));
        memcpy(recent->words, words, sizeof words);
        recent->size = size;
    }
    return Py_XNewRef(recent->text);
}

/* ---- Values ---- */

static bool flag(const tf_column *flags, int64_t at) {
    return tf_bits_get(tf_buffer_host(flags->values), flags->offset + at);
}

static PyObject *box_number(form kind, const void *number) {
    float narrow = kind == NUMPY_FLOAT32 ? (float)*(const double *)number : 0;
    PyArray_Descr *type = PyArray_DescrFromType(kind == NUMPY_INT64     ? NPY_INT64
                                                : kind == NUMPY_FLOAT64 ? NPY_FLOAT64
                                                                        : NPY_FLOAT32);
    PyObject *scalar = PyArray_Scalar(kind == NUMPY_FLOAT32 ? &narrow : (void *)number, type, NULL);
    Py_DECREF(type);
    return scalar;
}

static PyObject *box_word(const recipe *self, int64_t at) {
    const void *word = (const int64_t *)tf_column_values(self->values) + at;
    switch (self->form) {
    case INT:
        return PyLong_FromLongLong(*(const int64_t *)word);
    case FLOAT:
        return isnan(*(const double *)word) ? Py_NewRef(self->detail)
                                            : PyFloat_FromDouble(*(const double *)word);
    case DATE:
        return tf_py_temporal_new(TF_DATE, *(const int64_t *)word);
    case DATETIME:
        return tf_py_temporal_new(TF_TIMESTAMP, *(const int64_t *)word);
    case TIMEDELTA:
        return tf_py_temporal_new(TF_DURATION, *(const int64_t *)word);
    default:
        return box_number(self->form, word);
    }
}

static PyObject *box(const recipe *self, int64_t at, recent_text *recent);

/* Takes over `items`, a tuple or a list. */
static PyObject *convert(PyObject *detail, PyObject *items) {
    bool is_dict = PyTuple_Check(detail) && PyTuple_GET_SIZE(detail) == Py_SIZE(items);
    PyObject *made = is_dict ? PyDict_New() : PyObject_CallOneArg(detail, items);
    for (Py_ssize_t i = 0; is_dict && made && i < Py_SIZE(items); i++)
        if (PyDict_SetItem(made, PyTuple_GET_ITEM(detail, i), PySequence_Fast_ITEMS(items)[i]) < 0)
            Py_CLEAR(made);
    Py_DECREF(items);
    return made;
}

static PyObject *box_items(const recipe *self, int64_t at, recent_text *recent) {
    const int64_t *offsets = self->form == LIST ? tf_column_offsets(self->values) + at : NULL;
    PyObject *items = offsets ? PyList_New(offsets[1] - offsets[0]) : PyTuple_New(self->n_children);
    for (Py_ssize_t i = 0; items && i < Py_SIZE(items); i++) {
        PyObject *item = offsets ? box(self->children, offsets[0] + i, recent)
                                 : box(&self->children[i], at, recent);
        if (item)
            PySequence_Fast_ITEMS(items)[i] = item;
        else
            Py_CLEAR(items);
    }
    return items && self->detail != Py_None ? convert(self->detail, items) : items;
}

static PyObject *box(const recipe *self, int64_t at, recent_text *recent) {
    if (self->form == UNION) {
        const recipe *last = self->children + self->n_children - 1;
        for (self = self->children; self < last && self->present && !flag(self->present, at);)
            self++;
    }
    switch (self->form) {
    case CONSTANT:
    case UNION:
        return Py_NewRef(self->detail);
    case RECORD:
    case LIST:
        return box_items(self, at, recent);
    case BOOL:
        return PyBool_FromLong(flag(self->values, at));
    case NUMPY_BOOL:
        return Py_NewRef(flag(self->values, at) ? PyArrayScalar_True : PyArrayScalar_False);
    case TEXT:
        return box_text(self->values, at, recent);
    default:
        return box_word(self, at);
    }
}

/* ---- Rows ---- */

static bool have_rows(PyObject *outputs, int64_t n_rows) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(outputs); i++) {
        PyObject *output = PyTuple_GET_ITEM(outputs, i);
        if (!Py_IS_TYPE(output, tf_py_column_type) ||
            ((tf_py_column *)output)->column->length != n_rows)
            return false;
    }
    return true;
}

/* The new lists are in no cycle, and a collection for every few hundred would triple the time. */
static int fill(PyObject **objects, const recipe *root, PyObject *outputs, PyArrayObject *wanted) {
    tf_error error;
    recent_text *recent = tf_alloc_zeroed(RECENT_TEXTS, sizeof *recent, &error);
    if (!recent)
        return tf_py_raise(&error), -1;
    int was_collecting = PyGC_Disable();
    const int64_t *rows = PyArray_DATA(wanted);
    int64_t n_rows = ((tf_py_column *)PyTuple_GET_ITEM(outputs, 0))->column->length;
    int status = 0;
    for (int64_t i = 0; status == 0 && i < PyArray_DIM(wanted, 0); i++) {
        PyObject *value =
            rows[i] < 0 || rows[i] >= n_rows ? Py_NewRef(Py_None) : box(root, rows[i], recent);
        if (value)
            Py_XSETREF(objects[i], value);
        status = !value ? -1 : tf_py_signals_handle_at(i);
    }
    if (was_collecting)
        PyGC_Enable();
    for (int i = 0; i < RECENT_TEXTS; i++)
        Py_XDECREF(recent[i].text);
    tf_free(recent);
    return status;
}

/* box_results(recipe, outputs, rows) gives an array of objects, with None for a row of -1. */
static PyObject *box_results(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *description = NULL, *outputs = NULL;
    PyArrayObject *rows = NULL;
    if (!PyArg_ParseTuple(args, "OO!O!", &description, &PyTuple_Type, &outputs, &PyArray_Type,
                          &rows))
        return NULL;
    const tf_column *first = find(outputs, 0, 0, TF_BOOL);
    if (!first || !have_rows(outputs, first->length) || PyArray_NDIM(rows) != 1 ||
        !PyArray_ISCARRAY_RO(rows) || PyArray_TYPE(rows) != NPY_INT64)
        return PyErr_Format(PyExc_TypeError, "expected a program's outputs, and rows as int64");
    recipe root = {0};
    PyObject *objects = read_recipe(&root, description, outputs, 0) == 0
                            ? PyArray_SimpleNew(1, PyArray_DIMS(rows), NPY_OBJECT)
                            : NULL;
    if (objects && fill(PyArray_DATA((PyArrayObject *)objects), &root, outputs, rows) < 0)
        Py_CLEAR(objects);
    clear_recipe(&root);
    return objects;
}

int tf_py_apply_box_init(PyObject *module) {
    static PyMethodDef functions[] = {{"box_results", box_results, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions);
}
