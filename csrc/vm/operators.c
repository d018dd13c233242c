#include "vm/operators.h"

#include "vm/numbers.h"
#include "vm/promotion.h"
#include "vm/times.h"

#include <inttypes.h>

#define NO_OP TF_OPCODE_COUNT

static const struct {
    tf_opcode on_bits, on_signed, on_uint64, on_floats;
} opcodes[] = {
    [TF_ADD] = {TF_OP_BIT_OR, TF_OP_INT_ADD, TF_OP_UINT_ADD, TF_OP_FLOAT_ADD},
    [TF_SUBTRACT] = {NO_OP, TF_OP_INT_SUB, TF_OP_UINT_SUB, TF_OP_FLOAT_SUB},
    [TF_MULTIPLY] = {TF_OP_BIT_AND, TF_OP_INT_MUL, TF_OP_UINT_MUL, TF_OP_FLOAT_MUL},
    [TF_DIVIDE] = {NO_OP, NO_OP, NO_OP, TF_OP_FLOAT_DIVIDE_IEEE},
    [TF_FLOOR_DIVIDE] = {NO_OP, TF_OP_INT_FLOOR_DIVIDE, TF_OP_UINT_FLOOR_DIVIDE,
                         TF_OP_FLOAT_FLOOR_DIVIDE},
    [TF_MODULO] = {NO_OP, TF_OP_INT_MOD, TF_OP_UINT_MOD, TF_OP_FLOAT_MOD},
    [TF_POWER] = {NO_OP, TF_OP_INT_POW, TF_OP_UINT_POW, TF_OP_FLOAT_POW_IEEE},
    [TF_SHIFT_LEFT] = {NO_OP, TF_OP_INT_SHIFT_LEFT, TF_OP_UINT_SHIFT_LEFT, NO_OP},
    [TF_SHIFT_RIGHT] = {NO_OP, TF_OP_INT_SHIFT_RIGHT, TF_OP_UINT_SHIFT_RIGHT, NO_OP},
    [TF_AND] = {TF_OP_BIT_AND, TF_OP_INT_AND, TF_OP_INT_AND, NO_OP},
    [TF_OR] = {TF_OP_BIT_OR, TF_OP_INT_OR, TF_OP_INT_OR, NO_OP},
    [TF_XOR] = {TF_OP_BIT_XOR, TF_OP_INT_XOR, TF_OP_INT_XOR, NO_OP},
};

/* ---- Comparisons ---- */

/* A uint64 from 2^63 up, whose bits read as negative. */
static tf_value is_huge(tf_expression *e, tf_term term) {
    if (term.type->id != TF_UINT64)
        return TF_NO_ROWS;
    return tf_emit2(e, TF_OP_INT_LESS, term.value, tf_emit_int(e, 0));
}

/* `a == b` or `a < b`. Integers compare exactly, whatever their types. */
static tf_value test(tf_expression *e, bool equality, tf_type_id type, tf_term a, tf_term b) {
    if (tf_type_has_data(type))
        return tf_emit2(e, equality ? TF_OP_TEXT_EQUAL : TF_OP_TEXT_LESS, a.value, b.value);
    tf_value x = tf_expression_widen(e, a, type), y = tf_expression_widen(e, b, type);
    if (tf_type_is_float(type))
        return tf_emit2(e, equality ? TF_OP_FLOAT_EQUAL : TF_OP_FLOAT_LESS, x, y);
    tf_value as_signed = tf_emit2(e, equality ? TF_OP_INT_EQUAL : TF_OP_INT_LESS, x, y);
    if (a.type->id != TF_UINT64 && b.type->id != TF_UINT64)
        return as_signed;
    tf_value a_huge = is_huge(e, a), b_huge = is_huge(e, b);
    tf_value apart = tf_emit2(e, TF_OP_BIT_XOR, a_huge, b_huge);
    tf_value alike = tf_emit_and_not(e, as_signed, apart);
    return equality ? alike : tf_emit_or(e, alike, tf_emit_and(e, apart, b_huge));
}

