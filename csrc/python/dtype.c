/* DType, and the makers behind its subclasses in dtypes.py. */
#include "python/dtype.h"

#include "python/module.h"
#include "python/objects.h"

typedef struct {
    PyObject_HEAD
    const tf_type *type;
} dtype_object;

static PyTypeObject *dtype_type;

/* By id: the one object of a plain type, or the class in dtypes.py of a type with parameters. */
static PyObject *known[TF_STRUCT + 1];

static const char *const units[] = {"s", "ms", "us", "ns"};

static const tf_type *type_of(PyObject *dtype) {
    return ((dtype_object *)dtype)->type;
}

static PyObject *dtype_new(PyTypeObject *class, const tf_type *type) {
    dtype_object *self = (dtype_object *)class->tp_alloc(class, 0);
    if (self)
        self->type = tf_type_retain(type);
    return (PyObject *)self;
}

const tf_type *tf_py_dtype_parse(PyObject *dtype) {
    if (PyObject_TypeCheck(dtype, dtype_type))
        return tf_type_retain(type_of(dtype));
    PyErr_Format(PyExc_TypeError,
                 "dtype must be a type from torchframe.dtypes, such as dt.float32 or "
                 "dt.List(dt.string), not %.100R",
                 dtype);
    return NULL;
}

PyObject *tf_py_dtype_wrap(const tf_type *type) {
    if (type->id < TF_TIMESTAMP)
        return Py_NewRef(known[type->id]);
    if (!known[type->id]) {
        PyObject *module = PyImport_ImportModule("torchframe.dtypes");
        PyObject *class = module ? PyObject_GetAttrString(module, tf_type_name(type->id)) : NULL;
        Py_XDECREF(module);
        if (!class)
            return NULL;
        Py_XSETREF(known[type->id], class);
    }
    return dtype_new((PyTypeObject *)known[type->id], type);
}

static void dtype_dealloc(PyObject *self) {
    PyTypeObject *class = Py_TYPE(self);
    tf_type_release(type_of(self));
    class->tp_free(self);
    Py_DECREF(class);
}

static PyObject *dtype_compare(PyObject *self, PyObject *other, int op) {
    if (op != Py_EQ && op != Py_NE)
        Py_RETURN_NOTIMPLEMENTED;
    if (PyObject_TypeCheck(other, dtype_type))
        return PyBool_FromLong(tf_type_equal(type_of(self), type_of(other)) == (op == Py_EQ));
    if (PyUnicode_Check(other)) {
        PyObject *warned = tf_py_call("_habits", "warn_of_type_name", "(O)", other);
        if (!warned)
            return NULL;
        Py_DECREF(warned);
    }
    Py_RETURN_NOTIMPLEMENTED;
}

static size_t hash_type(const tf_type *type) {
    size_t hash = ((size_t)type->id * 4 + type->unit) * 128 + (size_t)type->precision;
    for (int64_t i = 0; i < type->n_fields; i++) {
        hash = hash * 1000003 + hash_type(type->fields[i].type);
        for (int64_t k = 0; k < type->fields[i].name_size; k++)
            hash = hash * 31 + (unsigned char)type->fields[i].name[k];
    }
    return hash;
}

static Py_hash_t dtype_hash(PyObject *self) {
    return (Py_hash_t)(hash_type(type_of(self)) & PY_SSIZE_T_MAX);
}

static PyObject *dtype_repr(PyObject *self) {
    return PyUnicode_FromString(tf_type_name(type_of(self)->id));
}

/* A name tells pickle and copy that this is a global of the class's module. */
static PyObject *dtype_reduce(PyObject *self, PyObject *Py_UNUSED(ignored)) {
    return dtype_repr(self);
}

static PyObject *dtype_fields(PyObject *self, void *Py_UNUSED(closure)) {
    const tf_type *type = type_of(self);
    PyObject *pairs = PyTuple_New(type->n_fields);
    for (int64_t i = 0; pairs && i < type->n_fields; i++) {
        const tf_field *field = &type->fields[i];
        PyObject *pair = Py_BuildValue("(s#N)", field->name, (Py_ssize_t)field->name_size,
                                       tf_py_dtype_wrap(field->type));
        if (pair)
            PyTuple_SET_ITEM(pairs, i, pair);
        else
            Py_CLEAR(pairs);
    }
    return pairs;
}

static PyObject *dtype_unit(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(units[type_of(self)->unit]);
}

static PyObject *dtype_zone(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("z", type_of(self)->zone);
}

static PyObject *dtype_format(PyObject *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("z", type_of(self)->format);
}

/* Takes over a type that has just been made, or raises why it could not be. */
static PyObject *wrap_made(const tf_type *type, const tf_error *error) {
    PyObject *dtype = type ? tf_py_dtype_wrap(type) : tf_py_raise(error);
    tf_type_release(type);
    return dtype;
}

static int convert_unit(PyObject *name, void *unit) {
    for (int i = 0; PyUnicode_Check(name) && i < TF_COUNT_OF(units); i++) {
        if (PyUnicode_CompareWithASCIIString(name, units[i]) == 0) {
            *(tf_unit *)unit = (tf_unit)i;
            return 1;
        }
    }
    PyErr_Format(PyExc_ValueError, "unit must be 's', 'ms', 'us' or 'ns', not %.100R", name);
    return 0;
}

