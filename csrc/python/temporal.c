#include "python/temporal.h"

#include "base/calendar.h"
#include "python/module.h"
#include "python/numpy_api.h"

#include <datetime.h>

enum { MOST_DELTA_DAYS = 999999999 };

static PyObject *fromutc_name, *utcoffset_name, *asm8_name;
static PyObject *zones; /* name to tzinfo */

static int64_t floor_divide(int64_t value, int64_t divisor, int64_t *remainder) {
    int64_t rest = value % divisor;
    *remainder = rest < 0 ? rest + divisor : rest;
    return value / divisor - (rest < 0);
}

static int64_t days_of(PyObject *date) {
    return tf_days_of(
        (tf_date){PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date), PyDateTime_GET_DAY(date)});
}

static void set_units(tf_py_moment *moment, int64_t count, tf_unit unit) {
    int64_t per_second = tf_py_units_a_second(unit), rest = 0;
    moment->seconds = floor_divide(count, per_second, &rest);
    moment->nanoseconds = rest * (1000000000 / per_second);
}

static void add_time(tf_py_moment *moment, int64_t seconds, int64_t microseconds) {
    int64_t nanoseconds = moment->nanoseconds + 1000 * microseconds;
    moment->seconds += seconds + floor_divide(nanoseconds, 1000000000, &moment->nanoseconds);
}

static void add_delta(tf_py_moment *moment, PyObject *delta, int64_t sign) {
    int64_t seconds = (int64_t)PyDateTime_DELTA_GET_DAYS(delta) * TF_PY_SECONDS_A_DAY +
                      PyDateTime_DELTA_GET_SECONDS(delta);
    add_time(moment, sign * seconds, sign * PyDateTime_DELTA_GET_MICROSECONDS(delta));
}

/* Reads Arrow's four units only: NumPy's .item() is right for the coarser ones. */
static int read_numpy(PyObject *value, tf_py_moment *moment) {
    bool instant = PyArray_IsScalar(value, Datetime);
    if (!instant && !PyArray_IsScalar(value, Timedelta))
        return 0;
    const PyDatetimeScalarObject *scalar = (PyDatetimeScalarObject *)value; /* both are alike */
    if (scalar->obval == NPY_DATETIME_NAT) {
        moment->kind = TF_NULL;
        return 1;
    }
    if (scalar->obmeta.num != 1 || scalar->obmeta.base < NPY_FR_s ||
        scalar->obmeta.base > NPY_FR_ns)
        return 0;
    moment->kind = instant ? TF_TIMESTAMP : TF_DURATION;
    set_units(moment, scalar->obval, (tf_unit)(scalar->obmeta.base - NPY_FR_s));
    return 1;
}

/* The fields that pandas' subclasses inherit lack nanoseconds, and are false for far years. */
static int read_pandas(PyObject *value, tf_py_moment *moment) {
    PyObject *scalar = PyObject_GetAttr(value, asm8_name);
    if (!scalar) {
        if (!PyErr_ExceptionMatches(PyExc_AttributeError))
            return -1;
        PyErr_Clear();
        return 0;
    }
    int found = read_numpy(scalar, moment);
    Py_DECREF(scalar);
    if (found && PyDateTime_Check(value) && PyDateTime_DATE_GET_TZINFO(value) != Py_None) {
        moment->aware = true;
        moment->tzinfo = PyDateTime_DATE_GET_TZINFO(value);
    }
    return found;
}

static int read_datetime(PyObject *value, tf_py_moment *moment) {
    int64_t hours = days_of(value) * 24 + PyDateTime_DATE_GET_HOUR(value);
    int64_t minutes = hours * 60 + PyDateTime_DATE_GET_MINUTE(value);
    moment->kind = TF_TIMESTAMP;
    add_time(moment, minutes * 60 + PyDateTime_DATE_GET_SECOND(value),
             PyDateTime_DATE_GET_MICROSECOND(value));
    if (PyDateTime_DATE_GET_TZINFO(value) == Py_None)
        return 1;
    PyObject *offset = PyObject_CallMethodNoArgs(value, utcoffset_name);
    if (!offset)
        return -1;
    if (PyDelta_Check(offset)) {
        add_delta(moment, offset, -1);
        moment->aware = true;
        moment->tzinfo = PyDateTime_DATE_GET_TZINFO(value);
    }
    Py_DECREF(offset);
    return 1;
}

int tf_py_moment_read(PyObject *value, tf_py_moment *moment) {
    *moment = (tf_py_moment){0};
    bool instant = PyDateTime_Check(value);
    if (instant || PyDelta_Check(value)) {
        bool exact = PyDateTime_CheckExact(value) || PyDelta_CheckExact(value);
        int found = exact ? 0 : read_pandas(value, moment);
        if (found)
            return found;
        if (instant)
            return read_datetime(value, moment);
        moment->kind = TF_DURATION;
        add_delta(moment, value, 1);
    } else if (PyDate_Check(value)) {
        moment->kind = TF_DATE;
        moment->seconds = days_of(value) * TF_PY_SECONDS_A_DAY;
    } else if (PyTime_Check(value)) {
        int64_t minutes = PyDateTime_TIME_GET_HOUR(value) * 60 + PyDateTime_TIME_GET_MINUTE(value);
        moment->kind = TF_CARRIED;
        moment->aware = PyDateTime_TIME_GET_TZINFO(value) != Py_None;
        add_time(moment, minutes * 60 + PyDateTime_TIME_GET_SECOND(value),
                 PyDateTime_TIME_GET_MICROSECOND(value));
    } else {
        return read_numpy(value, moment);
    }
    return 1;
}