tf_value tf_emit_less(tf_expression *e, tf_term a, tf_term b) {
    tf_type_id type = a.type->id;
    return test(e, false, type == TF_BOOL ? TF_INT64 : type, a, b);
}

static tf_value compare(tf_expression *e, tf_operation operation, tf_type_id type, tf_term a,
                        tf_term b) {
    bool reversed = operation == TF_GREATER || operation == TF_GREATER_EQUAL;
    tf_term low = reversed ? b : a, high = reversed ? a : b;
    if (operation == TF_EQUAL || operation == TF_LESS || operation == TF_GREATER)
        return test(e, operation == TF_EQUAL, type, low, high);
    if (operation == TF_NOT_EQUAL || !tf_type_is_float(type))
        return tf_emit_not(e, test(e, operation == TF_NOT_EQUAL, type, high, low));
    tf_value x = tf_expression_widen(e, low, type), y = tf_expression_widen(e, high, type);
    return tf_emit2(e, TF_OP_FLOAT_LESS_EQUAL, x, y);
}

/* ---- Numbers: each rule gives TF_NO_VALUE for a type that does not have the operator ---- */

/* One known operand decides `False & null` and `True | null`. */
static void three_valued(tf_expression *e, tf_operation operation, tf_term a, tf_term b,
                         tf_term *result) {
    tf_opcode deciding = operation == TF_OR ? TF_OP_BIT_AND : TF_OP_BIT_AND_NOT;
    tf_value by_a = tf_emit2(e, deciding, a.valid, a.value);
    tf_value decided = tf_emit_or(e, by_a, tf_emit2(e, deciding, b.valid, b.value));
    result->value = operation == TF_OR ? decided : tf_emit_not(e, decided);
    result->valid = tf_emit_or(e, result->valid, decided);
}

static tf_value float_arithmetic(tf_expression *e, tf_opcode op, tf_value x, tf_value y) {
    const tf_node *right = &e->nodes[y];
    double constant = right->op == TF_OP_CONST_FLOAT ? right->immediate.scalar.f : 0;
    if (op == TF_OP_FLOAT_POW_IEEE && constant == 2)
        return tf_emit2(e, TF_OP_FLOAT_MUL, x, x);
    if (op == TF_OP_FLOAT_DIVIDE_IEEE && constant != 0)
        return tf_emit2(e, TF_OP_FLOAT_DIVIDE, x, y); /* which fuse.c can chain */
    if ((op != TF_OP_FLOAT_FLOOR_DIVIDE && op != TF_OP_FLOAT_MOD) || constant != 0)
        return tf_emit2(e, op, x, y);

    /* Python's operators away from zero, and at zero IEEE's x / 0 and NaN. */
    tf_value rows = e->mask;
    tf_value zero = e->mask = tf_emit2(e, TF_OP_FLOAT_EQUAL, y, tf_emit_float(e, 0));
    tf_value at_zero =
        op == TF_OP_FLOAT_MOD ? tf_emit_float(e, NAN) : tf_emit2(e, TF_OP_FLOAT_DIVIDE_IEEE, x, y);
    e->mask = tf_emit_and_not(e, rows, zero);
    tf_value elsewhere = tf_emit2(e, op, x, y);
    e->mask = rows;
    return tf_emit3(e, TF_OP_SELECT_FLOAT, at_zero, elsewhere, zero);
}

static tf_value arithmetic(tf_expression *e, tf_operation operation, tf_type_id type, tf_term a,
                           tf_term b) {
    tf_opcode op = type == TF_BOOL          ? opcodes[operation].on_bits
                   : tf_type_is_float(type) ? opcodes[operation].on_floats
                   : type == TF_UINT64      ? opcodes[operation].on_uint64
                                            : opcodes[operation].on_signed;
    if (op == NO_OP)
        return TF_NO_VALUE;
    tf_value x = tf_expression_widen(e, a, type), y = tf_expression_widen(e, b, type);
    if (tf_type_is_float(type)) {
        tf_value wide = float_arithmetic(e, op, x, y);
        return type == TF_FLOAT32 ? tf_emit1(e, TF_OP_FLOAT_NARROW, wide) : wide;
    }
    bool may_grow = operation <= TF_SHIFT_LEFT && operation != TF_MODULO;
    return may_grow ? tf_emit_fit(e, type, tf_emit2(e, op, x, y)) : tf_emit2(e, op, x, y);
}

