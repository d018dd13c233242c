#include "vm/casts.h"

#include "text/digits.h"
#include "text/format.h"
#include "text/utf8.h"
#include "vm/numbers.h"
#include "vm/times.h"

#include <inttypes.h>
#include <stdio.h>

/* Each rule gives TF_NO_VALUE for types that have no cast. */

/* ---- Numbers ---- */

static tf_value integer_to_integer(tf_expression *e, tf_value value, tf_type_id from,
                                   tf_type_id to) {
    int from_bits = 8 * tf_type_plain(from)->width - !tf_type_is_unsigned(from);
    int to_bits = 8 * tf_type_plain(to)->width - !tf_type_is_unsigned(to);
    bool loses_sign = !tf_type_is_unsigned(from) && tf_type_is_unsigned(to);
    if (from_bits <= to_bits && !loses_sign)
        return value;
    if (from != TF_UINT64 && to != TF_UINT64)
        return tf_emit_fit(e, to, value);
    int64_t most = (int64_t)tf_bits_low(tf_min(to_bits, 63));
    return tf_emit2(e, TF_OP_INT_FIT, value, tf_emit_int(e, most));
}

static tf_value float_to_integer(tf_expression *e, tf_value value, tf_type_id to) {
    tf_emit_require(e,
                    tf_emit2(e, TF_OP_FLOAT_EQUAL, value, tf_emit1(e, TF_OP_FLOAT_FLOOR, value)));
    if (to == TF_UINT64)
        return tf_emit1(e, TF_OP_FLOAT_TO_UINT, value);
    return tf_emit_fit(e, to, tf_emit1(e, TF_OP_FLOAT_TO_INT, value));
}

static tf_value integer_to_float(tf_expression *e, tf_term term, tf_type_id to) {
    tf_value wide = term.type->id == TF_INT64 ? tf_emit1(e, TF_OP_INT_AS_FLOAT, term.value)
                                              : tf_expression_widen(e, term, TF_FLOAT64);
    if (term.type->id == TF_UINT64) {
        tf_value back = tf_emit1(e, TF_OP_FLOAT_TO_UINT, wide);
        tf_emit_require(e, tf_emit2(e, TF_OP_INT_EQUAL, back, term.value));
    }
    if (to == TF_FLOAT32 && term.type->width > 2) {
        tf_value narrow = tf_emit1(e, TF_OP_FLOAT_NARROW, wide);
        tf_emit_require(e, tf_emit2(e, TF_OP_FLOAT_EQUAL, narrow, wide));
    }
    return wide;
}

static tf_value number_to_bit(tf_expression *e, tf_term term) {
    tf_value value = term.value;
    if (tf_type_is_float(term.type->id))
        value = float_to_integer(e, value, TF_INT64);
    tf_value one = tf_emit_int(e, 1);
    return tf_emit2(e, TF_OP_INT_EQUAL, tf_emit2(e, TF_OP_INT_FIT, value, one), one);
}

static tf_value number_to_number(tf_expression *e, tf_term term, tf_type_id to) {
    tf_type_id from = term.type->id;
    if (from == TF_BOOL)
        return tf_expression_widen(e, term, to);
    if (to == TF_BOOL)
        return number_to_bit(e, term);
    if (tf_type_is_integer(from))
        return tf_type_is_float(to) ? integer_to_float(e, term, to)
                                    : integer_to_integer(e, term.value, from, to);
    if (tf_type_is_integer(to))
        return float_to_integer(e, term.value, to);
    return to == TF_FLOAT32 ? tf_emit1(e, TF_OP_FLOAT_FIT, term.value) : term.value;
}

/* ---- Times ---- */

/* The integer that a type is stored as. */
static tf_type_id storage_of(tf_type_id id) {
    return id == TF_DATE ? TF_INT32 : tf_is_time(id) ? TF_INT64 : id;
}

static int64_t nanoseconds_in(const tf_type *type) {
    return tf_time_factor(TF_NANOSECOND, type);
}

