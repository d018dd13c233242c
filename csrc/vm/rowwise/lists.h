/*
 * Lists. One list holds one register class; a Python list of several types, or of tuples, is a
 * few lists side by side. So these are PURE, and the compiler checks the bounds once for all.
 */
#ifndef TF_VM_ROWWISE_LISTS_H
#define TF_VM_ROWWISE_LISTS_H

/* clang-format off */
#define TF_LIST_OPCODES(X) \
    /* A list column's row. A null, list or item, reads as empty or zero. */ \
    X(LOAD_LIST,          ":l",     LOADS,  load_list) \
    X(LOAD_SIZE,          ":i",     LOADS,  load_size) \
    X(LOAD_ITEM_BIT,      "i:b",    LOADS,  load_item) \
    X(LOAD_ITEM_INT,      "i:i",    LOADS,  load_item) \
    X(LOAD_ITEM_FLOAT,    "i:f",    LOADS,  load_item) \
    X(LOAD_ITEM_TEXT,     "i:t",    LOADS,  load_item) \
    X(LOAD_ITEM_LIST,     "i:l",    LOADS,  load_item) \
    X(LIST_SIZE,          "l:i",    PURE,   list_size) \
    /* A negative position counts from the end. One out of range is handed back. */ \
    X(LIST_ITEM_BIT,      "li:b",   PURE,   list_item) \
    X(LIST_ITEM_INT,      "li:i",   PURE,   list_item) \
    X(LIST_ITEM_FLOAT,    "li:f",   PURE,   list_item) \
    X(LIST_ITEM_TEXT,     "li:t",   PURE,   list_item) \
    X(LIST_ITEM_LIST,     "li:l",   PURE,   list_item) \
    X(LIST_APPEND_BIT,    "lb:l",   PURE,   list_append_number) \
    X(LIST_APPEND_INT,    "li:l",   PURE,   list_append_number) \
    X(LIST_APPEND_FLOAT,  "lf:l",   PURE,   list_append_number) \
    X(LIST_APPEND_TEXT,   "lt:l",   PURE,   list_append) \
    X(LIST_APPEND_LIST,   "ll:l",   PURE,   list_append) \
    /* A copy, with another item at a position. */ \
    X(LIST_WITH_BIT,      "lib:l",  PURE,   list_with) \
    X(LIST_WITH_INT,      "lii:l",  PURE,   list_with) \
    X(LIST_WITH_FLOAT,    "lif:l",  PURE,   list_with) \
    X(LIST_WITH_TEXT,     "lit:l",  PURE,   list_with) \
    X(LIST_WITH_LIST,     "lil:l",  PURE,   list_with) \
    X(LIST_EXTEND,        "ll:l",   PURE,   list_extend) \
    X(LIST_REPEAT,        "li:l",   PURE,   list_repeat) \
    X(LIST_SLICE,         "liii:l", PURE,   list_slice) /* start, stop and step, as Python clips them */ \
    X(LIST_TAKE,          "ll:l",   PURE,   list_take) /* the items at these positions */ \
    X(LIST_LIKE,          "li:l",   PURE,   list_like) /* its form, to the immediate's depth, filled with the int */ \
    /* The first position of an item, or -1. A NaN is handed back, as Python may find it by identity. */ \
    X(LIST_FIND_INT,      "li:i",   PURE,   list_find_int) \
    X(LIST_FIND_FLOAT,    "lf:i",   PURE,   list_find_float) \
    X(LIST_FIND_TEXT,     "lt:i",   PURE,   list_find_text) \
    /* The immediate is the items' class, as a letter. Both hand back a NaN. */ \
    X(LIST_ORDER,         "lb:l",   PURE,   list_order) /* the positions that sort it stably; b reverses */ \
    X(LIST_DISTINCT,      "l:l",    PURE,   list_distinct) /* the first of each value */ \
    /* For walking through a text: its bytes, and the character that starts at one of them. */ \
    X(WALK_SIZE,          "t:i",    PURE,   walk_size) \
    X(WALK_CHARACTER,     "ti:t",   PURE,   walk_character)
/* clang-format on */

#endif