/* Stores a type that is borrowed from `dtype`. */
static int convert_type(PyObject *dtype, void *type) {
    const tf_type *parsed = tf_py_dtype_parse(dtype);
    if (!parsed)
        return 0;
    tf_type_release(parsed);
    *(const tf_type **)type = type_of(dtype);
    return 1;
}

static PyObject *make_timestamp(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_error error;
    tf_unit unit = TF_SECOND;
    const char *zone = NULL;
    if (!PyArg_ParseTuple(args, "O&z:Timestamp", convert_unit, &unit, &zone))
        return NULL;
    return wrap_made(tf_type_timestamp(unit, zone, &error), &error);
}

static PyObject *make_duration(PyObject *Py_UNUSED(module), PyObject *name) {
    tf_error error;
    tf_unit unit = TF_SECOND;
    return convert_unit(name, &unit) ? wrap_made(tf_type_duration(unit, &error), &error) : NULL;
}

static PyObject *make_carried(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_error error;
    const char *format = NULL;
    if (!PyArg_ParseTuple(args, "s:Carried", &format))
        return NULL;
    return wrap_made(tf_type_carried(format, &error), &error);
}

static PyObject *make_list(PyObject *Py_UNUSED(module), PyObject *dtype) {
    tf_error error;
    const tf_type *item = NULL;
    return convert_type(dtype, &item) ? wrap_made(tf_type_list(item, &error), &error) : NULL;
}

static PyObject *make_map(PyObject *Py_UNUSED(module), PyObject *args) {
    tf_error error;
    const tf_type *key = NULL, *value = NULL;
    if (!PyArg_ParseTuple(args, "O&O&:Map", convert_type, &key, convert_type, &value))
        return NULL;
    return wrap_made(tf_type_map(key, value, &error), &error);
}

static PyObject *make_struct(PyObject *Py_UNUSED(module), PyObject *pairs) {
    if (!PyTuple_Check(pairs))
        return PyErr_Format(PyExc_TypeError, "expected a tuple of fields");
    tf_error error;
    Py_ssize_t count = PyTuple_GET_SIZE(pairs), i = 0;
    tf_field *fields = tf_alloc(count, sizeof *fields, &error);
    if (!fields)
        return tf_py_raise(&error);
    for (; i < count; i++) {
        PyObject *pair = PyTuple_GET_ITEM(pairs, i);
        if (!PyTuple_Check(pair) || PyTuple_GET_SIZE(pair) != 2 ||
            !PyUnicode_Check(PyTuple_GET_ITEM(pair, 0))) {
            PyErr_Format(PyExc_TypeError,
                         "a Struct takes a list of Field(name, dtype) with str names, not %.100R",
                         pair);
            break;
        }
        Py_ssize_t size = 0;
        fields[i].name = PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(pair, 0), &size);
        fields[i].name_size = size;
        if (!fields[i].name || !convert_type(PyTuple_GET_ITEM(pair, 1), &fields[i].type))
            break;
    }
    PyObject *dtype = i == count ? wrap_made(tf_type_struct(fields, count, &error), &error) : NULL;
    tf_free(fields);
    return dtype;
}

static PyMethodDef functions[] = {
    {"make_timestamp", make_timestamp, METH_VARARGS, NULL},
    {"make_duration", make_duration, METH_O, NULL},
    {"make_carried", make_carried, METH_VARARGS, NULL},
    {"make_list", make_list, METH_O, NULL},
    {"make_map", make_map, METH_VARARGS, NULL},
    {"make_struct", make_struct, METH_O, NULL},
    {0},
};

static PyMethodDef methods[] = {{"__reduce__", dtype_reduce, METH_NOARGS, NULL}, {0}};

static PyGetSetDef attributes[] = {
    {.name = "_fields", .get = dtype_fields},
    {.name = "_unit", .get = dtype_unit},
    {.name = "_zone", .get = dtype_zone},
    {.name = "_format", .get = dtype_format},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "The type of a column's values. Every type can hold nulls."},
    {Py_tp_dealloc, dtype_dealloc},
    {Py_tp_richcompare, dtype_compare},
    {Py_tp_hash, dtype_hash},
    {Py_tp_repr, dtype_repr},
    {Py_tp_methods, methods},
    {Py_tp_getset, attributes},
    {0},
};

static PyType_Spec spec = {
    .name = "torchframe.dtypes.DType",
    .basicsize = sizeof(dtype_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

int tf_py_dtype_init(PyObject *module) {
    if (tf_py_type_add(module, &spec, &dtype_type) < 0)
        return -1;
    for (tf_type_id id = TF_NULL; id < TF_TIMESTAMP; id++) {
        known[id] = dtype_new(dtype_type, tf_type_plain(id));
        if (PyModule_AddObjectRef(module, tf_type_name(id), known[id]) < 0)
            return -1;
    }
    return PyModule_AddFunctions(module, functions);
}
