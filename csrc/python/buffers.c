/* Buffers as Python objects, and the threaded copies between them and NumPy's arrays. */
#include "python/buffers.h"

#include "column/copy.h"
#include "column/share.h"
#include "python/borrow.h"
#include "python/module.h"
#include "python/numpy_api.h"
#include "python/objects.h"

typedef struct {
    PyObject_HEAD
    tf_buffer *buffer;
} buffer_object;

static PyTypeObject *buffer_type;

static void buffer_dealloc(PyObject *self) {
    tf_buffer_release(((buffer_object *)self)->buffer);
    tf_py_object_free(self);
}

static int buffer_get(PyObject *self, Py_buffer *view, int flags) {
    const tf_buffer *buffer = ((buffer_object *)self)->buffer;
    return PyBuffer_FillInfo(view, self, tf_buffer_host(buffer), buffer->size, 1, flags);
}

PyObject *tf_py_buffer_wrap(tf_buffer *buffer) {
    if (!buffer)
        Py_RETURN_NONE;
    buffer_object *self = PyObject_New(buffer_object, buffer_type);
    if (self)
        self->buffer = tf_buffer_retain(buffer);
    return (PyObject *)self;
}

int tf_py_buffer_unwrap(PyObject *object, int64_t alignment, tf_buffer **out) {
    if (object == Py_None)
        return 0;
    tf_buffer *owner = Py_IS_TYPE(object, buffer_type)
                           ? tf_buffer_retain(((buffer_object *)object)->buffer)
                           : tf_py_borrow(object);
    if (!owner)
        return -1;
    tf_error error;
    tf_status status =
        tf_share_bytes(owner, tf_buffer_host(owner), owner->size, alignment, out, &error);
    tf_buffer_release(owner);
    return status ? (tf_py_raise(&error), -1) : 0;
}

static PyObject *copy_matrix(const tf_matrix *matrix) {
    tf_error error;
    tf_buffer **buffers = (tf_buffer **)tf_alloc_zeroed(matrix->n_columns, sizeof(void *), &error);
    if (!buffers)
        return tf_py_raise(&error);
    PyThreadState *state = tf_py_unlock(matrix->n_rows * matrix->n_columns);
    tf_status status = tf_copy_columns(matrix, buffers, &error);
    tf_py_relock(state);

    PyObject *result = status ? tf_py_raise(&error) : PyList_New(matrix->n_columns);
    for (int64_t k = 0; k < matrix->n_columns; k++) {
        PyObject *item = result ? tf_py_buffer_wrap(buffers[k]) : NULL;
        if (item)
            PyList_SET_ITEM(result, k, item);
        else
            Py_CLEAR(result);
        tf_buffer_release(buffers[k]);
    }
    tf_free((void *)buffers);
    return result;
}

static PyObject *copy_columns(PyObject *Py_UNUSED(module), PyObject *argument) {
    PyArrayObject *array = (PyArrayObject *)argument;
    int n_dimensions = PyArray_Check(argument) ? PyArray_NDIM(array) : 0;
    int64_t width = n_dimensions == 1 || n_dimensions == 2 ? PyArray_ITEMSIZE(array) : 0;
    if (width != 1 && width != 2 && width != 4 && width != 8)
        return PyErr_Format(PyExc_TypeError, "expected a vector or a matrix of numbers");
    bool vector = n_dimensions == 1;
    return copy_matrix(&(tf_matrix){.data = PyArray_DATA(array),
                                    .width = width,
                                    .n_rows = PyArray_DIM(array, 0),
                                    .n_columns = vector ? 1 : PyArray_DIM(array, 1),
                                    .row_stride = PyArray_STRIDE(array, 0),
                                    .column_stride = vector ? 0 : PyArray_STRIDE(array, 1)});
}

PyObject *tf_py_buffer_into_array(tf_buffer *buffer) {
    npy_intp size = buffer->size;
    PyObject *array = PyArray_SimpleNewFromData(1, &size, NPY_UINT8, tf_buffer_host(buffer));
    PyObject *base = array ? tf_py_buffer_wrap(buffer) : NULL;
    tf_buffer_release(buffer);
    if (!base || PyArray_SetBaseObject((PyArrayObject *)array, base) < 0)
        Py_CLEAR(array);
    return array;
}

static PyObject *join_arrays(PyObject *Py_UNUSED(module), PyObject *const *args,
                             Py_ssize_t n_args) {
    tf_error error;
    tf_piece *pieces = tf_alloc_zeroed(n_args + 1, sizeof *pieces, &error);
    if (!pieces)
        return tf_py_raise(&error);
    for (Py_ssize_t i = 0; i < n_args; i++) {
        PyArrayObject *array = (PyArrayObject *)args[i];
        if (!PyArray_Check(args[i]) || !PyArray_IS_C_CONTIGUOUS(array)) {
            tf_free(pieces);
            return PyErr_Format(PyExc_TypeError, "expected contiguous arrays");
        }
        pieces[i + 1] = (tf_piece){PyArray_DATA(array), pieces[i].end + PyArray_NBYTES(array), 0};
    }
    tf_buffer *buffer = NULL;
    PyThreadState *state = tf_py_unlock(pieces[n_args].end / 8);
    tf_status status = tf_copy_bytes(pieces, n_args + 1, &buffer, &error);
    tf_py_relock(state);
    tf_free(pieces);
    return status ? tf_py_raise(&error) : tf_py_buffer_into_array(buffer);
}

static PyMethodDef functions[] = {
    {"copy_columns", copy_columns, METH_O,
     "copy_columns(array, /)\n--\n\nA Buffer with a copy of each column of a vector or a matrix."},
    {"join_arrays", TF_PY_METHOD(join_arrays), METH_FASTCALL,
     "join_arrays(*arrays)\n--\n\nA new array of the bytes of these, laid end to end."},
    {0},
};

int tf_py_buffers_init(PyObject *module) {
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)buffer_dealloc},
        {Py_bf_getbuffer, (void *)buffer_get},
        {0},
    };
    static PyType_Spec spec = {.name = "torchframe._core.Buffer",
                               .basicsize = sizeof(buffer_object),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               .slots = slots};
    if (tf_py_type_add(module, &spec, &buffer_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
