/* Decimals, never rounded. Inference gives 38 digits, with the most places that a value has. */
#include "python/builder/node.h"

#include "python/cell.h"

enum { INFERRED_DIGITS = 38 };

/* The same steps serve negative numbers, since two's complement wraps. */
static void multiply_add(uint32_t *limbs, int n_limbs, uint32_t factor, uint64_t carry) {
    for (int i = 0; i < n_limbs; i++) {
        carry += (uint64_t)limbs[i] * factor;
        limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

static int set_scale(tf_py_node *node, int scale) {
    char format[32];
    tf_error error;
    (void)snprintf(format, sizeof format, "d:%d,%d", INFERRED_DIGITS, scale);
    const tf_type *type = tf_type_carried(format, &error);
    if (!type) {
        tf_py_raise(&error);
        return -1;
    }
    int status = 0;
    if (tf_py_node_is_open(node)) {
        status = tf_py_node_adopt(node, TF_CARRIED, type);
    } else {
        for (int64_t row = 0; row < node->length; row++)
            for (int place = node->type->scale; place < scale; place++)
                multiply_add((uint32_t *)node->slots + 4 * row, 4, 10, 0);
        tf_py_node_retype(node, type);
    }
    tf_type_release(type);
    return status;
}

static uint32_t digit_at(PyObject *digits, int64_t i) {
    return i < PyTuple_GET_SIZE(digits) ? (uint32_t)PyLong_AsLong(PyTuple_GET_ITEM(digits, i)) : 0;
}

/* Appends digits * 10 ** exponent. */
static int store(tf_py_node *node, PyObject *value, bool negative, PyObject *digits,
                 int64_t exponent) {
    bool zero = digit_at(digits, 0) == 0;
    int64_t whole = PyTuple_GET_SIZE(digits) + exponent;
    if (node->inferring) {
        int64_t scale = tf_max(node->type->scale, -exponent);
        node->extent = tf_max(node->extent, zero ? 0 : whole);
        if (node->extent + scale > INFERRED_DIGITS)
            return tf_py_node_complain(node, PyExc_OverflowError, value,
                                       "takes the column past %d digits; round the values, or "
                                       "convert them to float",
                                       INFERRED_DIGITS);
        if (scale > node->type->scale && set_scale(node, (int)scale) < 0)
            return -1;
    }
    int64_t kept = zero ? 0 : whole + node->type->scale;
    if (kept > node->type->precision)
        return tf_py_node_complain(node, PyExc_OverflowError, value,
                                   "needs more than the dtype's %d digits; choose a wider dtype",
                                   node->type->precision);
    for (int64_t i = tf_max(0, kept); i < PyTuple_GET_SIZE(digits); i++)
        if (digit_at(digits, i) != 0)
            return tf_py_node_complain(node, PyExc_TypeError, value,
                                       "has more than the dtype's %d places; round it first",
                                       node->type->scale);

    int n_limbs = node->type->width / 4;
    uint32_t *limbs = (uint32_t *)node->slots + n_limbs * node->length++;
    memset(limbs, 0, (size_t)node->type->width);
    for (int64_t i = 0; i < kept; i++)
        multiply_add(limbs, n_limbs, 10, digit_at(digits, i));
    if (negative) {
        for (int i = 0; i < n_limbs; i++)
            limbs[i] = ~limbs[i];
        multiply_add(limbs, n_limbs, 1, 1);
    }
    return 0;
}

int tf_py_node_append_decimal(tf_py_node *node, PyObject *value) {
    if (tf_py_node_is_open(node) && set_scale(node, 0) < 0)
        return -1;
    if (node->id != TF_CARRIED || tf_py_is_temporal(node->type))
        return tf_py_node_refuse(node, value);
    PyObject *class = tf_py_node_prepare(node, node->id) < 0 ? NULL : tf_py_decimal_class();
    PyObject *plain = class ? PyObject_CallOneArg(class, value) : NULL;
    PyObject *parts = plain ? PyObject_CallMethod(plain, "as_tuple", NULL) : NULL;
    PyObject *digits = NULL, *exponent = NULL;
    int negative = 0, status = -1;
    if (parts && PyArg_ParseTuple(parts, "pO!O", &negative, &PyTuple_Type, &digits, &exponent))
        status = PyLong_Check(exponent)
                     ? store(node, value, negative, digits, PyLong_AsLongLong(exponent))
                     : tf_py_node_complain(node, PyExc_TypeError, value,
                                           "is not finite, as a decimal column needs; use None");
    Py_XDECREF(parts);
    Py_XDECREF(plain);
    return status;
}
