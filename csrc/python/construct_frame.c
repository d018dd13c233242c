/* DataFrame(...): reads the data as a table, then applies columns=, dtype= and index= in turn. */
#include "python/construct.h"

#include "python/dtype.h"
#include "python/numpy_api.h"
#include "python/objects.h"
#include "python/stand_ins.h"

typedef struct {
    const tf_type *type; /* a struct with a field for each name; or every column's; or NULL */
    PyObject *names;     /* from columns= or else from a struct type; or NULL */
    bool selecting;      /* columns= was given, so other columns may be left out */
    bool share;
} frame_options;

static bool is_struct(const tf_type *type) {
    return type && type->id == TF_STRUCT;
}

static const tf_type *type_at(const frame_options *options, Py_ssize_t i) {
    return is_struct(options->type) ? options->type->fields[i].type : options->type;
}

/* Raises about the names in `given`, an iterable, if one of them would be lost. */
static int check_all_kept(PyObject *given, const frame_options *options) {
    PyObject *names = tf_py_names_new(given);
    tf_py_table *all = names ? tf_py_table_new(names, 0) : NULL;
    tf_py_table *wanted = all ? tf_py_table_new(options->names, 0) : NULL;
    int status = wanted ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < Py_SIZE(wanted); i++)
        status = tf_py_table_require(all, PyTuple_GET_ITEM(options->names, i)) < 0 ? -1 : 0;
    for (Py_ssize_t i = 0; status == 0 && !options->selecting && i < Py_SIZE(all); i++) {
        if (tf_py_table_find(wanted, PyTuple_GET_ITEM(names, i)) < 0) {
            PyErr_Format(PyExc_ValueError,
                         "dtype has no field for column %R; add one, or choose with columns=",
                         PyTuple_GET_ITEM(names, i));
            status = -1;
        }
    }
    Py_XDECREF(wanted);
    Py_XDECREF(all);
    Py_XDECREF(names);
    return status;
}

/* Exact strs that are keys of one dict are distinct already. */
static PyObject *keys_as_names(PyObject *dict) {
    PyObject *names = PyTuple_New(PyDict_GET_SIZE(dict)), *key = NULL;
    Py_ssize_t cursor = 0, count = 0;
    while (names && count < PyTuple_GET_SIZE(names) && PyDict_Next(dict, &cursor, &key, NULL) &&
           PyUnicode_CheckExact(key)) {
        PyObject *name = tf_py_name_new(key);
        if (name)
            PyTuple_SET_ITEM(names, count++, name);
        else
            Py_CLEAR(names);
    }
    if (names && count < PyTuple_GET_SIZE(names))
        Py_SETREF(names, tf_py_names_new(dict));
    return names;
}

static int store_column(tf_py_table *table, Py_ssize_t i, tf_column *column) {
    table->columns[i] = column;
    if (!column)
        return -1;
    if (i == 0)
        table->n_rows = column->length;
    if (column->length == table->n_rows)
        return 0;
    PyErr_Format(PyExc_ValueError,
                 "columns must be of one length, but %R has %lld values and %R has %lld",
                 PyTuple_GET_ITEM(table->names, 0), (long long)table->n_rows,
                 PyTuple_GET_ITEM(table->names, i), (long long)column->length);
    return -1;
}

static tf_py_table *read_mapping(PyObject *mapping, const frame_options *options) {
    if (options->names && check_all_kept(mapping, options) < 0)
        return NULL;
    PyObject *names = options->names               ? Py_NewRef(options->names)
                      : PyDict_CheckExact(mapping) ? keys_as_names(mapping)
                                                   : tf_py_names_new(mapping);
    tf_py_table *table = names ? tf_py_table_new(names, 0) : NULL;
    for (Py_ssize_t i = 0; table && i < Py_SIZE(table); i++) {
        tf_py_reading reading = {type_at(options, i), PyTuple_GET_ITEM(names, i), options->share};
        PyObject *data = PyObject_GetItem(mapping, reading.name);
        if (!data || store_column(table, i, tf_py_column_from(data, reading)) < 0)
            Py_CLEAR(table);
        Py_XDECREF(data);
    }
    Py_XDECREF(names);
    return table;
}

