#include "text/everyday.h"
#include "text/moments.h"
#include "text/utf8.h"
#include "vm/rowwise/loop.h"

#include <stdlib.h>

/* ---- Booleans, numbers and bytes ---- */

TF_INLINE bool spells(tf_text text, const char *word) {
    bool same = text.size == (int64_t)strlen(word);
    for (int i = 0; same && word[i]; i++)
        same = (text.bytes[i] | 0x20) == word[i];
    return same;
}

TF_ROW_OPERATOR(parse_bit) {
    out->i = spells(in->a.text, "true");
    return out->i || spells(in->a.text, "false");
}

TF_ROW_OPERATOR(parse_int) {
    return tf_read_int(in->arena, in->a.text, 10, &out->i) == TF_READ;
}

/* What Python allows around and among digits. */
TF_INLINE bool is_ornament(char byte) {
    return (uint8_t)byte <= ' ' || byte == '_' || byte == '+';
}

/* tf_read_int checks the grammar, but gives up from 2^63. */
TF_ROW_OPERATOR(parse_uint) {
    tf_text text = in->a.text;
    tf_reading reading = tf_read_int(in->arena, text, 10, &out->i);
    if (reading != TF_UNDECIDED)
        return reading == TF_READ && out->i >= 0;
    uint64_t value = 0;
    for (const char *at = text.bytes; at < text.bytes + text.size; at++)
        if (!is_ornament(*at) && (!tf_is_digit(*at) || __builtin_mul_overflow(value, 10, &value) ||
                                  __builtin_add_overflow(value, *at - '0', &value)))
            return false;
    out->i = (int64_t)value;
    return true;
}

/* A well-formed numeral that is too near a tie. strtod gets no point, which a locale may change. */
TF_COLD static bool read_hard_float(tf_arena *arena, tf_text text, double *value) {
    char *start = tf_arena_reserve(arena, text.size + TF_INT_SIZE + 2), *to = start;
    if (!start || !tf_utf8_is_ascii(text.bytes, text.size))
        return false;
    const char *at = text.bytes, *end = at + text.size;
    int64_t places = 0, exponent = 0, sign = 1;
    for (bool in_fraction = false; at < end && (*at | 0x20) != 'e'; at++) {
        in_fraction |= *at == '.';
        places += in_fraction && tf_is_digit(*at);
        if (*at != '.' && !is_ornament(*at))
            *to++ = *at;
    }
    for (; at < end; at++) {
        sign = *at == '-' ? -1 : sign;
        if (tf_is_digit(*at))
            exponent = tf_min(10 * exponent + (*at - '0'), INT64_C(1) << 40);
    }
    *to = 'e';
    *tf_digits_write_signed(to + 1, sign * exponent - places) = '\0';
    *value = strtod(start, NULL);
    return true;
}

/* Only a word may give an infinity: digits that do are out of range. */
TF_ROW_OPERATOR(parse_float) {
    tf_text text = in->a.text;
    if (tf_read_everyday_float(text, &out->f))
        return true;
    double value = 0;
    tf_reading reading = tf_read_float(in->arena, text, &value);
    bool read =
        reading == TF_READ || (reading == TF_UNDECIDED && read_hard_float(in->arena, text, &value));
    out->f = value;
    return read && (!isinf(value) || memchr(text.bytes, 'n', (size_t)text.size) ||
                    memchr(text.bytes, 'N', (size_t)text.size));
}

TF_ROW_OPERATOR(parse_utf8) {
    out->text = in->a.text;
    return tf_utf8_is_valid(out->text.bytes, out->text.size);
}

TF_ROW_OPERATOR(spell_uint) {
    char *start = tf_arena_reserve(in->arena, TF_INT_SIZE);
    if (start)
        out->text = tf_text_commit(in->arena, start, tf_digits_write(start, (uint64_t)in->a.i));
    return start != NULL;
}

/* ---- Dates and timestamps ---- */

#define NANOS_A_SECOND INT64_C(1000000000)

