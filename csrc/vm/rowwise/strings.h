/* The operators and methods of str. Positions and lengths count code points. */
#ifndef TF_VM_ROWWISE_STRINGS_H
#define TF_VM_ROWWISE_STRINGS_H

/* What lets an instruction index its first text, or append to it, without going through it. */
typedef enum {
    TF_HINT_NONE,
    TF_HINT_IN_LOOP, /* so notes on long texts are worth keeping from one turn to the next */
    TF_HINT_ASCII,   /* so an index is an offset */
} tf_text_hint;

/* clang-format off */
#define TF_STRING_TEST_OPCODES(X) \
    X(TEXT_EQUAL,          "tt:b",   PURE,   text_equal) \
    X(TEXT_LESS,           "tt:b",   PURE,   text_less) \
    X(TEXT_CONTAINS,       "tt:b",   PURE,   text_contains) \
    X(TEXT_STARTSWITH,     "tt:b",   PURE,   text_starts_with) \
    X(TEXT_ENDSWITH,       "tt:b",   PURE,   text_ends_with) \
    X(TEXT_ISALNUM,        "t:b",    PURE,   text_is_alnum) \
    X(TEXT_ISALPHA,        "t:b",    PURE,   text_is_alpha) \
    X(TEXT_ISASCII,        "t:b",    PURE,   text_is_ascii) \
    X(TEXT_ISDECIMAL,      "t:b",    PURE,   text_is_decimal) \
    X(TEXT_ISDIGIT,        "t:b",    PURE,   text_is_digit) \
    X(TEXT_ISIDENTIFIER,   "t:b",    PURE,   text_is_identifier) /* after load_identifiers */ \
    X(TEXT_ISLOWER,        "t:b",    PURE,   text_is_lower) \
    X(TEXT_ISNUMERIC,      "t:b",    PURE,   text_is_numeric) \
    X(TEXT_ISPRINTABLE,    "t:b",    PURE,   text_is_printable) \
    X(TEXT_ISSPACE,        "t:b",    PURE,   text_is_space) \
    X(TEXT_ISTITLE,        "t:b",    PURE,   text_is_title) \
    X(TEXT_ISUPPER,        "t:b",    PURE,   text_is_upper)

#define TF_STRING_INDEX_OPCODES(X) \
    /* The immediate is a tf_text_hint. */ \
    X(TEXT_LENGTH,         "t:i",    PURE,   text_length) \
    X(TEXT_HAS_INDEX,      "ti:b",   PURE,   text_has_index) \
    X(TEXT_AT,             "ti:t",   FAULTS, text_at) /* faults outside the text */ \
    X(TEXT_SLICE,          "tii:t",  PURE,   text_slice) \
    X(TEXT_FIND,           "ttii:i", PURE,   text_find) \
    X(TEXT_RFIND,          "ttii:i", PURE,   text_rfind) \
    /* No immediate. */ \
    X(TEXT_STRIDE,         "tiii:t", FAULTS, text_stride) /* faults on a step of 0 */ \
    X(TEXT_COUNT,          "tt:i",   PURE,   text_count) \
    X(TEXT_ORD,            "t:i",    FAULTS, text_ord) /* faults unless it is one character */ \
    X(TEXT_CHR,            "i:t",    FAULTS, text_chr) /* faults on a surrogate too */

#define TF_STRING_PIECE_OPCODES(X) \
    /* (text, separator, maxsplit, index), where an empty separator stands for whitespace */ \
    X(TEXT_SPLIT,          "tti:l",  PURE,   text_split) \
    X(TEXT_RSPLIT,         "tti:l",  PURE,   text_rsplit) \
    X(TEXT_SPLIT_COUNT,    "tti:i",  PURE,   text_split_count) /* or of rsplit */ \
    X(TEXT_SPLIT_PIECE,    "ttii:t", FAULTS, text_split_piece) /* both fault on the index */ \
    X(TEXT_RSPLIT_PIECE,   "ttii:t", FAULTS, text_rsplit_piece) \
    X(TEXT_SPLITLINES,     "tb:l",   PURE,   text_split_lines) \
    /* These find the place to cut, in bytes; TEXT_PART gives the part that its immediate numbers. */ \
    X(TEXT_PARTITION,      "tt:i",   PURE,   text_partition) \
    X(TEXT_RPARTITION,     "tt:i",   PURE,   text_rpartition) \
    X(TEXT_PART,           "tti:t",  PURE,   text_part) \
    /* The immediate is a tf_sides. */ \
    X(TEXT_STRIP,          "tt:t",   PURE,   text_strip) \
    X(TEXT_STRIP_SPACE,    "t:t",    PURE,   text_strip_space) \
    X(TEXT_REMOVEPREFIX,   "tt:t",   PURE,   text_remove_prefix) \
    X(TEXT_REMOVESUFFIX,   "tt:t",   PURE,   text_remove_suffix)

#define TF_STRING_BUILD_OPCODES(X) \
    /* The immediate is a tf_text_hint. */ \
    X(TEXT_CONCATENATE_2,  "tt:t",   PURE,   text_concatenate_2) \
    X(TEXT_CONCATENATE_3,  "ttt:t",  PURE,   text_concatenate_3) \
    X(TEXT_CONCATENATE_4,  "tttt:t", PURE,   text_concatenate_4) \
    /* After load_cases. */ \
    X(TEXT_LOWER,          "t:t",    PURE,   text_lower) \
    X(TEXT_UPPER,          "t:t",    PURE,   text_upper) \
    X(TEXT_TITLE,          "t:t",    PURE,   text_title) \
    X(TEXT_CASEFOLD,       "t:t",    PURE,   text_casefold) \
    X(TEXT_SWAPCASE,       "t:t",    PURE,   text_swapcase) \
    X(TEXT_CAPITALIZE,     "t:t",    PURE,   text_capitalize) \
    X(TEXT_JOIN,           "tl:t",   PURE,   text_join) \
    X(TEXT_REPLACE,        "ttti:t", PURE,   text_replace) \
    X(TEXT_TO_ASCII,       "tt:t",   PURE,   text_to_ascii) /* with a substitute */ \
    X(TEXT_TRANSLATE,      "t:t",    PURE,   text_translate) /* by a tf_translation */ \
    /* A number can make these too large for Python too. */ \
    X(TEXT_REPEAT,         "ti:t",   FAULTS, text_repeat) \
    X(TEXT_JUSTIFY,        "tit:t",  FAULTS, text_justify) /* by a tf_justification */ \
    X(TEXT_ZFILL,          "ti:t",   FAULTS, text_zero_fill) \
    X(TEXT_EXPANDTABS,     "ti:t",   FAULTS, text_expand_tabs)

#define TF_STRING_OPCODES(X) \
    TF_STRING_TEST_OPCODES(X) TF_STRING_INDEX_OPCODES(X) TF_STRING_PIECE_OPCODES(X) \
    TF_STRING_BUILD_OPCODES(X)
/* clang-format on */

#endif