/* Takes over `table`. Columns that came by position are named; others are chosen by name. */
static tf_py_table *conform(tf_py_table *table, bool by_position, const frame_options *options) {
    PyObject *names = options->names;
    if (!table || (!names && !options->type))
        return table;
    tf_py_table *result = NULL;
    if (names && by_position && PyTuple_GET_SIZE(names) != Py_SIZE(table))
        PyErr_Format(PyExc_ValueError, "the data has %zd columns, but %s names %zd", Py_SIZE(table),
                     options->selecting ? "columns=" : "dtype", PyTuple_GET_SIZE(names));
    else if (!names || by_position)
        result = tf_py_table_rename(table, names ? names : table->names);
    else if (check_all_kept(table->names, options) == 0)
        result = tf_py_table_select(table, names);
    Py_DECREF(table);
    for (Py_ssize_t i = 0; result && options->type && i < Py_SIZE(result); i++) {
        tf_column *column = result->columns[i];
        result->columns[i] =
            tf_py_column_convert(column, type_at(options, i), PyTuple_GET_ITEM(result->names, i));
        tf_column_release(column);
        if (!result->columns[i])
            Py_CLEAR(result);
    }
    return result;
}

static tf_py_table *null_table(int64_t n_rows, PyObject *names) {
    PyObject *none = PyTuple_New(0);
    tf_py_table *table = none ? tf_py_table_new(names ? names : none, n_rows) : NULL;
    Py_XDECREF(none);
    for (Py_ssize_t i = 0; table && i < Py_SIZE(table); i++) {
        tf_error error;
        table->columns[i] = tf_column_nulls(tf_type_plain(TF_NULL), n_rows, &error);
        if (!table->columns[i]) {
            Py_DECREF(table);
            return tf_py_raise(&error);
        }
    }
    return table;
}

static tf_py_table *read_rows(PyObject *rows, const frame_options *options) {
    bool by_position = false;
    tf_column *column = tf_py_records_from(
        rows, options->type, options->selecting ? options->names : NULL, &by_position);
    if (!column)
        return NULL;
    tf_py_table *table = is_struct(column->type) ? tf_py_table_from_struct(column)
                                                 : null_table(column->length, options->names);
    tf_column_release(column);
    return conform(table, by_position, options);
}

/* A matrix or a tensor: its adapter has numbered its columns. */
static bool is_nameless(PyObject *data) {
    if (PyArray_Check(data))
        return !PyDataType_HASFIELDS(PyArray_DESCR((PyArrayObject *)data));
    return PyObject_HasAttrString(data, "__dlpack__") &&
           !PyObject_HasAttrString(data, "__arrow_c_stream__") &&
           !PyObject_HasAttrString(data, "__arrow_c_array__");
}

static tf_py_table *read_table(PyObject *data, const frame_options *options) {
    if (PyType_HasFeature(Py_TYPE(data), Py_TPFLAGS_MAPPING))
        return read_mapping(data, options);
    if (data == Py_None)
        return conform(null_table(0, options->names), true, options);
    if (Py_IS_TYPE(data, tf_py_frame_type))
        return conform(tf_py_frame_hold(data), false, options);
    if (Py_IS_TYPE(data, tf_py_column_type)) {
        const tf_column *column = ((tf_py_column *)data)->column;
        return is_struct(column->type) ? conform(tf_py_table_from_struct(column), false, options)
                                       : read_rows(data, options);
    }
    PyObject *frame = tf_py_import("import_frame", tf_py_frame_type, data,
                                   (tf_py_reading){.type = options->type, .share = options->share});
    if (!frame)
        return NULL;
    tf_py_table *table = NULL;
    if (frame != Py_None)
        table = conform(tf_py_frame_hold(frame), is_nameless(data), options);
    else if (tf_py_is_sequence(data))
        table = read_rows(data, options);
    else
        PyErr_Format(PyExc_TypeError,
                     "a DataFrame is made from a dict of columns, a list of rows, a 2-D array or "
                     "an Arrow table, not from %s",
                     Py_TYPE(data)->tp_name);
    Py_DECREF(frame);
    return table;
}

