/*
 * The instruction set: X(name, signature, effect, loop, what the loop is given...).
 *
 * A signature is "arguments:result", a letter for each register class:
 *   b  a bit, for booleans and masks     i  an int64     f  a double     t  a text     l  a list
 * and "*" for up to four ints and doubles.
 *
 * Every instruction runs on the rows of its mask. One that FAULTS may hand some of them back to
 * the caller; they then take no further part. So may any that finds the arena full. No instruction
 * knows of null: LOAD_VALID makes it a mask like any other. Loops are in loops.h, control.h and
 * transfer.h, operators in scalar.h. The instructions that go a row at a time have their tables in
 * rowwise/.
 */
#ifndef TF_VM_OPCODES_H
#define TF_VM_OPCODES_H

#include "base/compiler.h"
#include "vm/rowwise/casts.h"
#include "vm/rowwise/dates.h"
#include "vm/rowwise/formats.h"
#include "vm/rowwise/lists.h"
#include "vm/rowwise/objects.h"
#include "vm/rowwise/patterns.h"
#include "vm/rowwise/strings.h"

typedef enum {
    TF_CONSTANT, /* the immediate is the value; evaluated once, when the program is built */
    TF_LOADS,    /* the immediate numbers an input; dropped if its result is unused */
    TF_STORES,   /* the immediate numbers an output; faults on a value that does not fit it */
    TF_PURE,   /* dropped if its result is unused; it may hand back rows on which Python succeeds */
    TF_FAULTS, /* always run, since it hands back rows on which Python raises */
    TF_CARRIES, /* starts a variable, whose register later nodes write */
    TF_ASSIGNS, /* writes to the variable that is its first argument, if anything reads that */
    TF_JUMPS,
} tf_effect;

