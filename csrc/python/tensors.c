/* The arrays that become tensors. Each is new, so that its tensor may be written to. */
#include "python/module.h"

#include "base/lookout.h"
#include "column/take.h"
#include "python/buffers.h"
#include "python/dtype.h"
#include "python/numpy_api.h"
#include "python/objects.h"
#include "python/stand_ins.h"
#include "tensor/gather.h"
#include "tensor/permutation.h"
#include "tensor/stack.h"

static const int NUMPY_TYPES[] = {
    [TF_BOOL] = NPY_BOOL,       [TF_INT8] = NPY_INT8,       [TF_INT16] = NPY_INT16,
    [TF_INT32] = NPY_INT32,     [TF_INT64] = NPY_INT64,     [TF_UINT8] = NPY_UINT8,
    [TF_UINT16] = NPY_UINT16,   [TF_UINT32] = NPY_UINT32,   [TF_UINT64] = NPY_UINT64,
    [TF_FLOAT32] = NPY_FLOAT32, [TF_FLOAT64] = NPY_FLOAT64,
};

/* The shape of a row-major array of numbers. */
typedef struct {
    int type, n_dimensions;
    int64_t width;
    npy_intp sizes[2]; /* the second is 1 for a vector */
} layout;

static PyArrayObject *array_new(layout shape) {
    tf_error error;
    int64_t row_size = 0;
    if (__builtin_mul_overflow(shape.sizes[1], shape.width, &row_size))
        return (PyArrayObject *)PyErr_NoMemory();
    tf_buffer *buffer = tf_buffer_new(shape.sizes[0], row_size, &error);
    if (!buffer)
        return tf_py_raise(&error);
    PyObject *array = PyArray_SimpleNewFromData(shape.n_dimensions, shape.sizes, shape.type,
                                                tf_buffer_host(buffer));
    PyObject *base = array ? tf_py_buffer_wrap(buffer) : NULL;
    tf_buffer_release(buffer);
    if (!base || PyArray_SetBaseObject((PyArrayObject *)array, base) < 0)
        Py_CLEAR(array);
    return (PyArrayObject *)array;
}

/* Ends tf_py_unlock around a kernel that filled `array`, and takes that over. */
static PyObject *relock_array(PyThreadState *state, PyArrayObject *array, tf_status status,
                              const tf_error *error) {
    tf_py_relock(state);
    if (status == TF_OK)
        return (PyObject *)array;
    Py_DECREF(array);
    return tf_py_raise(error);
}

static int read_layout(PyObject *object, layout *shape) {
    PyArrayObject *array = (PyArrayObject *)object;
    int n_dimensions = PyArray_Check(object) ? PyArray_NDIM(array) : 0;
    if ((n_dimensions != 1 && n_dimensions != 2) || !PyArray_ISCARRAY_RO(array) ||
        !PyArray_ISNUMBER(array) || PyArray_ITEMSIZE(array) > 8) {
        PyErr_SetString(PyExc_TypeError, "expected a row-major vector or matrix of numbers");
        return -1;
    }
    *shape = (layout){PyArray_TYPE(array),
                      n_dimensions,
                      PyArray_ITEMSIZE(array),
                      {PyArray_DIM(array, 0), n_dimensions == 2 ? PyArray_DIM(array, 1) : 1}};
    return 0;
}

/* ---- Stacking ---- */

static void raise_overflow(const tf_stack *stack, tf_stack_cell cell, PyObject *names) {
    const double *values = tf_column_values(stack->columns[cell.column]);
    PyObject *value = PyFloat_FromDouble(values[cell.row]);
    PyObject *where =
        names ? PyUnicode_FromFormat("column %R: ", PyTuple_GET_ITEM(names, cell.column))
              : PyUnicode_FromString("");
    if (value && where)
        PyErr_Format(PyExc_OverflowError,
                     "%Uthe value %R, in row %lld, is too large for float32; scale or clip it",
                     where, value, (long long)cell.row);
    Py_XDECREF(where);
    Py_XDECREF(value);
}

/* A matrix of columns that have `names`; without, a vector of the one column. */
static PyObject *stack_into_array(const tf_stack *stack, PyObject *names) {
    for (int64_t i = 0; i < stack->n_columns; i++)
        if (!tf_stack_takes(stack->id, stack->columns[i]->type->id))
            return PyErr_Format(PyExc_TypeError, "unexpected column of %s",
                                tf_type_name(stack->columns[i]->type->id));
    PyArrayObject *array = array_new((layout){NUMPY_TYPES[stack->id],
                                              names ? 2 : 1,
                                              tf_stack_width(stack->id),
                                              {stack->n_rows, stack->n_columns}});
    if (!array)
        return NULL;
    tf_stack_cell overflow;
    tf_error error;
    PyThreadState *state = tf_py_unlock(stack->n_rows * stack->n_columns);
    tf_status status = tf_stack_write(stack, PyArray_DATA(array), &overflow, &error);
    PyObject *filled = relock_array(state, array, status, &error);
    if (filled && overflow.row >= 0) {
        raise_overflow(stack, overflow, names);
        Py_CLEAR(filled);
    }
    return filled;
}