/* Takes over `table`. */
static tf_py_table *label(tf_py_table *table, PyObject *index, bool share) {
    tf_column *labels = tf_py_column_try(index, (tf_py_reading){.share = share});
    tf_py_table *labelled = NULL;
    if (!labels && !PyErr_Occurred())
        PyErr_Format(PyExc_TypeError,
                     "index must be a list or an array of labels, not %s; to take them from a "
                     "column, use set_index(name)",
                     Py_TYPE(index)->tp_name);
    else if (labels && labels->length != table->n_rows && (Py_SIZE(table) || table->n_rows))
        PyErr_Format(PyExc_ValueError, "the index has %lld labels, but there are %lld rows",
                     (long long)labels->length, (long long)table->n_rows);
    else if (labels)
        labelled = tf_py_table_rename(table, table->names);
    Py_DECREF(table);
    if (!labelled) {
        tf_column_release(labels);
        return NULL;
    }
    tf_column_release(labelled->index);
    Py_CLEAR(labelled->index_name);
    labelled->index = labels;
    labelled->n_rows = labels->length;
    return labelled;
}

static int read_options(frame_options *options, PyObject *dtype, PyObject *columns) {
    options->selecting = columns != Py_None;
    options->names = options->selecting ? tf_py_names_new(columns) : NULL;
    if (options->selecting && !options->names)
        return -1;
    if (dtype == Py_None)
        return 0;
    options->type = tf_py_dtype_parse(dtype);
    if (!is_struct(options->type))
        return options->type ? 0 : -1;
    PyObject *fields = tf_py_names_of(options->type);
    if (!fields)
        return -1;
    int agree = options->names ? PyObject_RichCompareBool(options->names, fields, Py_EQ) : 1;
    if (agree == 0)
        PyErr_Format(PyExc_ValueError, "columns= names %.200R, but dtype has the fields %.200R",
                     options->names, fields);
    Py_XSETREF(options->names, fields);
    return agree > 0 ? 0 : -1;
}

PyObject *tf_py_frame_construct(PyObject *Py_UNUSED(type), PyObject *const *args, size_t n_args,
                                PyObject *keywords) {
    static tf_py_signature signature = {
        "DataFrame", .positional = 2,
        .names = {"data", "dtype", "columns", "index", "device", "copy"}};
    enum { DATA, DTYPE, COLUMNS, INDEX, DEVICE, COPY };
    PyObject *values[] = {Py_None, Py_None, Py_None, Py_None, NULL, Py_True};
    if (tf_py_parse(&signature, args, PyVectorcall_NARGS(n_args), keywords, values) < 0)
        return NULL;
    int gpu = tf_py_asks_for_gpu(values[DEVICE]);
    if (gpu)
        return gpu < 0 ? NULL
                       : tf_py_call("_gpu", "make_frame", "(OOOO)", values[DATA], values[DTYPE],
                                    values[COLUMNS], values[INDEX]);
    int share = PyObject_Not(values[COPY]);
    frame_options options = {.share = share};
    tf_py_table *table = NULL;
    if (share >= 0 && read_options(&options, values[DTYPE], values[COLUMNS]) == 0)
        table = read_table(values[DATA], &options);
    if (table && values[INDEX] != Py_None)
        table = label(table, values[INDEX], share);
    Py_XDECREF(options.names);
    tf_type_release(options.type);
    return tf_py_frame_wrap(table);
}