static int64_t count_at(const tf_column *column, int64_t row) {
    const void *values = tf_column_values(column);
    return column->type->width == 4 ? ((const int32_t *)values)[row]
                                    : ((const int64_t *)values)[row];
}

tf_py_moment tf_py_moment_at(const tf_column *column, int64_t row) {
    const tf_type *type = column->type;
    tf_py_moment moment = {.kind = type->id, .aware = type->zone != NULL};
    if (type->id == TF_DATE)
        moment.seconds = count_at(column, row) * TF_PY_SECONDS_A_DAY;
    else
        set_units(&moment, count_at(column, row), type->unit);
    return moment;
}

static PyObject *find_zone(const char *text) {
    PyObject *name = PyUnicode_FromString(text);
    PyObject *zone = name ? Py_XNewRef(PyDict_GetItemWithError(zones, name)) : NULL;
    if (!zone && !PyErr_Occurred()) {
        zone = tf_py_call("_zones", "find", "(O)", name);
        if (zone && PyDict_SetItem(zones, name, zone) < 0)
            Py_CLEAR(zone);
    }
    Py_XDECREF(name);
    return zone;
}

TF_COLD static PyObject *out_of_range(const tf_column *column, int64_t row) {
    static const char *const units[] = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
    tf_type_id id = column->type->id;
    return PyErr_Format(
        PyExc_OverflowError,
        "%lld %s%s is beyond what Python's %s can hold; to_arrow() keeps such values",
        (long long)count_at(column, row), id == TF_DATE ? "days" : units[column->type->unit],
        id == TF_DATE || id == TF_TIMESTAMP ? " from 1970" : "",
        id == TF_DATE        ? "date"
        : id == TF_TIMESTAMP ? "datetime"
        : id == TF_DURATION  ? "timedelta"
                             : "time");
}

static PyObject *datetime_new(tf_date date, int second, int microsecond, const char *zone_name) {
    PyObject *zone = zone_name ? find_zone(zone_name) : Py_NewRef(Py_None);
    if (!zone)
        return NULL;
    PyObject *value = PyDateTimeAPI->DateTime_FromDateAndTime(
        date.year, date.month, date.day, second / 3600, second / 60 % 60, second % 60, microsecond,
        zone, PyDateTimeAPI->DateTimeType);
    if (value && zone_name && zone != PyDateTime_TimeZone_UTC)
        Py_SETREF(value, PyObject_CallMethodOneArg(zone, fromutc_name, value));
    Py_DECREF(zone);
    return value;
}

PyObject *tf_py_temporal_cell(const tf_column *column, int64_t row) {
    tf_py_moment moment = tf_py_moment_at(column, row);
    int64_t rest = 0, days = floor_divide(moment.seconds, TF_PY_SECONDS_A_DAY, &rest);
    int second = (int)rest, microsecond = (int)(moment.nanoseconds / 1000);
    if (moment.kind == TF_DURATION)
        return days < -MOST_DELTA_DAYS || days > MOST_DELTA_DAYS
                   ? out_of_range(column, row)
                   : PyDelta_FromDSU((int)days, second, microsecond);
    if (moment.kind == TF_CARRIED)
        return days ? out_of_range(column, row)
                    : PyTime_FromTime(second / 3600, second / 60 % 60, second % 60, microsecond);
    if (days < TF_FIRST_DAY || days > TF_LAST_DAY)
        return out_of_range(column, row);
    tf_date date = tf_date_of(days);
    if (moment.kind == TF_DATE)
        return PyDate_FromDate(date.year, date.month, date.day);
    PyObject *value = datetime_new(date, second, microsecond, column->type->zone);
    if (value || !PyErr_ExceptionMatches(PyExc_OverflowError))
        return value;
    PyErr_Clear(); /* the zone's offset took it over the edge */
    return out_of_range(column, row);
}

PyObject *tf_py_temporal_new(tf_type_id kind, int64_t count) {
    tf_type type = {.id = kind, .width = kind == TF_DATE ? 4 : 8, .unit = TF_MICROSECOND};
    int32_t days = (int32_t)count;
    tf_buffer values = {.data = kind == TF_DATE ? (void *)&days : &count};
    return tf_py_temporal_cell(&(tf_column){.type = &type, .length = 1, .values = &values}, 0);
}

bool tf_py_datetime_is_plain(PyObject *datetime) {
    return PyDateTime_DATE_GET_TZINFO(datetime) == Py_None && !PyDateTime_DATE_GET_FOLD(datetime);
}

bool tf_py_moments_are_alike(PyObject *a, PyObject *b) {
    bool plain = PyDateTime_CheckExact(a) ? tf_py_datetime_is_plain(a) && tf_py_datetime_is_plain(b)
                                          : PyDate_CheckExact(a) || PyDelta_CheckExact(a);
    return plain && PyObject_RichCompareBool(a, b, Py_EQ) == 1;
}

int tf_py_temporal_init(PyObject *Py_UNUSED(module)) {
    PyDateTime_IMPORT;
    if (!PyDateTimeAPI)
        return -1;
    zones = PyDict_New();
    fromutc_name = PyUnicode_InternFromString("fromutc");
    utcoffset_name = PyUnicode_InternFromString("utcoffset");
    asm8_name = PyUnicode_InternFromString("asm8");
    return zones && fromutc_name && utcoffset_name && asm8_name ? 0 : -1;
}
