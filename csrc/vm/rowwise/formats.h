/*
 * Numbers to text, and back.
 *
 * FORMAT_X takes a value and a spec; FORMAT_INT's immediate says whether the spec stands for one of
 * printf's. They fault where text/format.h fails. A text that is no number reads as INT64_MIN or as
 * NaN, so that the program can catch the failure. Since "nan" reads as NaN too, TEXT_IS_FLOAT tells
 * those rows apart.
 */
#ifndef TF_VM_ROWWISE_FORMATS_H
#define TF_VM_ROWWISE_FORMATS_H

/* clang-format off */
#define TF_FORMAT_OPCODES(X) \
    X(INT_TO_TEXT,        "i:t",    PURE,   int_to_text) \
    X(FLOAT_TO_TEXT,      "f:t",    PURE,   float_to_text) \
    X(TEXT_QUOTE,         "t:t",    PURE,   text_quote) /* ascii() if the immediate says so */ \
    X(FORMAT_INT,         "it:t",   FAULTS, format_int) \
    X(FORMAT_FLOAT,       "ft:t",   FAULTS, format_float) \
    X(FORMAT_TEXT,        "tt:t",   FAULTS, format_text) \
    X(TEXT_TO_INT,        "ti:i",   PURE,   text_to_int) /* in a base */ \
    X(TEXT_TO_FLOAT,      "t:f",    PURE,   text_to_float) \
    X(TEXT_IS_FLOAT,      "t:b",    PURE,   text_is_float)
/* clang-format on */

#endif
