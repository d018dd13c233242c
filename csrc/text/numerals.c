/* A text is first read as it stands. Only if that fails is it simplified and read again. */
#include "text/numerals.h"

#include "text/decimal.h"
#include "text/unicode.h"

#include <math.h>

enum {
    MOST_INT_SIZE = 640, /* the least that sys.set_int_max_str_digits can allow */
    MOST_DIGITS = 19,    /* that always fit 64 bits */
};

TF_INLINE bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Whether simplifying might change it. */
TF_INLINE bool is_ornate(tf_text text) {
    for (int64_t at = 0; at < text.size; at += 16) {
        tf_bytes bytes = tf_bytes_load(text.bytes + at);
        if (tf_bytes_signs((bytes <= ' ') | (bytes == '_')) & tf_bytes_first(text.size - at))
            return true;
    }
    return false;
}

/* Copies to uncommitted room, with ASCII for the digits of any script, and no space at the ends. */
static tf_reading simplify(tf_arena *arena, tf_text *text) {
    char *start = tf_arena_reserve(arena, text->size), *to = start;
    if (!start)
        return TF_UNDECIDED;
    for (const char *at = text->bytes, *end = at + text->size; at < end;) {
        uint32_t point = tf_character_read(&at);
        if (point >= 0x80) {
            int digit = tf_unicode.decimal(point);
            if (digit < 0 && !tf_unicode.is_space(point))
                return TF_MALFORMED;
            point = digit < 0 ? ' ' : '0' + (uint32_t)digit;
        }
        *to++ = (char)point;
    }
    while (start < to && is_blank(*start))
        start++;
    while (start < to && is_blank(to[-1]))
        to--;
    *text = (tf_text){start, to - start};
    return TF_READ;
}

/* Whether it is a minus. */
TF_INLINE bool take_sign(const char **at, const char *end) {
    char first = **at;
    *at += (*at < end) & ((first == '-') | (first == '+'));
    return first == '-';
}

/* Appends the digits at `at` to `value`, which wraps around, and returns their end. */
TF_INLINE const char *take_digits(const char *at, const char *end, uint64_t *value) {
    for (;;) {
        uint64_t word = tf_digits_load(at), others = tf_digits_misfits(word);
        uint64_t count = (uint64_t)tf_min(others ? __builtin_ctzll(others) / 8 : 8, end - at);
        word = word << (32 - 4 * count) << (32 - 4 * count);
        *value = *value * tf_digits_scale(count) + tf_digits_gather(word);
        at += count;
        if (count < 8)
            return at;
    }
}

/* ---- Integers ---- */

/* 36 for what is no digit in any base. */
TF_INLINE int digit_value(char byte) {
    int letter = (byte | 0x20) - 'a';
    return tf_is_digit(byte) ? byte - '0' : letter >= 0 && letter < 26 ? 10 + letter : 36;
}

