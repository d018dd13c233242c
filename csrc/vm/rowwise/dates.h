/*
 * The calendar. A date is days since 1970; a datetime and a timedelta are microseconds.
 *
 * Fields and texts that name no moment give INT64_MIN, so that the program can catch the failure.
 * The instructions that vectorise are in vm/opcodes.h.
 */
#ifndef TF_VM_ROWWISE_DATES_H
#define TF_VM_ROWWISE_DATES_H

/* clang-format off */
#define TF_DATE_ROW_OPCODES(X) \
    X(DATE_OF_FIELDS,     "iii:i",  PURE,   date_of_fields) \
    X(TIME_OF_FIELDS,     "iiii:i", PURE,   time_of_fields) \
    /* The immediate is a pattern, and the second argument an offset from UTC. */ \
    X(MOMENT_TO_TEXT,     "ii:t",   PURE,   moment_to_text) \
    X(MOMENT_STAMP,       "i:t",    PURE,   moment_stamp) /* by a tf_stamp */ \
    X(TEXT_TO_MOMENT,     "t:i",    PURE,   text_to_moment) /* by a tf_moment_format */ \
    X(ISO_TO_MOMENT,      "t:i",    PURE,   iso_to_moment) /* date's, if the immediate says so */ \
    X(TEXT_TO_OFFSET,     "t:i",    PURE,   text_to_offset) /* ISO's, if the immediate says so */ \
    /* The immediate holds rising moments, and then the offset that applies from each. */ \
    X(ZONE_OFFSET,        "i:i",    PURE,   zone_offset) \
    X(SPAN_TO_TEXT,       "i:t",    PURE,   span_to_text) \
    /* These round half to even. They fault beyond 64 bits, on a NaN and on a zero divisor. */ \
    X(SPAN_ADD_FLOAT,     "if:i",   FAULTS, span_add_float) \
    X(SPAN_MUL_FLOAT,     "if:i",   FAULTS, span_mul_float) \
    X(SPAN_DIVIDE_FLOAT,  "if:i",   FAULTS, span_divide_float) \
    X(SPAN_DIVIDE_INT,    "ii:i",   FAULTS, span_divide_int)

#define TF_DATE_OPCODES(X) TF_DATE_ROW_OPCODES(X) \
    X(REQUIRE_ENGLISH,    ":",      FAULTS, none) /* faults unless the locale's names are English */
/* clang-format on */

#endif
