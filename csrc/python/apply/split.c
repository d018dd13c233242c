/*
 * An array of objects as one column for each class among them, null where a row is of another.
 * Nothing is coerced: a 1 beside a 1.5 stays an int, and None is not NaN.
 */
#include "python/builder.h"
#include "python/dtype.h"
#include "python/module.h"
#include "python/numpy_api.h"
#include "python/objects.h"
#include "python/signals.h"
#include "python/temporal.h"

enum { MOST_CLASSES = 16, ROWS_AHEAD = 12 };

typedef enum { FAILED = -1, REFUSED, TAKEN } outcome;

typedef struct {
    PyTypeObject *class;
    PyTypeObject *item_class; /* of lists: that of the first item met */
    bool is_marker;           /* the class has one object, so the column says only where */
    bool has_zone;            /* its objects may have one */
    tf_py_builder builder;
} part;

typedef struct {
    PyObject *dtypes; /* from each class allowed to its column's type, or None for a marker */
    int64_t n_rows;
    int n_parts;
    part parts[MOST_CLASSES];
} splitter;

static outcome add_part(splitter *self, PyTypeObject *class) {
    PyObject *dtype = PyDict_GetItemWithError(self->dtypes, (PyObject *)class);
    if (!dtype || self->n_parts == MOST_CLASSES)
        return PyErr_Occurred() ? FAILED : REFUSED;
    bool is_inferred = dtype == Py_None || class == &PyList_Type;
    const tf_type *type = is_inferred ? NULL : tf_py_dtype_parse(dtype);
    if (!type && !is_inferred)
        return FAILED;
    part *added = &self->parts[self->n_parts++];
    *added = (part){class, NULL, dtype == Py_None, type && type->id == TF_TIMESTAMP, {0}};
    int status = tf_py_builder_init(&added->builder, type, self->n_rows);
    tf_type_release(type);
    return status < 0 ? FAILED : TAKEN;
}

static bool has_like_items(part *lists, PyObject *list) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); i++) {
        PyTypeObject *class = Py_TYPE(PyList_GET_ITEM(list, i));
        if (!lists->item_class && (class == &PyLong_Type || class == &PyFloat_Type ||
                                   class == &PyUnicode_Type || class == &PyBool_Type))
            lists->item_class = class;
        if (class != lists->item_class)
            return false;
    }
    return true;
}

static int pad(tf_py_builder *builder, int64_t length) {
    while (builder->length < length)
        if (tf_py_signals_handle_at(builder->length) < 0 ||
            tf_py_builder_append_any(builder, Py_None) < 0)
            return -1;
    return 0;
}

TF_INLINE outcome take(splitter *self, int64_t row, PyObject *value) {
    part *its = self->parts, *end = its + self->n_parts;
    while (its < end && !Py_IS_TYPE(value, its->class))
        its++;
    outcome found = its < end ? TAKEN : add_part(self, Py_TYPE(value));
    if (found != TAKEN)
        return found;
    if (its->has_zone ? !tf_py_datetime_is_plain(value)
                      : its->class == &PyList_Type && !has_like_items(its, value))
        return REFUSED;
    if (its->builder.length < row && pad(&its->builder, row) < 0)
        return FAILED;
    return tf_py_builder_append(&its->builder, its->is_marker ? Py_True : value) < 0 ? FAILED
                                                                                     : TAKEN;
}

static outcome take_all(splitter *self, PyArrayObject *array) {
    outcome result = TAKEN;
    for (int64_t row = 0; result == TAKEN && row < self->n_rows; row++) {
        if (row + ROWS_AHEAD < self->n_rows) {
            const char *later = *(char **)PyArray_GETPTR1(array, row + ROWS_AHEAD);
            __builtin_prefetch(later);
            __builtin_prefetch(later ? later + 56 : NULL); /* a str's characters */
        }
        PyObject *value = Py_XNewRef(*(PyObject **)PyArray_GETPTR1(array, row));
        result = value ? take(self, row, value) : REFUSED;
        Py_XDECREF(value);
        if (result == TAKEN && tf_py_signals_handle_at(row) < 0)
            return FAILED;
    }
    return result;
}

static PyObject *finish(splitter *self) {
    PyObject *columns = PyDict_New();
    for (part *each = self->parts; columns && each < self->parts + self->n_parts; each++) {
        PyObject *column = pad(&each->builder, self->n_rows) == 0
                               ? tf_py_column_wrap(tf_py_builder_finish(&each->builder))
                               : NULL;
        if (!column || PyDict_SetItem(columns, (PyObject *)each->class, column) < 0)
            Py_CLEAR(columns);
        Py_XDECREF(column);
    }
    return columns;
}

/*
 * split_objects(array, dtypes) gives a dict from class to column; or None if an object is of
 * another class, has a zone, or is a list of mixed items. The items of lists infer their type.
 * It raises what the column builder does, for a huge int or a lone surrogate.
 */
static PyObject *split_objects(PyObject *Py_UNUSED(module), PyObject *args) {
    PyArrayObject *array = NULL;
    splitter self = {0};
    if (!PyArg_ParseTuple(args, "O!O!", &PyArray_Type, &array, &PyDict_Type, &self.dtypes))
        return NULL;
    if (PyArray_NDIM(array) != 1 || PyArray_TYPE(array) != NPY_OBJECT)
        return PyErr_Format(PyExc_TypeError, "expected a vector of objects");
    self.n_rows = PyArray_DIM(array, 0);
    outcome result = take_all(&self, array);
    PyObject *columns = result == TAKEN     ? finish(&self)
                        : result == REFUSED ? Py_NewRef(Py_None)
                                            : NULL;
    for (int i = 0; i < self.n_parts; i++)
        tf_py_builder_clear(&self.parts[i].builder);
    return columns;
}

int tf_py_apply_split_init(PyObject *module) {
    static PyMethodDef functions[] = {{"split_objects", split_objects, METH_VARARGS, NULL}, {0}};
    return PyModule_AddFunctions(module, functions);
}
