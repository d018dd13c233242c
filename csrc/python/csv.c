/* The one pass of our own over a block of a CSV file. See _files/csv/cells.py. */
#include "python/module.h"

#include "text/csv.h"

static PyObject *survey_csv(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer lines;
    char separator = 0, quote = 0;
    if (!PyArg_ParseTuple(args, "y*cc:survey_csv", &lines, &separator, &quote))
        return NULL;
    PyThreadState *state = tf_py_unlock(lines.len);
    tf_csv_hints hints = tf_csv_survey(lines.buf, lines.len, (uint8_t)separator, (uint8_t)quote);
    tf_py_relock(state);
    PyBuffer_Release(&lines);
    return PyTuple_Pack(3, hints.leading_zero ? Py_True : Py_False,
                        hints.padding ? Py_True : Py_False, hints.quote ? Py_True : Py_False);
}

static PyMethodDef functions[] = {
    {"survey_csv", survey_csv, METH_VARARGS,
     "Whether a cell of these lines may have a leading zero, be padded, or have a quote."},
    {0},
};

int tf_py_csv_init(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
