#include "vm/operators.h"

#include "vm/expression.h"
#include "vm/numbers.h"
#include "vm/promotion.h"
#include "vm/times.h"

#include <inttypes.h>

#define NO_OP TF_OPCODE_COUNT

static const struct {
    const char *symbol;
    tf_opcode on_bits, on_signed, on_uint64, on_floats;
} operations[] = {
    [TF_ADD] = {"+", TF_OP_BIT_OR, TF_OP_INT_ADD, TF_OP_UINT_ADD, TF_OP_FLOAT_ADD},
    [TF_SUBTRACT] = {"-", NO_OP, TF_OP_INT_SUB, TF_OP_UINT_SUB, TF_OP_FLOAT_SUB},
    [TF_MULTIPLY] = {"*", TF_OP_BIT_AND, TF_OP_INT_MUL, TF_OP_UINT_MUL, TF_OP_FLOAT_MUL},
    [TF_DIVIDE] = {"/", NO_OP, NO_OP, NO_OP, TF_OP_FLOAT_DIVIDE_IEEE},
    [TF_FLOOR_DIVIDE] = {"//", NO_OP, TF_OP_INT_FLOOR_DIVIDE, TF_OP_UINT_FLOOR_DIVIDE,
                         TF_OP_FLOAT_FLOOR_DIVIDE},
    [TF_MODULO] = {"%", NO_OP, TF_OP_INT_MOD, TF_OP_UINT_MOD, TF_OP_FLOAT_MOD},
    [TF_POWER] = {"**", NO_OP, TF_OP_INT_POW, TF_OP_UINT_POW, TF_OP_FLOAT_POW_IEEE},
    [TF_SHIFT_LEFT] = {"<<", NO_OP, TF_OP_INT_SHIFT_LEFT, TF_OP_UINT_SHIFT_LEFT, NO_OP},
    [TF_SHIFT_RIGHT] = {">>", NO_OP, TF_OP_INT_SHIFT_RIGHT, TF_OP_UINT_SHIFT_RIGHT, NO_OP},
    [TF_AND] = {"&", TF_OP_BIT_AND, TF_OP_INT_AND, TF_OP_INT_AND, NO_OP},
    [TF_OR] = {"|", TF_OP_BIT_OR, TF_OP_INT_OR, TF_OP_INT_OR, NO_OP},
    [TF_XOR] = {"^", TF_OP_BIT_XOR, TF_OP_INT_XOR, TF_OP_INT_XOR, NO_OP},
    [TF_LESS] = {.symbol = "<"},
    [TF_LESS_EQUAL] = {.symbol = "<="},
    [TF_EQUAL] = {.symbol = "=="},
    [TF_NOT_EQUAL] = {.symbol = "!="},
    [TF_GREATER] = {.symbol = ">"},
    [TF_GREATER_EQUAL] = {.symbol = ">="},
    [TF_NEGATIVE] = {.symbol = "-"},
    [TF_POSITIVE] = {.symbol = "+"},
    [TF_ABSOLUTE] = {.symbol = "abs"},
    [TF_INVERT] = {.symbol = "~"},
};

/* What the rules below return for types that do not have the operator. */
static const tf_term UNDEFINED = {TF_NULL, TF_NO_VALUE, TF_NO_VALUE};

static tf_term term_of(const tf_expression *e, tf_type_id type, tf_value value) {
    return (tf_term){type, value, e->mask};
}

/* ---- Comparisons ---- */

/* A uint64 from 2^63 up, whose bits read as negative. */
static tf_value is_huge(tf_expression *e, tf_term term) {
    if (term.type != TF_UINT64)
        return tf_emit_not(e, TF_ALL_ROWS);
    return tf_emit2(e, TF_OP_INT_LESS, term.value, tf_expression_int(e, 0));
}