static PyObject *stack_columns(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *data = NULL, *dtype = NULL;
    const char *filler = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "OOy#:stack_columns", &data, &dtype, &filler, &size))
        return NULL;
    const tf_type *type = tf_py_dtype_parse(dtype);
    if (!type)
        return NULL;
    tf_type_id id = type->id;
    tf_type_release(type);
    if (!tf_type_is_numeric(id) || size < tf_stack_width(id))
        return PyErr_Format(PyExc_TypeError, "expected a type of numbers, and the bytes of one");
    if (Py_IS_TYPE(data, tf_py_column_type)) {
        tf_column *column = ((tf_py_column *)data)->column;
        return stack_into_array(&(tf_stack){&column, 1, column->length, id, filler}, NULL);
    }
    if (!Py_IS_TYPE(data, tf_py_frame_type))
        return PyErr_Format(PyExc_TypeError, "expected a Column or a DataFrame");
    tf_py_table *table = (tf_py_table *)Py_NewRef(((tf_py_frame *)data)->table);
    tf_stack stack = {table->columns, Py_SIZE(table), table->n_rows, id, filler};
    PyObject *array = stack_into_array(&stack, table->names);
    Py_DECREF(table);
    return array;
}

static int add_type(PyObject *types, const tf_type *type) {
    PyObject *dtype = tf_py_dtype_wrap(type);
    int status = dtype ? PySet_Add(types, dtype) : -1;
    Py_XDECREF(dtype);
    return status;
}

static PyObject *distinct_types(PyObject *Py_UNUSED(module), PyObject *data) {
    bool is_column = Py_IS_TYPE(data, tf_py_column_type);
    if (!is_column && !Py_IS_TYPE(data, tf_py_frame_type))
        return PyErr_Format(PyExc_TypeError, "expected a Column or a DataFrame");
    tf_py_table *table = is_column ? NULL : (tf_py_table *)Py_NewRef(((tf_py_frame *)data)->table);
    tf_column *const *columns = table ? table->columns : &((tf_py_column *)data)->column;
    PyObject *types = PySet_New(NULL);
    for (Py_ssize_t i = 0; types && i < (table ? Py_SIZE(table) : 1); i++)
        if ((i == 0 || columns[i]->type != columns[i - 1]->type) &&
            add_type(types, columns[i]->type) < 0)
            Py_CLEAR(types);
    Py_XDECREF(table);
    return types;
}

/* ---- Batches ---- */

typedef struct {
    int64_t n_rows, start, count;
    const int64_t *positions; /* NULL for rows [start, start + count) */
} batch;

static PyObject *refuse_length(const batch *rows) {
    return PyErr_Format(PyExc_ValueError, "expected parts of %lld rows", (long long)rows->n_rows);
}

static PyObject *gather_column(const tf_column *column, const batch *rows) {
    if (column->length != rows->n_rows)
        return refuse_length(rows);
    tf_error error;
    PyThreadState *state = tf_py_unlock(rows->count);
    tf_column *taken = rows->positions
                           ? tf_column_take(column, rows->positions, rows->count, &error)
                           : tf_column_slice(column, rows->start, rows->count, &error);
    return tf_py_relock_column(state, taken, &error);
}

static PyObject *gather_array(PyObject *source, const batch *rows) {
    layout shape;
    if (read_layout(source, &shape) < 0)
        return NULL;
    if (shape.sizes[0] != rows->n_rows)
        return refuse_length(rows);
    shape.sizes[0] = rows->count;
    PyArrayObject *array = array_new(shape);
    if (!array)
        return NULL;
    const char *from = PyArray_DATA((PyArrayObject *)source);
    void *to = PyArray_DATA(array);
    int64_t row_size = shape.sizes[1] * shape.width;
    tf_error error;
    PyThreadState *state = tf_py_unlock(rows->count * shape.sizes[1]);
    tf_status status =
        rows->positions
            ? tf_gather_rows(from, row_size, rows->positions, rows->count, to, &error)
            : tf_lookout_copy(to, from + rows->start * row_size, rows->count * row_size, &error);
    return relock_array(state, array, status, &error);
}

static PyObject *gather_each(PyObject *parts, const batch *rows) {
    PyObject *gathered = PyList_New(PyTuple_GET_SIZE(parts));
    for (Py_ssize_t i = 0; gathered && i < PyTuple_GET_SIZE(parts); i++) {
        PyObject *part = PyTuple_GET_ITEM(parts, i);
        PyObject *taken = Py_IS_TYPE(part, tf_py_column_type)
                              ? gather_column(((tf_py_column *)part)->column, rows)
                              : gather_array(part, rows);
        if (taken)
            PyList_SET_ITEM(gathered, i, taken);
        else
            Py_CLEAR(gathered);
    }
    return gathered;
}