static tf_value time_to_time(tf_expression *e, tf_term term, const tf_type *to) {
    if (tf_time_result(TF_EQUAL, term.type, to) == TF_NULL)
        return TF_NO_VALUE;
    int64_t before = nanoseconds_in(term.type), after = nanoseconds_in(to);
    if (before == after)
        return term.value;
    if (before > after)
        return tf_emit2(e, TF_OP_INT_MUL, term.value, tf_emit_int(e, before / after));
    tf_value divisor = tf_emit_int(e, after / before);
    tf_value count = tf_emit2(e, TF_OP_INT_FLOOR_DIVIDE, term.value, divisor);
    tf_value back = tf_emit2(e, TF_OP_INT_MUL, count, divisor);
    tf_emit_require(e, tf_emit2(e, TF_OP_INT_EQUAL, back, term.value));
    return tf_emit_fit(e, to->id, count);
}

/* ---- Text ---- */

static tf_value emit_iso(tf_expression *e, tf_opcode op, tf_value value, const tf_type *timestamp) {
    tf_value per_second = tf_emit_int(e, 1000000000 / nanoseconds_in(timestamp));
    return tf_emit3(e, op, value, per_second, tf_emit_int(e, timestamp->zone != NULL));
}

static tf_value parse(tf_expression *e, tf_value text, const tf_type *type) {
    tf_type_id to = type->id;
    if (to == TF_UINT64)
        return tf_emit1(e, TF_OP_PARSE_UINT, text);
    if (tf_type_is_integer(to))
        return tf_emit_fit(e, to, tf_emit1(e, TF_OP_PARSE_INT, text));
    switch (to) {
    case TF_BOOL:
        return tf_emit1(e, TF_OP_PARSE_BIT, text);
    case TF_FLOAT32:
        return tf_emit1(e, TF_OP_FLOAT_FIT, tf_emit1(e, TF_OP_PARSE_FLOAT, text));
    case TF_FLOAT64:
        return tf_emit1(e, TF_OP_PARSE_FLOAT, text);
    case TF_BINARY:
        return text;
    case TF_DATE:
        return tf_emit1(e, TF_OP_PARSE_DATE, text);
    case TF_TIMESTAMP:
        return emit_iso(e, TF_OP_PARSE_TIMESTAMP, text, type);
    default:
        return TF_NO_VALUE;
    }
}

static tf_value spell(tf_expression *e, tf_term term) {
    tf_type_id from = term.type->id;
    if (tf_type_is_integer(from))
        return tf_emit1(e, from == TF_UINT64 ? TF_OP_SPELL_UINT : TF_OP_INT_TO_TEXT, term.value);
    switch (from) {
    case TF_BOOL: {
        tf_value yes = tf_emit_text(e, "True");
        return tf_emit_select(e, TF_STRING, yes, tf_emit_text(e, "False"), term.value);
    }
    case TF_FLOAT32:
    case TF_FLOAT64:
        return tf_emit1(e, TF_OP_FLOAT_TO_TEXT, term.value);
    case TF_BINARY:
        return tf_emit1(e, TF_OP_PARSE_UTF8, term.value);
    case TF_DATE:
        return tf_emit1(e, TF_OP_SPELL_DATE, term.value);
    case TF_TIMESTAMP:
        return emit_iso(e, TF_OP_SPELL_TIMESTAMP, term.value, term.type);
    default:
        return TF_NO_VALUE;
    }
}

/* ---- Putting it together ---- */

static tf_value convert(tf_expression *e, tf_term term, const tf_type *type) {
    tf_type_id from = term.type->id, to = type->id;
    if (from == TF_STRING)
        return parse(e, term.value, type);
    if (to == TF_STRING)
        return spell(e, term);
    if (tf_type_is_numeric(from) && tf_type_is_numeric(to))
        return number_to_number(e, term, to);
    if (tf_is_time(from) && tf_is_time(to))
        return time_to_time(e, term, type);
    if (tf_type_is_integer(storage_of(from)) && tf_type_is_integer(storage_of(to)))
        return integer_to_integer(e, term.value, storage_of(from), storage_of(to));
    return TF_NO_VALUE;
}

