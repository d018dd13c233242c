/* Dates, times and durations, between Python's objects and counts of units. */
#ifndef TF_PYTHON_TEMPORAL_H
#define TF_PYTHON_TEMPORAL_H

#include "python/binding.h"

enum { TF_PY_SECONDS_A_DAY = 86400 };

/* Any temporal value, exactly: since 1970 (in UTC if aware), since midnight, or a length. */
typedef struct {
    tf_type_id
        kind; /* TF_DATE, TF_TIMESTAMP, TF_DURATION; TF_CARRIED for a time; TF_NULL for NaT */
    int64_t seconds;
    int64_t nanoseconds; /* from 0 up to a second */
    bool aware;
    PyObject *tzinfo; /* borrowed from an aware datetime, or NULL */
} tf_py_moment;

TF_INLINE bool tf_py_is_temporal(const tf_type *type) {
    return type->id >= TF_DATE && type->id <= TF_CARRIED && type->precision == 0;
}

TF_INLINE int64_t tf_py_units_a_second(tf_unit unit) {
    static const int64_t counts[] = {1, 1000, 1000000, 1000000000};
    return counts[unit];
}

/* Reads a value of the datetime module, pandas or NumPy: 1, or 0 if it is none of those, or -1. */
int tf_py_moment_read(PyObject *value, tf_py_moment *moment);

/* A row of a temporal column. */
tf_py_moment tf_py_moment_at(const tf_column *column, int64_t row);

/* The same as a date, datetime, timedelta or time, floored to microseconds. */
PyObject *tf_py_temporal_cell(const tf_column *column, int64_t row);

/* A date from days; a naive datetime or a timedelta from microseconds. */
PyObject *tf_py_temporal_new(tf_type_id kind, int64_t count);

/* Whether a datetime is naive and has no fold, so that its microseconds say all about it. */
bool tf_py_datetime_is_plain(PyObject *datetime);

/* Whether two objects of one class are equal dates, timedeltas or plain datetimes. */
bool tf_py_moments_are_alike(PyObject *a, PyObject *b);

#endif