static tf_value unary(tf_expression *e, tf_operation operation, tf_term a) {
    tf_type_id type = a.type->id;
    bool is_unsigned = tf_type_is_unsigned(type);
    if (type == TF_BOOL && operation == TF_INVERT)
        return tf_emit_not(e, a.value);
    if (type == TF_BOOL)
        return operation == TF_ABSOLUTE ? a.value : TF_NO_VALUE;
    if (operation == TF_POSITIVE || (operation == TF_ABSOLUTE && is_unsigned))
        return a.value;
    if (tf_type_is_float(type) && operation != TF_INVERT)
        return tf_emit1(e, operation == TF_ABSOLUTE ? TF_OP_FLOAT_ABS : TF_OP_FLOAT_NEGATE,
                        a.value);
    if (tf_type_is_float(type))
        return TF_NO_VALUE;
    if (operation == TF_ABSOLUTE)
        return tf_emit_fit(e, type, tf_emit1(e, TF_OP_INT_ABS, a.value));
    if (operation == TF_NEGATIVE)
        return arithmetic(e, TF_SUBTRACT, type, (tf_term){.type = a.type, tf_emit_int(e, 0)}, a);
    uint64_t ones = is_unsigned ? tf_bits_low((int64_t)8 * a.type->width) : UINT64_MAX;
    return tf_emit2(e, TF_OP_INT_XOR, a.value, tf_emit_int(e, (int64_t)ones));
}

/* The type in which the operator computes. */
static tf_type_id numeric_type(tf_operation operation, tf_term a, tf_term b) {
    tf_type_id type = tf_promote_terms((tf_term[]){a, b}, 2);
    if (tf_operation_compares(operation))
        return tf_term_is_float(a) || tf_term_is_float(b) ? type : TF_INT64;
    if (operation == TF_DIVIDE && !tf_type_is_float(type))
        return TF_FLOAT64;
    return type == TF_BOOL && operation >= TF_FLOOR_DIVIDE && operation <= TF_SHIFT_RIGHT ? TF_INT8
                                                                                          : type;
}

/* To compare it with integers, one beyond 64 bits is as good as an infinity. */
static bool push_out_huge(tf_expression *e, tf_term *term) {
    if (!tf_term_is_huge(*term))
        return false;
    term->value = tf_emit_float(e, copysign(INFINITY, e->nodes[term->value].immediate.scalar.f));
    return true;
}

/* ---- Putting it together ---- */

static const tf_type *type_beside(tf_operation operation, const tf_type *type,
                                  const tf_type *other) {
    if (type->id != TF_NULL)
        return type;
    bool logical = (operation >= TF_AND && operation <= TF_XOR) || operation == TF_INVERT;
    return other->id != TF_NULL ? other : tf_type_plain(logical ? TF_BOOL : TF_INT64);
}

static bool is_moment(const tf_type *type) {
    return type->id == TF_DATE || type->id == TF_TIMESTAMP;
}

static const char *remedy_for(tf_operation operation, const tf_type *s, const tf_type *t) {
    if (operation == TF_ADD && s->id == TF_STRING && t->id == TF_STRING)
        return "join texts with an f-string, as in df.map(lambda r: f'{r.a}-{r.b}')";
    if ((is_moment(s) && t->id == TF_STRING) || (s->id == TF_STRING && is_moment(t)))
        return "write a date or a datetime instead of the text, or cast() a column of texts";
    if (is_moment(s) && is_moment(t) && !s->zone != !t->zone)
        return "give both a zone, as in datetime(2024, 1, 31, tzinfo=UTC)";
    return "map() runs any function";
}