/* `a == b` or `a < b`. Integers compare exactly, whatever their types. */
static tf_value test(tf_expression *e, bool equality, tf_type_id type, tf_term a, tf_term b) {
    if (tf_type_has_data(type))
        return tf_emit2(e, equality ? TF_OP_TEXT_EQUAL : TF_OP_TEXT_LESS, a.value, b.value);
    tf_value x = tf_expression_cast(e, a, type), y = tf_expression_cast(e, b, type);
    if (tf_type_is_float(type))
        return tf_emit2(e, equality ? TF_OP_FLOAT_EQUAL : TF_OP_FLOAT_LESS, x, y);
    tf_value as_signed = tf_emit2(e, equality ? TF_OP_INT_EQUAL : TF_OP_INT_LESS, x, y);
    if (a.type != TF_UINT64 && b.type != TF_UINT64)
        return as_signed;
    tf_value a_huge = is_huge(e, a), b_huge = is_huge(e, b);
    tf_value apart = tf_emit2(e, TF_OP_BIT_XOR, a_huge, b_huge);
    tf_value alike = tf_emit2(e, TF_OP_BIT_AND_NOT, as_signed, apart);
    return equality ? alike
                    : tf_emit2(e, TF_OP_BIT_OR, alike, tf_emit2(e, TF_OP_BIT_AND, apart, b_huge));
}

static tf_term compare(tf_expression *e, tf_operation operation, tf_type_id type, tf_term a,
                       tf_term b) {
    bool reversed = operation == TF_GREATER || operation == TF_GREATER_EQUAL;
    tf_term low = reversed ? b : a, high = reversed ? a : b;
    tf_value bit = TF_NO_VALUE;
    if (operation == TF_EQUAL || operation == TF_LESS || operation == TF_GREATER) {
        bit = test(e, operation == TF_EQUAL, type, low, high);
    } else if (operation != TF_NOT_EQUAL && tf_type_is_float(type)) {
        tf_value x = tf_expression_cast(e, low, type), y = tf_expression_cast(e, high, type);
        bit = tf_emit2(e, TF_OP_FLOAT_LESS_EQUAL, x, y);
    } else {
        bit = tf_emit_not(e, test(e, operation == TF_NOT_EQUAL, type, high, low));
    }
    return term_of(e, TF_BOOL, bit);
}

/* ---- Numbers ---- */

/* One known operand decides `False & null` and `True | null`. */
static tf_term three_valued(tf_expression *e, tf_operation operation, tf_term a, tf_term b) {
    tf_opcode deciding = operation == TF_OR ? TF_OP_BIT_AND : TF_OP_BIT_AND_NOT;
    tf_value by_a = tf_emit2(e, deciding, a.valid, a.value);
    tf_value by_b = tf_emit2(e, deciding, b.valid, b.value);
    tf_value decided = tf_emit2(e, TF_OP_BIT_OR, by_a, by_b);
    tf_value value = operation == TF_OR ? decided : tf_emit_not(e, decided);
    return (tf_term){TF_BOOL, value, tf_emit2(e, TF_OP_BIT_OR, e->mask, decided)};
}

static tf_value float_arithmetic(tf_expression *e, tf_opcode op, tf_value x, tf_value y) {
    const tf_node *right = &e->nodes[y];
    if (op == TF_OP_FLOAT_POW_IEEE && right->op == TF_OP_CONST_FLOAT &&
        right->immediate.scalar.f == 2)
        return tf_emit2(e, TF_OP_FLOAT_MUL, x, x);
    if (op != TF_OP_FLOAT_FLOOR_DIVIDE && op != TF_OP_FLOAT_MOD)
        return tf_emit2(e, op, x, y);

    /* Python's operators away from zero, and at zero IEEE's x / 0 and NaN. */
    tf_value rows = e->mask;
    tf_value zero = e->mask = tf_emit2(e, TF_OP_FLOAT_EQUAL, y, tf_expression_float(e, 0));
    tf_value at_zero = op == TF_OP_FLOAT_MOD ? tf_expression_float(e, NAN)
                                             : tf_emit2(e, TF_OP_FLOAT_DIVIDE_IEEE, x, y);
    e->mask = tf_emit2(e, TF_OP_BIT_AND_NOT, rows, zero);
    tf_value elsewhere = tf_emit2(e, op, x, y);
    e->mask = rows;
    return tf_expression_add(e, TF_OP_SELECT_FLOAT, at_zero, elsewhere, zero);
}