tf_status tf_emit_cast(tf_expression *e, tf_term term, const tf_type *type, tf_term *result,
                       tf_error *error) {
    const tf_type *from = term.type;
    if (from->id == TF_NULL || tf_type_equal(from, type)) {
        *result = tf_expression_assume(e, term, type);
        return TF_OK;
    }
    e->mask = tf_emit_and(e, e->mask, term.valid);
    if (type->id == TF_NULL) {
        tf_emit_require(e, TF_NO_ROWS);
        *result = (tf_term){type, TF_NO_VALUE, TF_NO_ROWS, NULL};
        return TF_OK;
    }
    *result = (tf_term){type, convert(e, term, type), term.valid, NULL};
    if (result->value != TF_NO_VALUE)
        return TF_OK;
    bool zoned = (from->zone || type->zone) && tf_is_time(from->id) && tf_is_time(type->id);
    return TF_FAIL(error, TF_TYPE_ERROR, "cannot cast %s%s to %s%s; %s", tf_type_name(from->id),
                   from->zone ? " with a zone" : "", tf_type_name(type->id),
                   type->zone ? " with a zone" : "",
                   zoned ? "say which clock is meant with map()" : "map() runs any conversion");
}

/* ---- Faults ---- */

enum { MOST_QUOTED = 40, SPELLING_SIZE = 2 * TF_TEXT_SLACK };

static void spell_value(const tf_column *column, int64_t row, char *to) {
    tf_type_id id = column->type->id;
    if (id == TF_STRING) {
        const int64_t *offsets = tf_column_offsets(column) + row;
        const char *text = (const char *)tf_buffer_host(column->data) + offsets[0];
        int64_t size = offsets[1] - offsets[0], shown = tf_min(size, MOST_QUOTED);
        while (shown < size && tf_utf8_is_continuation((uint8_t)text[shown]))
            shown--;
        (void)snprintf(to, SPELLING_SIZE, "'%.*s%s'", (int)shown, text, shown < size ? "..." : "");
    } else if (tf_type_is_float(id)) {
        *tf_float_repr(to, tf_number_get(id, tf_column_values(column), row).f) = '\0';
    } else if (id == TF_UINT64) {
        *tf_digits_write(to, (uint64_t)tf_column_integer(column, row)) = '\0';
    } else if (tf_type_is_integer(id)) {
        *tf_digits_write_signed(to, tf_column_integer(column, row)) = '\0';
    } else {
        (void)snprintf(to, SPELLING_SIZE, "the %s", tf_type_name(id));
    }
}

static const char *text_wanted(const tf_type *type) {
    if (type->id == TF_TIMESTAMP)
        return type->zone ? "it must be in ISO 8601 with an offset, and fit the unit"
                          : "it must be in ISO 8601 without an offset, and fit the unit";
    return type->id == TF_DATE   ? "it must be a date such as 2021-03-04"
           : type->id == TF_BOOL ? "it must be true or false"
                                 : "it must be a number that the type holds";
}

/* What would be lost; or NULL if the value is out of range. */
static const char *loss_of(const tf_column *column, int64_t row, const tf_type *type) {
    tf_type_id from = column->type->id, to = type->id;
    if (to == TF_NULL)
        return "it is not null";
    if (from == TF_STRING)
        return text_wanted(type);
    if (from == TF_BINARY)
        return "it is not UTF-8";
    if (to == TF_BOOL)
        return "it is neither 0 nor 1; compare with 0 instead";
    if (tf_type_is_integer(from) && tf_type_is_float(to))
        return "it would be rounded; multiply by 1.0 to allow that";
    if (from == TF_BOOL)
        return NULL;
    tf_scalar value = tf_number_get(from, tf_column_values(column), row);
    if (tf_type_is_float(from) && tf_type_is_integer(to) && value.f != floor(value.f))
        return isnan(value.f) ? "only floats have NaN"
                              : "it has a fraction; use round(), floor() or ceil() first";
    bool is_cut = tf_is_time(from) && tf_is_time(to) &&
                  value.i % tf_max(1, nanoseconds_in(type) / nanoseconds_in(column->type));
    return is_cut ? "it is not a whole number of the new unit; use .dt.floor() first" : NULL;
}

tf_status tf_explain_cast(const tf_column *column, int64_t row, const tf_type *type,
                          tf_error *error) {
    char value[SPELLING_SIZE];
    spell_value(column, row, value);
    const char *loss = loss_of(column, row, type);
    tf_error_set(error, loss ? TF_VALUE_ERROR : TF_OVERFLOW_ERROR,
                 "cannot cast %s at row %" PRId64 " to %s: %s", value, row, tf_type_name(type->id),
                 loss ? loss : "it is out of range");
    return error->status;
}
