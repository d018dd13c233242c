/* The rows that DataFrame(...) is given, as one column of structs. */
#include "python/construct.h"

#include "python/builder/node.h"
#include "python/objects.h"
#include "python/signals.h"

enum { BY_POSITION = 1, BY_NAME = 2 };

typedef struct {
    tf_py_builder builder;
    PyObject *chosen; /* a tuple of the names to read, or NULL for all */
    PyObject *first;  /* with `chosen`, the first row that had names, as a dict */
    int kinds;        /* how the rows so far gave their values; only a Struct relates the two */
} reader;

/* A row as the builder takes it for a struct: as a value, a list or an array would be a List. */
static PyObject *as_record(PyObject *row, int64_t position) {
    if (row == Py_None || PyTuple_Check(row) || Py_IS_TYPE(row, tf_py_row_type) ||
        PyType_HasFeature(Py_TYPE(row), Py_TPFLAGS_MAPPING))
        return Py_NewRef(row);
    if (!PyList_Check(row) && PyObject_HasAttrString(row, "keys")) /* such as a pandas Series */
        return PyObject_CallOneArg((PyObject *)&PyDict_Type, row);
    if (tf_py_is_sequence(row))
        return PySequence_Tuple(row);
    return PyErr_Format(PyExc_TypeError,
                        "row %lld must be a tuple, a list or a dict, not %s; for one column, write "
                        "DataFrame({'name': values})",
                        (long long)position, Py_TYPE(row)->tp_name);
}

/* Values that were not chosen are not looked at, and so need fit no type. */
static int append_chosen(reader *self, PyObject *record) {
    tf_py_builder *builder = &self->builder;
    PyObject *dict = PyDict_CheckExact(record)
                         ? Py_NewRef(record)
                         : PyObject_CallOneArg((PyObject *)&PyDict_Type, record);
    int status = dict ? tf_py_node_prepare(builder, TF_STRUCT) : -1;
    if (!self->first)
        self->first = Py_XNewRef(dict);
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(self->chosen); i++) {
        PyObject *name = PyTuple_GET_ITEM(self->chosen, i);
        PyObject *value = Py_XNewRef(PyDict_GetItemWithError(dict, name));
        tf_py_node *field = value ? tf_py_node_field(builder, name, i) : NULL;
        status = field ? tf_py_builder_append(field, value) : PyErr_Occurred() ? -1 : 0;
        Py_XDECREF(value);
    }
    Py_XDECREF(dict);
    return status < 0 ? -1 : tf_py_node_end_row(builder);
}

/* Raises about a chosen name that no row had, and suggests one of the first row's. */
static int check_all_found(const reader *self) {
    PyObject *found = self->builder.positions;
    for (Py_ssize_t i = 0; self->first && i < PyTuple_GET_SIZE(self->chosen); i++) {
        PyObject *name = PyTuple_GET_ITEM(self->chosen, i);
        if (found && PyDict_GetItemWithError(found, name))
            continue;
        PyObject *names = tf_py_names_new(self->first);
        tf_py_table *table = names ? tf_py_table_new(names, 0) : NULL;
        if (table)
            tf_py_table_raise_missing(table, name, PyExc_KeyError);
        Py_XDECREF(table);
        Py_XDECREF(names);
        return -1;
    }
    return 0;
}

static int append_row(reader *self, PyObject *row) {
    tf_py_builder *builder = &self->builder;
    PyObject *record = as_record(row, builder->length);
    if (!record)
        return -1;
    int kind = record == Py_None ? 0 : PyTuple_Check(record) ? BY_POSITION : BY_NAME;
    self->kinds |= kind;
    int status = -1;
    if (builder->inferring && self->kinds == (BY_POSITION | BY_NAME))
        PyErr_Format(PyExc_TypeError,
                     "row %lld: some rows have names and some do not; make them all dicts or all "
                     "tuples, or pass a Struct as dtype",
                     (long long)builder->length);
    else if (kind == BY_NAME && self->chosen)
        status = append_chosen(self, record);
    else
        status = tf_py_builder_append(builder, record);
    Py_DECREF(record);
    return status;
}

static int append_rows(reader *self, PyObject *rows) {
    PyObject *iterator = PyObject_GetIter(rows);
    int status = iterator ? 0 : -1;
    while (status == 0) {
        PyObject *row = PyIter_Next(iterator);
        if (!row)
            break;
        status = append_row(self, row);
        Py_DECREF(row);
        if (status == 0)
            status = tf_py_signals_handle_at(self->builder.length);
    }
    Py_XDECREF(iterator);
    return status < 0 || PyErr_Occurred() ? -1 : check_all_found(self);
}

tf_column *tf_py_records_from(PyObject *rows, const tf_type *type, PyObject *chosen,
                              bool *by_position) {
    Py_ssize_t expected = PyObject_LengthHint(rows, 0);
    if (expected < 0)
        return NULL;
    reader self = {.chosen = chosen};
    bool typed = type && type->id == TF_STRUCT;
    int status = tf_py_builder_init(&self.builder, typed ? type : NULL, expected);
    self.builder.field_type = typed ? NULL : type;
    if (status == 0)
        status = append_rows(&self, rows);
    tf_column *column = status == 0 ? tf_py_builder_finish(&self.builder) : NULL;
    tf_py_builder_clear(&self.builder);
    Py_XDECREF(self.first);
    *by_position = self.kinds != BY_NAME;
    return column;
}