static tf_status refuse(tf_operation operation, const tf_type *s, const tf_type *t,
                        tf_error *error) {
    const char *symbol = tf_operations[operation].symbol;
    if (operation >= TF_NEGATIVE)
        return TF_FAIL(error, TF_TYPE_ERROR, "'%s' is not defined for %s", symbol,
                       tf_type_name(s->id));
    return TF_FAIL(error, TF_TYPE_ERROR, "'%s' is not defined for %s%s and %s%s; %s", symbol,
                   tf_type_name(s->id), s->zone ? " with a zone" : "", tf_type_name(t->id),
                   t->zone ? " with a zone" : "", remedy_for(operation, s, t));
}

tf_status tf_emit_operator(tf_expression *e, tf_operation operation, const tf_term *operands,
                           tf_term *result, tf_error *error) {
    tf_term a = operands[0], b = operands[tf_operations[operation].arity - 1];
    const tf_type *s = type_beside(operation, a.type, b.type);
    const tf_type *t = type_beside(operation, b.type, a.type);
    tf_type_id timed = tf_time_result(operation, s, t);
    bool compares = tf_operation_compares(operation);
    bool numeric = tf_type_is_numeric(s->id) && tf_type_is_numeric(t->id);
    bool textual = tf_type_has_data(s->id) && s->id == t->id && compares;
    if (!numeric && !textual && timed == TF_NULL)
        return refuse(operation, s, t, error);

    a = tf_expression_assume(e, a, s);
    b = tf_expression_assume(e, b, t);
    tf_type_id type = numeric               ? numeric_type(operation, a, b)
                      : textual             ? s->id
                      : timed == TF_FLOAT64 ? TF_FLOAT64
                                            : TF_INT64;
    if (!compares || type != TF_INT64)
        TF_TRY(tf_check_weak(operation, (tf_term[]){a, b}, 2, type, error));
    else if (push_out_huge(e, &a) || push_out_huge(e, &b))
        type = TF_FLOAT64;

    *result = (tf_term){.type = tf_type_plain(compares ? TF_BOOL : type),
                        .valid = tf_emit_and(e, a.valid, b.valid)};
    e->mask = tf_emit_and(e, e->mask, result->valid);
    tf_unit unit = tf_time_align(e, operation, &a, &b);
    if (type == TF_BOOL && (operation == TF_AND || operation == TF_OR) &&
        result->valid != TF_ALL_ROWS)
        three_valued(e, operation, a, b, result);
    else
        result->value = operation >= TF_NEGATIVE ? unary(e, operation, a)
                        : compares               ? compare(e, operation, type, a, b)
                                                 : arithmetic(e, operation, type, a, b);
    if (result->value == TF_NO_VALUE)
        return refuse(operation, s, t, error);
    if (timed == TF_TIMESTAMP || timed == TF_DURATION)
        result->type = tf_time_type(e, timed, unit, s->zone ? s->zone : t->zone, error);
    return result->type ? TF_OK : error->status;
}

tf_status tf_explain_operator(tf_operation operation, const tf_column *right, int64_t at,
                              int64_t row, tf_error *error) {
    const char *symbol = tf_operations[operation].symbol;
    tf_type_id id = right->type->id;
    int64_t value = id == TF_BOOL ? tf_bits_get(tf_buffer_host(right->values), right->offset + at)
                    : right->type->width ? tf_number_get(id, tf_column_values(right), at).i
                                         : 1;
    if ((operation == TF_FLOOR_DIVIDE || operation == TF_MODULO) && value == 0)
        return TF_FAIL(error, TF_ZERO_DIVISION_ERROR, "integer '%s' by zero at row %" PRId64,
                       symbol, row);
    if (operation >= TF_POWER && operation <= TF_SHIFT_RIGHT && value < 0 && id != TF_UINT64)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "integer '%s' with the negative %s %" PRId64 " at row %" PRId64, symbol,
                       operation == TF_POWER ? "exponent" : "count", value, row);
    return TF_OK;
}
