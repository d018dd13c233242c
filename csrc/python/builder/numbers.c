/* Bools, ints and floats. Inference widens the values so far: boolean to int64 to float64. */
#include "python/builder/node.h"

#include <math.h>

static int widen(tf_py_node *node, tf_type_id id) {
    if (node->id == TF_BOOL) {
        tf_error error;
        tf_buffer *wide = tf_buffer_new(node->capacity, 8, &error);
        if (!wide) {
            tf_py_raise(&error);
            return -1;
        }
        int64_t *integers = tf_buffer_host(wide);
        for (int64_t row = 0; row < node->length; row++)
            integers[row] = tf_bits_get(node->slots, row);
        tf_buffer_release(node->values);
        node->values = wide;
        node->slots = integers;
    }
    union {
        int64_t integer;
        double real;
    } *slots = node->slots;
    for (int64_t row = 0; id == TF_FLOAT64 && row < node->length; row++)
        slots[row].real = (double)slots[row].integer;
    tf_py_node_retype(node, tf_type_plain(id));
    return 0;
}

/* Prepares for a number whose own type is `id`. */
TF_INLINE int prepare(tf_py_node *node, tf_type_id id) {
    if (tf_py_node_prepare(node, id) < 0)
        return -1;
    return node->inferring && node->id < id ? widen(node, id) : 0;
}

bool tf_py_node_put_integer(tf_py_node *node, int64_t number) {
    int64_t row = node->length;
    if (node->id == TF_FLOAT64) {
        ((double *)node->slots)[row] = (double)number;
    } else if (node->id == TF_FLOAT32) {
        ((float *)node->slots)[row] = (float)number;
    } else if (tf_type_is_integer(node->id)) {
        int width = node->type->width;
        bool is_signed = tf_type_is_signed(node->id);
        int64_t most = (int64_t)tf_bits_low(tf_min(63, 8 * width - is_signed));
        if (number > most || number < (is_signed ? -most - 1 : 0))
            return false;
        /* Little-endian; the excess falls on rows to come, or on the buffer's spare bytes. */
        memcpy((char *)node->slots + row * width, &number, 8);
    } else {
        return false;
    }
    node->length++;
    return true;
}

bool tf_py_node_put_real(tf_py_node *node, double number) {
    if (node->id == TF_FLOAT64)
        ((double *)node->slots)[node->length] = number;
    else if (node->id == TF_FLOAT32 && !(isinf((float)number) && isfinite(number)))
        ((float *)node->slots)[node->length] = (float)number;
    else
        return false;
    node->length++;
    return true;
}

TF_COLD static int out_of_range(const tf_py_node *node, PyObject *value, tf_type_id id) {
    const char *remedy = id == TF_FLOAT64   ? "no number type holds it, so convert it to str"
                         : id == TF_FLOAT32 ? "choose the dtype float64"
                         : node->inferring  ? "pass dtype=dt.uint64 or dtype=dt.float64"
                                            : "choose a dtype whose range holds it";
    return tf_py_node_complain(node, PyExc_OverflowError, value, "does not fit %s; %s",
                               tf_type_name(id), remedy);
}

int tf_py_node_append_bool(tf_py_node *node, PyObject *value) {
    if (tf_py_node_prepare(node, TF_BOOL) < 0)
        return -1;
    if (node->id != TF_BOOL)
        return tf_py_node_put_integer(node, value == Py_True) ? 0 : tf_py_node_refuse(node, value);
    tf_bits_set(node->slots, node->length++, value == Py_True);
    return 0;
}

/*
 * Where `nearest` is not exactly `value`, makes its last bit odd by a step towards the value.
 * Rounding that to float32 gives what rounding the value itself would.
 */
static int round_to_odd(PyObject *value, double *nearest) {
    PyObject *rounded = PyLong_FromDouble(*nearest);
    /* int's own method, since a subclass may have another. */
    PyObject *excess = rounded ? PyLong_Type.tp_as_number->nb_subtract(value, rounded) : NULL;
    Py_XDECREF(rounded);
    if (!excess)
        return -1;
    double direction = PyLong_AsDouble(excess);
    Py_DECREF(excess);
    uint64_t bits = 0;
    memcpy(&bits, nearest, 8);
    if (direction != 0 && bits % 2 == 0)
        *nearest = nextafter(*nearest, copysign(INFINITY, direction));
    return 0;
}

/* An int beyond int64 is right among floats, which may yet come: so its error waits. */
static int defer_overflow(tf_py_node *node, PyObject *value) {
    out_of_range(node, value, TF_INT64);
    if (!PyErr_ExceptionMatches(PyExc_OverflowError))
        return -1;
    node->overflow = tf_py_exception_take();
    int status = widen(node, TF_FLOAT64);
    node->quick = NULL;
    return status;
}

static int append_huge(tf_py_node *node, PyObject *value) {
    if (node->id == TF_UINT64) {
        uint64_t number = PyLong_AsUnsignedLongLong(value);
        if (!PyErr_Occurred()) {
            ((uint64_t *)node->slots)[node->length++] = number;
            return 0;
        }
    } else if (node->inferring || tf_type_is_float(node->id)) {
        double number = PyLong_AsDouble(value);
        if (!PyErr_Occurred()) {
            if ((node->id == TF_INT64 && defer_overflow(node, value) < 0) ||
                (node->id == TF_FLOAT32 && round_to_odd(value, &number) < 0))
                return -1;
            if (tf_py_node_put_real(node, number))
                return 0;
        }
    }
    PyErr_Clear();
    return out_of_range(node, value, node->inferring ? TF_FLOAT64 : node->id);
}

int tf_py_node_append_int(tf_py_node *node, PyObject *value) {
    if (prepare(node, TF_INT64) < 0)
        return -1;
    if (node->id == TF_CARRIED && !node->inferring)
        return tf_py_node_append_decimal(node, value);
    if (!tf_type_is_integer(node->id) && !tf_type_is_float(node->id))
        return tf_py_node_refuse(node, value);
    int64_t number = 0;
    if (!tf_py_int_read(value, &number))
        return append_huge(node, value);
    return tf_py_node_put_integer(node, number) ? 0 : out_of_range(node, value, node->id);
}

int tf_py_node_append_float(tf_py_node *node, PyObject *value, double number) {
    if (prepare(node, TF_FLOAT64) < 0)
        return -1;
    if (node->overflow) {
        Py_CLEAR(node->overflow);
        node->quick = &PyFloat_Type;
    }
    if (tf_py_node_put_real(node, number))
        return 0;
    return node->id == TF_FLOAT32 ? out_of_range(node, value, TF_FLOAT32)
                                  : tf_py_node_refuse(node, value);
}