/* clang-format off */
#define TF_VECTOR_OPCODES(X) \
    X(CONST_BIT,          ":b",    CONSTANT, none) \
    X(CONST_INT,          ":i",    CONSTANT, none) \
    X(CONST_FLOAT,        ":f",    CONSTANT, none) \
    X(CONST_TEXT,         ":t",    CONSTANT, none) \
    X(CONST_LIST,         ":l",    CONSTANT, none) /* the empty one */ \
    X(ROOT,               ":i",    PURE,     root) /* the object that the immediate numbers */ \
    /* These loads ignore their mask. */ \
    X(LOAD_VALID,         ":b",    LOADS,    load_valid) \
    X(LOAD_BIT,           ":b",    LOADS,    load_bit) \
    X(LOAD_INT,           ":i",    LOADS,    load_number) /* a uint64 keeps its bits */ \
    X(LOAD_FLOAT,         ":f",    LOADS,    load_number) \
    X(LOAD_TEXT,          ":t",    LOADS,    load_text) \
    X(STORE_VALID,        ":",     STORES,   store_valid) /* rows outside the mask are null */ \
    X(STORE_BIT,          "b:",    STORES,   store_bit) /* rows outside the mask get zero */ \
    X(STORE_INT,          "i:",    STORES,   store_number) \
    X(STORE_FLOAT,        "f:",    STORES,   store_number) \
    /* These two must come after all that may hand a row back. */ \
    X(STORE_TEXT,         "t:",    STORES,   store_view) \
    X(STORE_LIST,         "l:",    STORES,   store_view) \
    X(HAND_BACK,          ":",     FAULTS,   hand_back) \
    /* control.h shows how these make a loop. A CARRY copies every lane. */ \
    X(LOOP,               ":",     JUMPS,    loop) \
    X(REPEAT,             ":",     JUMPS,    repeat) \
    X(CARRY_BIT,          "b:b",   CARRIES,  carry_bit) \
    X(CARRY_INT,          "i:i",   CARRIES,  carry, 1) \
    X(CARRY_FLOAT,        "f:f",   CARRIES,  carry, 1) \
    X(CARRY_TEXT,         "t:t",   CARRIES,  carry, 2) \
    X(CARRY_LIST,         "l:l",   CARRIES,  carry, 2) \
    X(ASSIGN_BIT,         "bb:",   ASSIGNS,  assign_bit) \
    X(ASSIGN_INT,         "ii:",   ASSIGNS,  assign) \
    X(ASSIGN_FLOAT,       "ff:",   ASSIGNS,  assign) \
    X(ASSIGN_TEXT,        "tt:",   ASSIGNS,  assign_view) \
    X(ASSIGN_LIST,        "ll:",   ASSIGNS,  assign_view) \
    /* Logic runs on all rows, whatever the mask. */ \
    X(BIT_AND,            "bb:b",  PURE,     logic, tf_logic_and) \
    X(BIT_AND_NOT,        "bb:b",  PURE,     logic, tf_logic_and_not) \
    X(BIT_OR,             "bb:b",  PURE,     logic, tf_logic_or) \
    X(BIT_XOR,            "bb:b",  PURE,     logic, tf_logic_xor) \
    X(SELECT_INT,         "iib:i", PURE,     select) /* a if c else b */ \
    X(SELECT_FLOAT,       "ffb:f", PURE,     select) \
    X(SELECT_TEXT,        "ttb:t", PURE,     select_view) \
    X(SELECT_LIST,        "llb:l", PURE,     select_view) \
    /* Tests are false outside their mask. */ \
    X(INT_EQUAL,          "ii:b",  PURE,     test, tf_int_equal) \
    X(INT_LESS,           "ii:b",  PURE,     test, tf_int_less) \
    X(FLOAT_EQUAL,        "ff:b",  PURE,     test, tf_float_equal) \
    X(FLOAT_LESS,         "ff:b",  PURE,     test, tf_float_less) \
    X(FLOAT_LESS_EQUAL,   "ff:b",  PURE,     test, tf_float_less_equal) \
    X(FLOAT_IS_FINITE,    "f:b",   PURE,     test, tf_float_is_finite) \
    /* Integers fault on overflow, a zero divisor, and a negative exponent or shift. */ \
    X(INT_ADD,            "ii:i",  FAULTS,   vector, tf_int_add) \
    X(INT_SUB,            "ii:i",  FAULTS,   vector, tf_int_sub) \
    X(INT_MUL,            "ii:i",  FAULTS,   quick, tf_int_mul_quick, tf_int_mul) \
    X(INT_DIVIDE,         "ii:f",  FAULTS,   quick, tf_int_divide_quick, tf_int_divide) \
    X(INT_FLOOR_DIVIDE,   "ii:i",  FAULTS,   quick, tf_int_floor_divide_quick, tf_int_floor_divide) \
    X(INT_MOD,            "ii:i",  FAULTS,   quick, tf_int_mod_quick, tf_int_mod) \
    X(INT_POW,            "ii:i",  FAULTS,   scalar, tf_int_pow) \
    X(INT_ABS,            "i:i",   FAULTS,   vector, tf_int_abs) \
    X(INT_BIT_LENGTH,     "i:i",   PURE,     scalar, tf_int_bit_length) \
    X(INT_BIT_COUNT,      "i:i",   PURE,     scalar, tf_int_bit_count) \
    X(INT_AND,            "ii:i",  PURE,     vector, tf_int_and) \
    X(INT_OR,             "ii:i",  PURE,     vector, tf_int_or) \
    X(INT_XOR,            "ii:i",  PURE,     vector, tf_int_xor) \
    X(INT_SHIFT_LEFT,     "ii:i",  FAULTS,   vector, tf_int_shift_left) \
    X(INT_SHIFT_RIGHT,    "ii:i",  FAULTS,   vector, tf_int_shift_right) \
    X(INT_ROUND,          "ii:i",  FAULTS,   scalar, tf_int_round) \
    X(INT_FIT,            "ii:i",  FAULTS,   vector, tf_int_fit) /* to [0, b], or [b, -b) */ \
    X(INT_TO_FLOAT,       "i:f",   PURE,     quick, tf_int_to_float_quick, tf_int_to_float) \
    X(INT_AS_FLOAT,       "i:f",   FAULTS,   quick, tf_int_to_float_quick, tf_int_as_float) \
    X(INT_MINUS_FLOAT,    "if:f",  PURE,     quick, tf_int_minus_float_quick, tf_int_minus_float) \
    X(UINT_ADD,           "ii:i",  FAULTS,   vector, tf_uint_add) \
    X(UINT_SUB,           "ii:i",  FAULTS,   vector, tf_uint_sub) \
    X(UINT_MUL,           "ii:i",  FAULTS,   scalar, tf_uint_mul) \
    X(UINT_FLOOR_DIVIDE,  "ii:i",  FAULTS,   scalar, tf_uint_floor_divide) \
    X(UINT_MOD,           "ii:i",  FAULTS,   scalar, tf_uint_mod) \
    X(UINT_POW,           "ii:i",  FAULTS,   scalar, tf_uint_pow) \
    X(UINT_SHIFT_LEFT,    "ii:i",  FAULTS,   scalar, tf_uint_shift_left) \
    X(UINT_SHIFT_RIGHT,   "ii:i",  PURE,     vector, tf_uint_shift_right) \
    X(UINT_ROUND,         "ii:i",  FAULTS,   scalar, tf_uint_round) \
    X(UINT_TO_FLOAT,      "i:f",   PURE,     vector, tf_uint_to_float) \
    /* Floats fault where Python raises. The _IEEE forms give an infinity or a NaN instead. */ \
    X(FLOAT_ADD,          "ff:f",  PURE,     vector, tf_float_add) \
    X(FLOAT_SUB,          "ff:f",  PURE,     vector, tf_float_sub) \
    X(FLOAT_MUL,          "ff:f",  PURE,     vector, tf_float_mul) \
    X(FLOAT_DIVIDE,       "ff:f",  FAULTS,   vector, tf_float_divide) \
    X(FLOAT_DIVIDE_IEEE,  "ff:f",  PURE,     vector, tf_float_divide_ieee) \
    X(FLOAT_FLOOR_DIVIDE, "ff:f",  FAULTS,   quick, tf_float_floor_divide_quick, tf_float_floor_divide) \
    X(FLOAT_MOD,          "ff:f",  FAULTS,   quick, tf_float_mod_quick, tf_float_mod) \
    X(FLOAT_POW,          "ff:f",  FAULTS,   scalar, tf_float_pow) \
    X(FLOAT_POW_IEEE,     "ff:f",  PURE,     scalar, tf_float_pow_ieee) \
    X(FLOAT_NEGATE,       "f:f",   PURE,     vector, tf_float_negate) \
    X(FLOAT_ABS,          "f:f",   PURE,     vector, tf_float_abs) \
    X(FLOAT_FLOOR,        "f:f",   PURE,     vector, tf_float_floor) \
    X(FLOAT_CEIL,         "f:f",   PURE,     vector, tf_float_ceil) \
    X(FLOAT_RINT,         "f:f",   PURE,     vector, tf_float_rint) \
    X(FLOAT_NARROW,       "f:f",   PURE,     vector, tf_float_narrow) \
    X(FLOAT_FIT,          "f:f",   FAULTS,   vector, tf_float_fit) /* float32, if it fits */ \
    X(FLOAT_LOG_IEEE,     "f:f",   PURE,     quick, tf_float_log_quick, tf_float_log_ieee) \
    X(FLOAT_ROUND_SCALED, "ff:f",  PURE,     vector, tf_float_round_scaled) \
    X(FLOAT_ROUND_COARSE, "ff:f",  PURE,     vector, tf_float_round_coarse) \
    X(FLOAT_ROUND,        "ff:f",  FAULTS,   quick, tf_float_round_quick, tf_float_round) \
    X(FLOAT_ROUND_LEFT,   "ff:f",  FAULTS,   scalar, tf_float_round_left) \
    X(FLOAT_TO_INT,       "f:i",   FAULTS,   quick, tf_float_to_int_quick, tf_float_to_int) \
    X(FLOAT_TO_UINT,      "f:i",   FAULTS,   scalar, tf_float_to_uint) \
    /* second(first(a, b), c), rounded after each. fuse.c makes them, and relies on this order. */ \
    X(CHAIN_ADD_ADD,      "fff:f", PURE,     chain, tf_float_add, tf_float_add) \
    X(CHAIN_ADD_SUB,      "fff:f", PURE,     chain, tf_float_add, tf_float_sub) \
    X(CHAIN_ADD_MUL,      "fff:f", PURE,     chain, tf_float_add, tf_float_mul) \
    X(CHAIN_ADD_DIVIDE,   "fff:f", FAULTS,   chain, tf_float_add, tf_float_divide) \
    X(CHAIN_ADD_SQRT,     "ff:f",  FAULTS,   chain, tf_float_add, tf_float_sqrt) \
    X(CHAIN_SUB_ADD,      "fff:f", PURE,     chain, tf_float_sub, tf_float_add) \
    X(CHAIN_SUB_SUB,      "fff:f", PURE,     chain, tf_float_sub, tf_float_sub) \
    X(CHAIN_SUB_MUL,      "fff:f", PURE,     chain, tf_float_sub, tf_float_mul) \
    X(CHAIN_SUB_DIVIDE,   "fff:f", FAULTS,   chain, tf_float_sub, tf_float_divide) \
    X(CHAIN_SUB_SQRT,     "ff:f",  FAULTS,   chain, tf_float_sub, tf_float_sqrt) \
    X(CHAIN_MUL_ADD,      "fff:f", PURE,     chain, tf_float_mul, tf_float_add) \
    X(CHAIN_MUL_SUB,      "fff:f", PURE,     chain, tf_float_mul, tf_float_sub) \
    X(CHAIN_MUL_MUL,      "fff:f", PURE,     chain, tf_float_mul, tf_float_mul) \
    X(CHAIN_MUL_DIVIDE,   "fff:f", FAULTS,   chain, tf_float_mul, tf_float_divide) \
    X(CHAIN_MUL_SQRT,     "ff:f",  FAULTS,   chain, tf_float_mul, tf_float_sqrt) \
    /* The calendar (days.h). REQUIRE_X faults outside the years 1 to 9999. */ \
    X(REQUIRE_DATE,       "i:i",   FAULTS,   vector, tf_require_date) \
    X(REQUIRE_DATETIME,   "i:i",   FAULTS,   vector, tf_require_datetime) \
    X(NANOS_TO_MICROS,    "i:i",   PURE,     vector, tf_nanos_to_micros) \
    X(CLOCK_TO_HOUR,      "i:i",   PURE,     vector, tf_clock_to_hour) \
    X(CLOCK_TO_MINUTE,    "i:i",   PURE,     vector, tf_clock_to_minute) \
    X(CLOCK_TO_SECOND,    "i:i",   PURE,     vector, tf_clock_to_second) \
    X(CLOCK_TO_SECONDS,   "i:i",   PURE,     vector, tf_clock_to_seconds) /* since midnight */ \
    X(CLOCK_TO_MICROS,    "i:i",   PURE,     vector, tf_clock_to_micros) \
    X(MICROS_TO_DAYS,     "i:i",   PURE,     vector, tf_micros_to_days) \
    X(MICROS_OF_DAY,      "i:i",   PURE,     vector, tf_micros_of_day) \
    X(DAYS_TO_MICROS,     "ii:i",  PURE,     vector, tf_days_to_micros) \
    X(DAYS_TO_YEAR,       "i:i",   PURE,     vector, tf_days_to_year) \
    X(DAYS_TO_MONTH,      "i:i",   PURE,     vector, tf_days_to_month) \
    X(DAYS_TO_DAY,        "i:i",   PURE,     vector, tf_days_to_day) \
    X(DAYS_TO_WEEKDAY,    "i:i",   PURE,     vector, tf_days_to_weekday) \
    X(DAYS_TO_DAY_OF_YEAR,"i:i",   PURE,     vector, tf_days_to_day_of_year) \
    /* MATH_X is math.x, through the libm that CPython calls. It faults where that might raise. */ \
    X(MATH_SQRT,          "f:f",   FAULTS,   vector, tf_float_sqrt) \
    X(MATH_COPYSIGN,      "ff:f",  FAULTS,   vector, tf_float_copysign) \
    X(MATH_POW,           "ff:f",  FAULTS,   scalar, tf_float_pow) \
    X(MATH_FMOD,          "ff:f",  FAULTS,   scalar, tf_float_fmod) \
    X(MATH_ATAN2,         "ff:f",  FAULTS,   scalar, tf_float_atan2) \
    X(MATH_ACOS,          "f:f",   FAULTS,   libm, acos) \
    X(MATH_ACOSH,         "f:f",   FAULTS,   libm, acosh) \
    X(MATH_ASIN,          "f:f",   FAULTS,   libm, asin) \
    X(MATH_ASINH,         "f:f",   FAULTS,   libm, asinh) \
    X(MATH_ATAN,          "f:f",   FAULTS,   libm, atan) \
    X(MATH_ATANH,         "f:f",   FAULTS,   libm, atanh) \
    X(MATH_CBRT,          "f:f",   FAULTS,   libm, cbrt) \
    X(MATH_COS,           "f:f",   FAULTS,   libm, cos) \
    X(MATH_COSH,          "f:f",   FAULTS,   libm, cosh) \
    X(MATH_ERF,           "f:f",   FAULTS,   libm, erf) \
    X(MATH_ERFC,          "f:f",   FAULTS,   libm, erfc) \
    X(MATH_EXP,           "f:f",   FAULTS,   libm, exp) \
    X(MATH_EXP2,          "f:f",   FAULTS,   libm, exp2) \
    X(MATH_EXPM1,         "f:f",   FAULTS,   libm, expm1) \
    X(MATH_LOG,           "f:f",   FAULTS,   libm, log) \
    X(MATH_LOG10,         "f:f",   FAULTS,   libm, log10) \
    X(MATH_LOG1P,         "f:f",   FAULTS,   libm, log1p) \
    X(MATH_LOG2,          "f:f",   FAULTS,   libm, log2) \
    X(MATH_SIN,           "f:f",   FAULTS,   libm, sin) \
    X(MATH_SINH,          "f:f",   FAULTS,   libm, sinh) \
    X(MATH_TAN,           "f:f",   FAULTS,   libm, tan) \
    X(MATH_TANH,          "f:f",   FAULTS,   libm, tanh) \
    /* The immediate is a tf_host: a function of the caller's, which says which rows fault. */ \
    X(HOST_INT,           "*:i",   FAULTS,   host) \
    X(HOST_FLOAT,         "*:f",   FAULTS,   host)

#define TF_ROWWISE_OPCODES(X) \
    TF_STRING_OPCODES(X) TF_FORMAT_OPCODES(X) TF_PATTERN_OPCODES(X) TF_DATE_OPCODES(X) \
    TF_LIST_OPCODES(X) TF_OBJECT_OPCODES(X) TF_CAST_OPCODES(X)

#define TF_OPCODES(X) TF_VECTOR_OPCODES(X) TF_ROWWISE_OPCODES(X)
/* clang-format on */

#define TF_OPCODE_NAME(name, ...) TF_OP_##name,
typedef enum { TF_OPCODES(TF_OPCODE_NAME) TF_OPCODE_COUNT } tf_opcode;
#undef TF_OPCODE_NAME

/* Whether it goes a row at a time. All that do follow the last of TF_VECTOR_OPCODES. */
TF_INLINE bool tf_opcode_is_rowwise(tf_opcode op) {
    return op > TF_OP_HOST_FLOAT;
}

#endif
