/* Cells of columns as fresh, plain Python values. */
#ifndef TF_PYTHON_CELL_H
#define TF_PYTHON_CELL_H

#include "python/binding.h"

/* Rows must exist. A value that Python cannot hold, such as the year 10000, raises. */
PyObject *tf_py_cell_any(const tf_column *column, int64_t row);

/* The same, with the commonest types inline. */
TF_INLINE PyObject *tf_py_cell(const tf_column *column, int64_t row) {
    if (column->null_count == 0) {
        int64_t at = column->offset + row;
        if (column->type->id == TF_INT64)
            return PyLong_FromLongLong(((const int64_t *)tf_buffer_host(column->values))[at]);
        if (column->type->id == TF_FLOAT64)
            return PyFloat_FromDouble(((const double *)tf_buffer_host(column->values))[at]);
    }
    return tf_py_cell_any(column, row);
}

/* Rows [start, end) as a list. */
PyObject *tf_py_cells(const tf_column *column, int64_t start, int64_t end);

/* decimal.Decimal, borrowed; imported on first use. */
PyObject *tf_py_decimal_class(void);

#endif