/* Narrow integers compute in 64 bits. Storing the result checks that it fits. */
static tf_term arithmetic(tf_expression *e, tf_operation operation, tf_type_id type, tf_term a,
                          tf_term b) {
    if (type == TF_BOOL && (operation == TF_AND || operation == TF_OR) && e->mask != TF_ALL_ROWS)
        return three_valued(e, operation, a, b);
    tf_opcode op = type == TF_BOOL          ? operations[operation].on_bits
                   : tf_type_is_float(type) ? operations[operation].on_floats
                   : type == TF_UINT64      ? operations[operation].on_uint64
                                            : operations[operation].on_signed;
    if (op == NO_OP)
        return UNDEFINED;
    tf_value x = tf_expression_cast(e, a, type), y = tf_expression_cast(e, b, type);
    if (!tf_type_is_float(type))
        return term_of(e, type, tf_emit2(e, op, x, y));
    tf_term wide = term_of(e, TF_FLOAT64, float_arithmetic(e, op, x, y));
    return term_of(e, type, tf_expression_cast(e, wide, type));
}

static tf_term unary(tf_expression *e, tf_operation operation, tf_term a) {
    bool is_float = tf_type_is_float(a.type), is_unsigned = tf_type_is_unsigned(a.type);
    if (a.type == TF_BOOL && operation == TF_INVERT)
        return term_of(e, TF_BOOL, tf_emit_not(e, a.value));
    if (a.type == TF_BOOL)
        return operation == TF_ABSOLUTE ? a : UNDEFINED;
    if (operation == TF_POSITIVE || (operation == TF_ABSOLUTE && is_unsigned))
        return a;
    if (operation == TF_ABSOLUTE)
        return term_of(e, a.type, tf_emit1(e, is_float ? TF_OP_FLOAT_ABS : TF_OP_INT_ABS, a.value));
    if (operation == TF_NEGATIVE && is_float)
        return term_of(e, a.type, tf_emit1(e, TF_OP_FLOAT_NEGATE, a.value));
    if (is_float)
        return UNDEFINED;
    uint64_t ones =
        is_unsigned ? tf_bits_low((int64_t)8 * tf_type_plain(a.type)->width) : UINT64_MAX;
    tf_value from = tf_expression_int(e, operation == TF_INVERT ? (int64_t)ones : 0);
    return arithmetic(e, TF_SUBTRACT, a.type, term_of(e, a.type, from), a);
}

static bool weak_int_fits(tf_operand operand, tf_type_id type) {
    if (!operand.weak || !tf_type_is_integer(type))
        return true;
    tf_scalar value = tf_number_get(TF_INT64, tf_column_values(operand.column), 0);
    uint64_t room = 0;
    if (value.i < 0 && (operand.column->type->id == TF_UINT64 || type == TF_UINT64))
        return operand.column->type->id == type;
    return tf_number_set(type, &room, 0, value);
}

static tf_type_id numeric_type(tf_operation operation, tf_operand a, tf_type_id x, tf_operand b,
                               tf_type_id y) {
    tf_type_id type = a.weak   ? tf_promote_weak(y, x)
                      : b.weak ? tf_promote_weak(x, y)
                               : tf_promote(x, y);
    if (tf_operation_compares(operation))
        return tf_type_is_float(x) || tf_type_is_float(y) ? type : TF_INT64;
    if (operation == TF_DIVIDE && !tf_type_is_float(type))
        return TF_FLOAT64;
    return type == TF_BOOL && operation >= TF_FLOOR_DIVIDE && operation <= TF_SHIFT_RIGHT ? TF_INT8
                                                                                          : type;
}

/* ---- Putting it together ---- */

static tf_status explain_fault(tf_operation operation, tf_operand b, tf_type_id type, int64_t row,
                               tf_error *error) {
    const char *symbol = operations[operation].symbol;
    const tf_column *right = b.column;
    int64_t at = b.scalar ? 0 : row;
    int64_t value =
        right->type->id == TF_BOOL ? tf_bits_get(tf_buffer_host(right->values), right->offset + at)
        : right->type->width       ? tf_number_get(right->type->id, tf_column_values(right), at).i
                                   : 1;
    if ((operation == TF_FLOOR_DIVIDE || operation == TF_MODULO) && value == 0)
        return TF_FAIL(error, TF_ZERO_DIVISION_ERROR, "integer '%s' by zero at row %" PRId64,
                       symbol, row);
    if (operation >= TF_POWER && operation <= TF_SHIFT_RIGHT && value < 0 &&
        right->type->id != TF_UINT64)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "integer '%s' with the negative %s %" PRId64 " at row %" PRId64, symbol,
                       operation == TF_POWER ? "exponent" : "count", value, row);
    return TF_FAIL(error, TF_OVERFLOW_ERROR,
                   "'%s' overflows %s at row %" PRId64 "; use a wider type or a float", symbol,
                   tf_type_name(type), row);
}

