#include "python/binding.h"

#include "python/signals.h"

void *tf_py_raise(const tf_error *error) {
    if (tf_py_signals_reraise() || error->status == TF_STOPPED) /* by an exception, now set */
        return NULL;
    PyObject *const types[] = {
        [TF_OK] = PyExc_SystemError,
        [TF_MEMORY_ERROR] = PyExc_MemoryError,
        [TF_VALUE_ERROR] = PyExc_ValueError,
        [TF_TYPE_ERROR] = PyExc_TypeError,
        [TF_INDEX_ERROR] = PyExc_IndexError,
        [TF_OVERFLOW_ERROR] = PyExc_OverflowError,
        [TF_ZERO_DIVISION_ERROR] = PyExc_ZeroDivisionError,
    };
    /* "%s" tolerates a message that was cut in the middle of a character. */
    return PyErr_Format(types[error->status], "%s", error->message);
}

PyObject *tf_py_exception_take(void) {
#if PY_VERSION_HEX >= 0x030C0000
    return PyErr_GetRaisedException();
#else
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
#endif
}

void tf_py_exception_restore(PyObject *exception) {
#if PY_VERSION_HEX >= 0x030C0000
    PyErr_SetRaisedException(exception);
#else
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
#endif
}

static PyObject *import(const char *module) {
    PyObject *name = PyUnicode_FromFormat("torchframe.%s", module);
    PyObject *imported = name ? PyImport_GetModule(name) : NULL;
    if (!imported && !PyErr_Occurred()) {
        PyObject *importer = PyImport_ImportModule("torchframe._first_use");
        imported = importer ? PyObject_CallMethod(importer, "import_part", "s", module) : NULL;
        Py_XDECREF(importer);
    }
    Py_XDECREF(name);
    return imported;
}

PyObject *tf_py_call(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *imported = arguments ? import(module) : NULL;
    PyObject *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(imported);
    Py_XDECREF(arguments);
    return result;
}

/* Keywords written in source are interned, so after the first call identity finds them. */
static int find_parameter(tf_py_signature *signature, PyObject *keyword) {
    for (int i = 0; i < TF_PY_MOST_PARAMETERS; i++)
        if (signature->interned[i] == keyword)
            return i;
    for (int i = 0; i < TF_PY_MOST_PARAMETERS && signature->names[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(keyword, signature->names[i]) != 0)
            continue;
        if (!signature->interned[i])
            signature->interned[i] = PyUnicode_InternFromString(signature->names[i]);
        return signature->interned[i] ? i : -1;
    }
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", signature->function,
                 keyword);
    return -1;
}

int tf_py_parse(tf_py_signature *signature, PyObject *const *args, Py_ssize_t n_args,
                PyObject *keywords, PyObject **values) {
    if (n_args > signature->positional) {
        PyErr_Format(PyExc_TypeError,
                     "%s() takes at most %d positional argument%s (%zd given); options are "
                     "keyword-only",
                     signature->function, signature->positional,
                     signature->positional == 1 ? "" : "s", n_args);
        return -1;
    }
    unsigned given = (1U << n_args) - 1;
    for (Py_ssize_t i = 0; i < n_args; i++)
        values[i] = args[i];
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); k++) {
        int i = find_parameter(signature, PyTuple_GET_ITEM(keywords, k));
        if (i < 0)
            return -1;
        if (given >> i & 1) {
            PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument '%s'",
                         signature->function, signature->names[i]);
            return -1;
        }
        given |= 1U << i;
        values[i] = args[n_args + k];
    }
    int missing = __builtin_ctz(~given);
    if (missing < signature->required) {
        PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", signature->function,
                     signature->names[missing]);
        return -1;
    }
    return 0;
}

int tf_py_type_add(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type ? PyModule_AddType(module, *type) : -1;
}

int tf_py_add_methods(PyTypeObject *type, PyMethodDef *methods) {
    for (PyMethodDef *method = methods; method->ml_name; method++) {
        PyObject *descriptor = PyDescr_NewMethod(type, method);
        int status =
            descriptor ? PyObject_SetAttrString((PyObject *)type, method->ml_name, descriptor) : -1;
        Py_XDECREF(descriptor);
        if (status < 0)
            return -1;
    }
    return 0;
}
