/* The running interpreter's Unicode database, which differs from one Python to the next. */
#ifndef TF_TEXT_UNICODE_H
#define TF_TEXT_UNICODE_H

#include "base/compiler.h"

#include <stdatomic.h>

enum {
    TF_UNICODE_POINTS = 0x110000,
    TF_UNICODE_TABULATED = 0x20000, /* the first two planes, which hold every cased character */
};

/* What the str methods of the same names say of one character. */
enum {
    TF_IS_ALPHA = 1 << 0,
    TF_IS_DECIMAL = 1 << 1,
    TF_IS_DIGIT = 1 << 2,
    TF_IS_NUMERIC = 1 << 3,
    TF_IS_LOWER = 1 << 4,
    TF_IS_UPPER = 1 << 5,
    TF_IS_TITLE = 1 << 6, /* but not upper: ǅ */
    TF_IS_SPACE = 1 << 7,
    TF_IS_LINE_BREAK = 1 << 8,
    TF_IS_PRINTABLE = 1 << 9,
    TF_IS_ALNUM = TF_IS_ALPHA | TF_IS_DECIMAL | TF_IS_DIGIT | TF_IS_NUMERIC,
    TF_IS_CASED = TF_IS_LOWER | TF_IS_UPPER | TF_IS_TITLE,
};

/* csrc/python fills it as the module loads. Nothing in it needs the GIL. */
typedef struct {
    bool (*is_space)(uint32_t point);
    bool (*is_printable)(uint32_t point);
    int (*decimal)(uint32_t point); /* the value of a decimal digit, or -1 */
    unsigned (*classes)(uint32_t point);
} tf_unicode_database;

extern tf_unicode_database tf_unicode;

/* The classes of each character that has been asked about, else 0. Untouched pages cost nothing. */
extern _Atomic uint16_t tf_unicode_memo[TF_UNICODE_POINTS];

TF_COLD unsigned tf_unicode_memorise(uint32_t point);

/* Which of `classes` a character is in. */
TF_INLINE unsigned tf_character_is(uint32_t point, unsigned classes) {
    unsigned known = atomic_load_explicit(&tf_unicode_memo[point], memory_order_relaxed);
    return (known ? known : tf_unicode_memorise(point)) & classes;
}

#endif
