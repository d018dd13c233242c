/*
 * Regular expressions. A program is a tf_regex, and a match is the list of its groups, which is
 * empty if there was no match. A row that backtracks for too long is handed back.
 */
#ifndef TF_VM_ROWWISE_PATTERNS_H
#define TF_VM_ROWWISE_PATTERNS_H

/* clang-format off */
#define TF_PATTERN_OPCODES(X) \
    /* (text, program, previous match if any), where the program is a CONST_TEXT */ \
    X(PATTERN_FIND,     "tt:l",  PURE,   pattern_find) \
    X(PATTERN_TEST,     "tt:b",  PURE,   pattern_test) /* whether it finds one */ \
    X(PATTERN_NEXT,     "ttl:l", PURE,   pattern_next) \
    X(PATTERN_FIND_ALL, "tt:l",  PURE,   pattern_find_all) \
    X(PATTERN_COUNT,    "tt:i",  PURE,   pattern_count) \
    X(PATTERN_NTH,      "tti:t", FAULTS, pattern_nth) /* of PATTERN_FIND_ALL; faults if none */ \
    /* (text, program, replacement, most matches or 0) */ \
    X(PATTERN_SPLIT,    "tti:l",  PURE,  pattern_split) \
    X(PATTERN_REPLACE,  "ttti:t", PURE,  pattern_replace) \
    /* The immediate numbers a group. Offsets are into the text, or -1 if the group is unmatched. */ \
    X(MATCH_HAS,        "l:b",   PURE,   match_has) \
    X(MATCH_GROUP,      "l:t",   PURE,   match_group) /* hands back an unmatched one */ \
    X(MATCH_START,      "lt:i",  PURE,   match_start) \
    X(MATCH_END,        "lt:i",  PURE,   match_end) \
    /* (text, match, match): what lies between. An empty match list stands for an end of the text. */ \
    X(MATCH_GAP,        "tll:t", PURE,   match_gap)
/* clang-format on */

#endif
