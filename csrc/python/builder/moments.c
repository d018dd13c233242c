/*
 * Dates, datetimes, timedeltas and times. Inference gives microseconds unless a value has
 * nanoseconds, and the values' zone if they share one, else UTC.
 */
#include "python/builder/node.h"

/* Makes the node's type that of `kind` in `unit`. The zone may be borrowed from the old type. */
static int set_type(tf_py_node *node, tf_type_id kind, tf_unit unit, const char *zone) {
    tf_error error;
    const tf_type *type = kind == TF_DATE        ? tf_type_plain(TF_DATE)
                          : kind == TF_TIMESTAMP ? tf_type_timestamp(unit, zone, &error)
                          : kind == TF_DURATION  ? tf_type_duration(unit, &error)
                                                 : tf_type_carried("ttu", &error);
    if (!type) {
        tf_py_raise(&error);
        return -1;
    }
    int status = 0;
    if (tf_py_node_is_open(node))
        status = tf_py_node_adopt(node, kind, type);
    else
        tf_py_node_retype(node, type);
    tf_type_release(type);
    return status;
}

static int infer_zone(tf_py_node *node, PyObject *tzinfo) {
    bool first = tf_py_node_is_open(node);
    if (!first && (tzinfo == node->last_class || strcmp(node->type->zone, "UTC") == 0))
        return 0;
    Py_XSETREF(node->last_class, Py_NewRef(tzinfo));
    PyObject *name = tf_py_call("_zones", "name_of", "(O)", tzinfo);
    const char *zone = name ? PyUnicode_AsUTF8(name) : NULL;
    int status = zone ? 0 : -1;
    if (zone && first)
        status = set_type(node, TF_TIMESTAMP, TF_MICROSECOND, zone);
    else if (zone && strcmp(zone, node->type->zone) != 0)
        status = set_type(node, TF_TIMESTAMP, node->type->unit, "UTC");
    Py_XDECREF(name);
    return status;
}

static int refine_to_nanoseconds(tf_py_node *node, PyObject *value) {
    int64_t *counts = node->slots;
    for (int64_t row = 0; row < node->length; row++)
        if (__builtin_mul_overflow(counts[row], 1000, &counts[row]))
            return tf_py_node_complain(node, PyExc_OverflowError, value,
                                       "has nanoseconds, in which a value before it does not fit; "
                                       "round it to microseconds");
    return set_type(node, node->id, TF_NANOSECOND, node->type->zone);
}

static int store(tf_py_node *node, PyObject *value, const tf_py_moment *moment) {
    int64_t per_second = tf_py_units_a_second(node->type->unit), step = 1000000000 / per_second;
    if (moment->nanoseconds % step)
        return tf_py_node_complain(
            node, PyExc_TypeError, value,
            "is finer than the dtype's unit; round it, or choose a finer unit");
    /* Both parts take the same sign, so that the product overflows only if the sum does. */
    bool negative = moment->seconds < 0;
    int64_t count = 0, fraction = moment->nanoseconds / step - (negative ? per_second : 0);
    if (__builtin_mul_overflow(moment->seconds + negative, per_second, &count) ||
        __builtin_add_overflow(count, fraction, &count) ||
        (node->id != TF_DATE && node->type->width == 4 && count != (int32_t)count))
        return tf_py_node_complain(node, PyExc_OverflowError, value,
                                   "does not fit a %s in so fine a unit; pass a dtype with a "
                                   "coarser one",
                                   tf_type_name(node->id));
    if (node->type->width == 8)
        ((int64_t *)node->slots)[node->length++] = count;
    else
        ((int32_t *)node->slots)[node->length++] =
            (int32_t)(node->id == TF_DATE ? count / TF_PY_SECONDS_A_DAY : count);
    return 0;
}

int tf_py_node_append_moment(tf_py_node *node, PyObject *value, const tf_py_moment *moment) {
    if (moment->kind == TF_NULL)
        return tf_py_node_append_null(node);
    if (moment->kind == TF_CARRIED && moment->aware)
        return tf_py_node_complain(node, PyExc_TypeError, value,
                                   "has a time zone, which a column of times cannot hold; remove "
                                   "it, or use a datetime");
    if (tf_py_node_is_open(node) &&
        (moment->aware ? infer_zone(node, moment->tzinfo)
                       : set_type(node, moment->kind, TF_MICROSECOND, NULL)) < 0)
        return -1;
    if (node->id != moment->kind || !tf_py_is_temporal(node->type))
        return tf_py_node_refuse(node, value);
    if (moment->aware != (node->type->zone != NULL))
        return tf_py_node_complain(
            node, PyExc_TypeError, value, "has %s time zone, but %s; give a zone to all or to none",
            moment->aware ? "a" : "no",
            !node->inferring ? (moment->aware ? "the dtype has none" : "the dtype has one")
            : moment->aware  ? "those before it have none"
                             : "those before it have one");
    if (node->inferring && moment->aware && infer_zone(node, moment->tzinfo) < 0)
        return -1;
    if (node->inferring && moment->nanoseconds % 1000 && node->type->unit != TF_NANOSECOND &&
        refine_to_nanoseconds(node, value) < 0)
        return -1;
    return tf_py_node_prepare(node, node->id) < 0 ? -1 : store(node, value, moment);
}