static int base_of_prefix(const char *at, const char *end) {
    int letter = end - at >= 2 && at[0] == '0' ? at[1] | 0x20 : 0;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

static tf_reading read_in_base(tf_text text, int base, int64_t *value) {
    const char *at = text.bytes, *end = at + text.size;
    bool negative = take_sign(&at, end), only_zero = false, overflows = false;
    int prefixed = base_of_prefix(at, end);
    if (base == 0) {
        base = prefixed ? prefixed : 10;
        only_zero = !prefixed && *at == '0'; /* 017 was octal once */
    }
    bool may_part = base == prefixed, ends_well = false;
    at += may_part ? 2 : 0;
    for (*value = 0; at < end; at++) {
        int digit = digit_value(*at);
        if (*at == '_' ? !may_part : digit >= base || (only_zero && digit))
            return TF_MALFORMED;
        may_part = ends_well = *at != '_';
        if (ends_well && (__builtin_mul_overflow(*value, base, value) ||
                          __builtin_add_overflow(*value, negative ? -digit : digit, value)))
            overflows = true;
    }
    if (!ends_well)
        return TF_MALFORMED;
    return overflows || text.size > MOST_INT_SIZE ? TF_UNDECIDED : TF_READ;
}

tf_reading tf_read_int(tf_arena *arena, tf_text text, int64_t base, int64_t *value) {
    const char *at = text.bytes, *end = at + text.size;
    bool negative = take_sign(&at, end);
    uint64_t size = 0;
    if (base == 10 && at < end && end - at < MOST_DIGITS && take_digits(at, end, &size) == end) {
        *value = negative ? -(int64_t)size : (int64_t)size;
        return TF_READ;
    }
    if (base < 0 || base == 1 || base > 36)
        return TF_MALFORMED;
    tf_reading simplified = is_ornate(text) ? simplify(arena, &text) : TF_READ;
    return simplified == TF_READ ? read_in_base(text, (int)base, value) : simplified;
}

/* ---- Floats ---- */

static bool spells(const char *at, const char *end, const char *word) {
    while (at < end && *word && (*at | 0x20) == *word)
        at++, word++;
    return at == end && !*word;
}

static tf_reading read_word(const char *at, const char *end, double *value) {
    bool infinite = spells(at, end, "inf") || spells(at, end, "infinity");
    *value = infinite ? INFINITY : NAN;
    return infinite || spells(at, end, "nan") ? TF_READ : TF_MALFORMED;
}

/* Too many digits, perhaps around a point. The leading ones decide, unless one more could. */
static tf_reading read_long(const char *at, const char *end, int64_t power, double *value) {
    uint64_t digits = 0;
    bool dropped = false;
    for (int kept = 0; at < end; at++) {
        if (*at == '.')
            continue;
        if (kept < MOST_DIGITS) {
            digits = 10 * digits + (uint64_t)(*at - '0');
            kept += digits != 0;
        } else {
            dropped |= *at != '0';
            power++;
        }
    }
    double above = 0;
    bool sure = tf_decimal_value(digits, power, value) &&
                (!dropped || (tf_decimal_value(digits + 1, power, &above) && above == *value));
    return sure ? TF_READ : TF_UNDECIDED;
}

TF_INLINE tf_reading read_unsigned(const char *start, const char *end, double *value) {
    uint64_t digits = 0;
    const char *point = take_digits(start, end, &digits), *at = point;
    int64_t places = 0;
    if (at < end && *at == '.') {
        at = take_digits(point + 1, end, &digits);
        places = at - point - 1;
    }
    const char *last = at;
    int64_t count = point - start + places, power = 0;
    if (count == 0)
        return read_word(start, end, value);
    if (at < end) {
        if ((*at++ | 0x20) != 'e')
            return TF_MALFORMED;
        bool negative = take_sign(&at, end);
        uint64_t exponent = 0;
        if (at == end || take_digits(at, end, &exponent) != end)
            return TF_MALFORMED;
        if (end - at > 8)
            return TF_UNDECIDED;
        power = negative ? -(int64_t)exponent : (int64_t)exponent;
    }
    if (TF_UNLIKELY(count > MOST_DIGITS))
        return read_long(start, last, power - places, value);
    return tf_decimal_value(digits, power - places, value) ? TF_READ : TF_UNDECIDED;
}

TF_INLINE tf_reading read_signed(tf_text text, double *value) {
    const char *at = text.bytes, *end = at + text.size;
    bool negative = take_sign(&at, end);
    tf_reading reading = read_unsigned(at, end, value);
    *value = copysign(*value, 0.5 - negative);
    return reading;
}

/* Each must stand between digits. The text is simplify's copy, and so may be written. */
static tf_reading drop_underscores(tf_text *text) {
    char *to = (char *)text->bytes;
    for (const char *at = to, *end = at + text->size; at < end; at++) {
        if (*at != '_')
            *to++ = *at;
        else if (to == text->bytes || !tf_is_digit(to[-1]) || at + 1 == end || !tf_is_digit(at[1]))
            return TF_MALFORMED;
    }
    text->size = to - text->bytes;
    return TF_READ;
}

static tf_reading read_ornate(tf_arena *arena, tf_text text, double *value) {
    tf_reading reading = simplify(arena, &text);
    if (reading == TF_READ)
        reading = drop_underscores(&text);
    return reading == TF_READ ? read_signed(text, value) : reading;
}

tf_reading tf_read_float(tf_arena *arena, tf_text text, double *value) {
    *value = 0;
    tf_reading reading = read_signed(text, value);
    return reading == TF_MALFORMED && is_ornate(text) ? read_ornate(arena, text, value) : reading;
}
