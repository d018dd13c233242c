/* Column(...), and what DataFrame(...) shares with it. */
#include "python/construct.h"

#include "python/dtype.h"
#include "python/objects.h"
#include "python/signals.h"
#include "python/stand_ins.h"

static bool is_text(PyObject *data) {
    return PyUnicode_Check(data) || PyBytes_Check(data) || PyByteArray_Check(data);
}

bool tf_py_is_sequence(PyObject *data) {
    return (Py_TYPE(data)->tp_iter || PySequence_Check(data)) && !is_text(data) &&
           !PyAnySet_Check(data) && !PyType_HasFeature(Py_TYPE(data), Py_TPFLAGS_MAPPING);
}

PyObject *tf_py_import(const char *importer, PyTypeObject *type, PyObject *data,
                       tf_py_reading reading) {
    if (data == Py_None || PyLong_CheckExact(data) || PyBool_Check(data) || PyFloat_Check(data) ||
        is_text(data) || PyRange_Check(data) || PyGen_CheckExact(data) || PyList_Check(data) ||
        PyTuple_Check(data) || PyDict_Check(data) || PyAnySet_Check(data))
        Py_RETURN_NONE;
    PyObject *imported =
        tf_py_call("_exchange", importer, "(OON)", data, reading.share ? Py_False : Py_True,
                   reading.type ? tf_py_dtype_wrap(reading.type) : Py_NewRef(Py_None));
    if (imported && imported != Py_None && !Py_IS_TYPE(imported, type)) {
        Py_DECREF(imported);
        return PyErr_Format(PyExc_SystemError, "%s() must return a %s", importer, type->tp_name);
    }
    return imported;
}

static int append_all(tf_py_builder *builder, PyObject *iterable) {
    PyObject *iterator = PyObject_GetIter(iterable);
    int status = iterator ? 0 : -1;
    while (status == 0) {
        PyObject *value = PyIter_Next(iterator);
        if (!value)
            break;
        status = tf_py_builder_append(builder, value);
        Py_DECREF(value);
        if (status == 0) /* an iterator may have no end */
            status = tf_py_signals_handle_at(builder->length);
    }
    Py_XDECREF(iterator);
    return status < 0 || PyErr_Occurred() ? -1 : 0;
}

static tf_column *build(PyObject *data, tf_py_reading reading) {
    bool direct = PyList_CheckExact(data) || PyTuple_CheckExact(data);
    Py_ssize_t expected = direct ? Py_SIZE(data) : PyObject_LengthHint(data, 0);
    if (expected < 0)
        return NULL;
    tf_py_builder builder;
    int status = tf_py_builder_init(&builder, reading.type, expected);
    builder.name = reading.name;
    if (status == 0)
        status = direct ? tf_py_builder_extend(&builder, data) : append_all(&builder, data);
    tf_column *column = status == 0 ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    return column;
}

/* An adapter's error does not know which column it is about. */
static void note_column(PyObject *name) {
    PyObject *exception = tf_py_exception_take();
    PyObject *noted = PyObject_CallMethod(exception, "add_note", "N",
                                          PyUnicode_FromFormat("while reading column %R", name));
    Py_XDECREF(noted);
    PyErr_Clear();
    tf_py_exception_restore(exception);
}

tf_column *tf_py_column_try(PyObject *data, tf_py_reading reading) {
    if (PyList_CheckExact(data))
        return build(data, reading);
    tf_column *column = NULL;
    if (Py_IS_TYPE(data, tf_py_column_type)) {
        column = tf_column_retain(((tf_py_column *)data)->column);
    } else if (Py_IS_TYPE(data, tf_py_frame_type)) {
        column = tf_py_table_to_struct(((tf_py_frame *)data)->table);
    } else {
        PyObject *imported = tf_py_import("import_column", tf_py_column_type, data, reading);
        if (imported == Py_None) {
            Py_DECREF(imported);
            return tf_py_is_sequence(data) ? build(data, reading) : NULL;
        }
        if (imported)
            column = tf_column_retain(((tf_py_column *)imported)->column);
        else if (reading.name)
            note_column(reading.name);
        Py_XDECREF(imported);
    }
    if (!column || !reading.type)
        return column;
    tf_column *converted = tf_py_column_convert(column, reading.type, reading.name);
    tf_column_release(column);
    return converted;
}

tf_column *tf_py_column_from(PyObject *data, tf_py_reading reading) {
    tf_column *column = tf_py_column_try(data, reading);
    if (column || PyErr_Occurred())
        return column;
    const char *kind = Py_TYPE(data)->tp_name;
    if (reading.name)
        PyErr_Format(PyExc_TypeError, "column %R needs a list, an array or a Column, not %s",
                     reading.name, kind);
    else
        PyErr_Format(PyExc_TypeError, "expected a list, an array or a Column, not %s", kind);
    return NULL;
}

PyObject *tf_py_column_construct(PyObject *Py_UNUSED(type), PyObject *const *args, size_t n_args,
                                 PyObject *keywords) {
    static tf_py_signature signature = {"Column", .required = 1, .positional = 2,
                                        .names = {"data", "dtype", "device", "copy"}};
    enum { DATA, DTYPE, DEVICE, COPY };
    PyObject *values[] = {NULL, Py_None, NULL, Py_True};
    if (tf_py_parse(&signature, args, PyVectorcall_NARGS(n_args), keywords, values) < 0)
        return NULL;
    int gpu = tf_py_asks_for_gpu(values[DEVICE]);
    if (gpu)
        return gpu < 0 ? NULL
                       : tf_py_call("_gpu", "make_column", "(OO)", values[DATA], values[DTYPE]);
    int share = PyObject_Not(values[COPY]);
    if (share < 0)
        return NULL;
    const tf_type *type = values[DTYPE] == Py_None ? NULL : tf_py_dtype_parse(values[DTYPE]);
    if (!type && values[DTYPE] != Py_None)
        return NULL;
    tf_column *column = tf_py_column_from(values[DATA], (tf_py_reading){type, .share = share});
    tf_type_release(type);
    return tf_py_column_wrap(column);
}

PyObject *tf_py_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    return PyVectorcall_Call((PyObject *)type, args, keywords);
}