static tf_term apply(tf_expression *e, tf_operation operation, tf_type_id type, tf_term x,
                     tf_term y) {
    if (operation >= TF_NEGATIVE)
        return unary(e, operation, x);
    return tf_operation_compares(operation) ? compare(e, operation, type, x, y)
                                            : arithmetic(e, operation, type, x, y);
}

/* The null type has no values to contradict any other, so it takes the one that suits. */
static const tf_type *type_beside(tf_operation operation, const tf_type *type,
                                  const tf_type *other) {
    if (type->id != TF_NULL)
        return type;
    bool logical = (operation >= TF_AND && operation <= TF_XOR) || operation == TF_INVERT;
    return other->id != TF_NULL ? other : tf_type_plain(logical ? TF_BOOL : TF_INT64);
}

static tf_status build(tf_expression *e, tf_operation operation, tf_operand a, tf_operand b,
                       tf_term *result, const tf_type **temporal, tf_error *error) {
    const tf_type *s = type_beside(operation, a.column->type, b.column->type);
    const tf_type *t = type_beside(operation, b.column->type, a.column->type);
    tf_type_id timed = tf_time_result(operation, s, t);
    bool numeric = tf_type_is_numeric(s->id) && tf_type_is_numeric(t->id);
    bool textual = tf_type_has_data(s->id) && s->id == t->id && tf_operation_compares(operation);
    *result = UNDEFINED;
    if (numeric || textual || timed != TF_NULL) {
        tf_term x = tf_expression_term(e, a.column, a.scalar, s->id);
        tf_term y = tf_expression_term(e, b.column, b.scalar, t->id);
        if (x.valid != TF_ALL_ROWS || y.valid != TF_ALL_ROWS)
            e->mask = tf_emit2(e, TF_OP_BIT_AND, x.valid, y.valid);
        tf_type_id type = numeric               ? numeric_type(operation, a, s->id, b, t->id)
                          : textual             ? s->id
                          : timed == TF_FLOAT64 ? TF_FLOAT64
                                                : TF_INT64;
        if (!tf_operation_compares(operation) &&
            !(weak_int_fits(a, type) && weak_int_fits(b, type)))
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "the integer beside '%s' does not fit %s",
                           operations[operation].symbol, tf_type_name(type));
        tf_unit unit = tf_time_align(e, operation, &x, s, &y, t);
        *result = apply(e, operation, type, x, y);
        if (timed == TF_TIMESTAMP || timed == TF_DURATION) {
            *temporal = timed == TF_DURATION
                            ? tf_type_duration(unit, error)
                            : tf_type_timestamp(unit, s->zone ? s->zone : t->zone, error);
            return *temporal ? TF_OK : error->status;
        }
    }
    if (result->value != TF_NO_VALUE)
        return TF_OK;
    if (operation >= TF_NEGATIVE)
        return TF_FAIL(error, TF_TYPE_ERROR, "'%s' is not defined for %s",
                       operations[operation].symbol, tf_type_name(s->id));
    return TF_FAIL(error, TF_TYPE_ERROR,
                   "'%s' is not defined for %s%s and %s%s; map() runs any function",
                   operations[operation].symbol, tf_type_name(s->id), s->zone ? " with a zone" : "",
                   tf_type_name(t->id), t->zone ? " with a zone" : "");
}

tf_column *tf_operate(tf_operation operation, tf_operand a, tf_operand b, tf_error *error) {
    int64_t length = a.scalar ? b.column->length : a.column->length, fault = length;
    if (!a.scalar && !b.scalar && b.column->length != length) {
        tf_error_set(error, TF_VALUE_ERROR,
                     "'%s' needs columns of one length, not %" PRId64 " and %" PRId64,
                     operations[operation].symbol, length, b.column->length);
        return NULL;
    }
    tf_expression e;
    tf_expression_init(&e);
    tf_term term;
    const tf_type *temporal = NULL;
    if (build(&e, operation, a, b, &term, &temporal, error) != TF_OK)
        return NULL;
    tf_column *result = tf_expression_evaluate(&e, term, length, &fault, error);
    if (result && fault == length) {
        if (temporal)
            result->type = temporal; /* in place of int64, which needs no release */
        return result;
    }
    if (result)
        explain_fault(operation, b, temporal ? temporal->id : term.type, fault, error);
    tf_column_release(result);
    tf_type_release(temporal);
    return NULL;
}