static int check_span(long long n_rows, long long start, long long stop) {
    if (start >= 0 && start <= stop && stop <= n_rows && n_rows <= TF_PERMUTATION_MOST_ROWS)
        return 0;
    PyErr_Format(PyExc_IndexError, "no rows %lld to %lld of %lld", start, stop, n_rows);
    return -1;
}

static int permute(int64_t n_rows, uint64_t seed, int64_t start, int64_t count, int64_t *rows) {
    tf_error error;
    PyThreadState *state = tf_py_unlock(count);
    tf_status status = tf_permutation_read(n_rows, seed, start, count, rows, &error);
    tf_py_relock(state);
    return status ? (tf_py_raise(&error), -1) : 0;
}

static PyObject *shuffled_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    long long n_rows = 0, start = 0, stop = 0;
    unsigned long long seed = 0;
    if (!PyArg_ParseTuple(args, "LKLL:shuffled_rows", &n_rows, &seed, &start, &stop) ||
        check_span(n_rows, start, stop) < 0)
        return NULL;
    PyArrayObject *rows = array_new((layout){NPY_INT64, 1, 8, {stop - start, 1}});
    if (rows && permute(n_rows, seed, start, stop - start, PyArray_DATA(rows)) < 0)
        Py_CLEAR(rows);
    return (PyObject *)rows;
}

static PyObject *gather_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *parts = NULL, *seed = NULL;
    long long n_rows = 0, start = 0, stop = 0;
    if (!PyArg_ParseTuple(args, "O!LOLL:gather_batch", &PyTuple_Type, &parts, &n_rows, &seed,
                          &start, &stop) ||
        check_span(n_rows, start, stop) < 0)
        return NULL;
    batch rows = {n_rows, start, stop - start, NULL};
    if (seed == Py_None)
        return gather_each(parts, &rows);
    uint64_t key = PyLong_AsUnsignedLongLong(seed);
    if (PyErr_Occurred())
        return NULL;
    tf_error error;
    int64_t *positions = tf_alloc(rows.count, 8, &error);
    if (!positions)
        return tf_py_raise(&error);
    rows.positions = positions;
    PyObject *gathered =
        permute(n_rows, key, start, rows.count, positions) < 0 ? NULL : gather_each(parts, &rows);
    tf_free(positions);
    return gathered;
}

/* ---- Padding ---- */

static PyObject *pad_lists(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_py_column *given = NULL;
    PyObject *items = NULL;
    const char *filler = NULL;
    Py_ssize_t length = 0, size = 0;
    layout shape;
    if (!PyArg_ParseTuple(args, "O!Ony#:pad_lists", tf_py_column_type, &given, &items, &length,
                          &filler, &size) ||
        read_layout(items, &shape) < 0)
        return NULL;
    const tf_column *lists = given->column;
    const int64_t *offsets = lists->type->id == TF_LIST ? tf_column_offsets(lists) : NULL;
    if (!offsets || shape.n_dimensions != 1 || length < 0 || size < shape.width ||
        shape.sizes[0] != offsets[lists->length] - offsets[0])
        return PyErr_Format(PyExc_ValueError, "expected lists, their items, a length and a filler");
    PyArrayObject *array = array_new((layout){shape.type, 2, shape.width, {lists->length, length}});
    if (!array)
        return NULL;
    tf_padding padding = {
        offsets, PyArray_DATA((PyArrayObject *)items), lists->length, shape.width, length, filler};
    tf_error error;
    PyThreadState *state = tf_py_unlock(lists->length * length);
    return relock_array(state, array, tf_gather_padded(&padding, PyArray_DATA(array), &error),
                        &error);
}

static PyMethodDef functions[] = {
    {"stack_columns", stack_columns, METH_VARARGS,
     "stack_columns(data, dtype, filler, /)\n--\n\n"
     "A column as a vector, or a frame as a row-major matrix. See tensor/stack.h."},
    {"distinct_types", distinct_types, METH_O,
     "distinct_types(data, /)\n--\n\nThe set of a frame's types, or of a column's one."},
    {"shuffled_rows", shuffled_rows, METH_VARARGS,
     "shuffled_rows(n_rows, seed, start, stop, /)\n--\n\nThe rows that gather_batch takes."},
    {"gather_batch", gather_batch, METH_VARARGS,
     "gather_batch(parts, n_rows, seed, start, stop, /)\n--\n\n"
     "Of each array or column, the rows in these places of the seed's order; None keeps theirs."},
    {"pad_lists", pad_lists, METH_VARARGS,
     "pad_lists(lists, items, length, filler, /)\n--\n\n"
     "A matrix of `items`, in a row for each list, cut or padded to the length."},
    {0},
};

int tf_py_tensors_init(PyObject *module) {
    return tf_py_add_kernels(module, functions);
}