enum {
    POINT_AT = sizeof "2000-01-01 00:00:00" - 1,
    LONGEST_TIMESTAMP = sizeof "2000-01-01 00:00:00.000000000+00:00",
};

TF_ROW_OPERATOR(parse_date) {
    int64_t moment = 0;
    bool read = tf_moment_read_iso(in->a.text, true, &moment) == TF_READ;
    out->i = moment / TF_MICROS_A_DAY;
    return read;
}

/* The seventh to ninth digits of the fraction, which a moment has no room for. */
TF_INLINE int64_t nanoseconds_of(tf_text text) {
    bool in_fraction = text.size > POINT_AT + 7 && text.bytes[POINT_AT] == '.';
    int64_t nanoseconds = 0;
    for (int at = POINT_AT + 1; at <= POINT_AT + 9; at++) {
        in_fraction = in_fraction && at < text.size && tf_is_digit(text.bytes[at]);
        nanoseconds = 10 * nanoseconds + (in_fraction ? text.bytes[at] - '0' : 0);
    }
    return nanoseconds % 1000;
}

TF_ROW_OPERATOR(parse_timestamp) {
    tf_text text = in->a.text;
    int64_t moment = 0, offset = 0, per_second = in->b.i;
    if (tf_moment_read_iso(text, false, &moment) != TF_READ ||
        tf_offset_read(text, true, &offset) != in->c.i)
        return false;
    int64_t micros = moment - (in->c.i ? offset : 0);
    int64_t nanos = text.size > POINT_AT + 7 ? nanoseconds_of(text) : 0;
    if (per_second == NANOS_A_SECOND)
        return !__builtin_add_overflow((__int128_t)micros * 1000, nanos, &out->i);
    int64_t step = TF_MICROS_A_SECOND / per_second;
    out->i = micros / step;
    return nanos == 0 && micros % step == 0;
}

TF_INLINE char *write_field(char *to, char before, int value) {
    *to = before;
    return tf_digits_write_fixed(to + 1, (uint32_t)value, 2);
}

/* Into new room, or NULL outside the years 1 to 9999. */
TF_INLINE char *write_date(tf_arena *arena, int64_t days, char **start) {
    *start = tf_arena_reserve(arena, LONGEST_TIMESTAMP);
    if (!*start || days < TF_FIRST_DAY || days > TF_LAST_DAY)
        return NULL;
    tf_date date = tf_date_of(days);
    char *to = tf_digits_write_fixed(*start, (uint32_t)date.year, 4);
    return write_field(write_field(to, '-', date.month), '-', date.day);
}

TF_ROW_OPERATOR(spell_date) {
    char *start = NULL, *end = write_date(in->arena, in->a.i, &start);
    if (end)
        out->text = tf_text_commit(in->arena, start, end);
    return end != NULL;
}

/* As str() of a datetime, in UTC if it has a zone, and with nanoseconds if it has any. */
TF_ROW_OPERATOR(spell_timestamp) {
    int64_t per_day = 86400 * in->b.i, rest = in->a.i % per_day;
    char *start = NULL, *to = write_date(in->arena, in->a.i / per_day - (rest < 0), &start);
    if (!to)
        return false;
    int64_t nanos = (rest < 0 ? rest + per_day : rest) * (NANOS_A_SECOND / in->b.i), days = 0;
    tf_daytime time = tf_daytime_of(nanos / 1000, &days);
    to = write_field(write_field(to, ' ', time.hour), ':', time.minute);
    to = write_field(to, ':', time.second);
    *to = '.';
    if (nanos % NANOS_A_SECOND)
        to = tf_digits_write_fixed(to + 1, (uint32_t)time.microsecond, 6);
    if (nanos % 1000)
        to = tf_digits_write_fixed(to, (uint32_t)(nanos % 1000), 3);
    if (in->c.i)
        to = write_field(write_field(to, '+', 0), ':', 0);
    out->text = tf_text_commit(in->arena, start, to);
    return true;
}

TF_CAST_OPCODES(TF_ROWWISE_KERNEL)
