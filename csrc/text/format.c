#include "text/format.h"

#include "text/decimal.h"

#include <math.h>

enum {
    MOST_COUNT = 1 << 26, /* of a width or a precision */
    MOST_PLACES = 400,
    MOST_HEAD = 3,                 /* -0x */
    MOST_BODY = 320 + MOST_PLACES, /* the largest double has 309 digits before its point */
};

/* ---- Specs: [[fill]align][sign][z][#][0][width][grouping][.precision][type] ---- */

/* What is left out is 0, but for the fill, the alignment and a precision, which is then -1. */
typedef struct {
    uint32_t fill;
    int width, precision;
    char align, sign, grouping, type;
    bool unsigned_zero, alternate;
} format_spec;

TF_INLINE bool is_align(char byte) {
    return byte == '<' || byte == '>' || byte == '^' || byte == '=';
}

TF_INLINE char take(const char **at, const char *end, bool wanted) {
    return (char)(*at < end && wanted ? *(*at)++ : '\0');
}

TF_INLINE int take_count(const char **at, const char *end) {
    int count = 0;
    while (*at < end && tf_is_digit(**at) && count < MOST_COUNT)
        count = 10 * count + *(*at)++ - '0';
    return count;
}

/* Cheap enough to do for each row, so a computed spec costs no more than a constant one. */
TF_INLINE bool parse_spec(tf_text text, bool numeric, format_spec *spec) {
    const char *at = text.bytes, *end = at + text.size;
    int first = tf_character_size(*at);
    bool filled = first < text.size && is_align(at[first]);
    spec->fill = filled ? tf_character_read(&at) : ' ';
    spec->align = take(&at, end, is_align(*at));
    spec->sign = take(&at, end, *at == '+' || *at == '-' || *at == ' ');
    spec->unsigned_zero = take(&at, end, *at == 'z');
    spec->alternate = take(&at, end, *at == '#');
    bool zeros = take(&at, end, *at == '0' && !filled);
    if (zeros)
        spec->fill = '0';
    if (!spec->align)
        spec->align = (char)(!numeric ? '<' : zeros ? '=' : '>');
    spec->width = take_count(&at, end);
    spec->grouping = take(&at, end, *at == ',' || *at == '_');
    spec->precision = -1;
    if (take(&at, end, *at == '.' && at + 1 < end && tf_is_digit(at[1])))
        spec->precision = take_count(&at, end);
    spec->type = take(&at, end, *at != '\0');
    return at == end && spec->width < MOST_COUNT && spec->precision < MOST_COUNT;
}

/* ---- Padding and grouping ---- */

/* Writes nothing for a count below one. */
TF_INLINE char *repeat(char *to, uint32_t point, int64_t count) {
    if (count <= 0)
        return to;
    if (point < 0x80 && count <= 32)
        return (char *)memset(to, (int)point, 32) + count;
    while (count-- > 0)
        to = tf_character_write(to, point);
    return to;
}

/* What goes before an aligned value, of all the padding. */
TF_INLINE int64_t padding_before(const format_spec *spec, int64_t padding) {
    return spec->align == '>' ? padding : spec->align == '^' ? padding / 2 : 0;
}

/*
 * A formatted number. Its body is ASCII, and starts with `n_whole` digits that may be grouped.
 * It lies in the arena's reservation, after room for a sign and a prefix.
 */
typedef struct {
    bool negative;
    char base; /* the letter of a prefix such as 0x, or 0 */
    tf_text body;
    int64_t n_whole;
    int group;
} numeral;

/* Writes the whole digits, with zeros before them to make `count`. */
static char *write_groups(char *to, const numeral *number, int64_t count, char separator) {
    const char *digits = number->body.bytes;
    int64_t left = number->group == 3 ? (count - 1) % 3 + 1 : (count - 1) % 4 + 1;
    for (int64_t i = number->n_whole - count; i < number->n_whole; i++, left--) {
        if (left == 0) {
            *to++ = separator;
            left = number->group;
        }
        *to++ = (char)(i < 0 ? '0' : digits[i]);
    }
    return to;
}

/* The sign and the prefix go just before the body. */
TF_INLINE tf_text write_head(const format_spec *spec, numeral number) {
    char *start = (char *)number.body.bytes;
    if (number.base) {
        *--start = number.base;
        *--start = '0';
    }
    start[-1] = (char)(number.negative ? '-' : spec->sign);
    start -= number.negative | (spec->sign == '+') | (spec->sign == ' ');
    return (tf_text){start, number.body.bytes - start};
}

TF_INLINE bool finish(tf_arena *arena, const format_spec *spec, numeral number, tf_text *out) {
    tf_text head = write_head(spec, number);
    *out = tf_text_commit(arena, head.bytes, (char *)number.body.bytes + number.body.size);
    int64_t size = out->size, n_grouped = 0;
    if (size >= spec->width && !spec->grouping)
        return true;
    if (spec->grouping && number.n_whole) {
        /* Zeros that pad are grouped too, and never start with a separator. */
        int64_t room = spec->width - size + number.n_whole;
        n_grouped = number.n_whole;
        if (spec->fill == '0' && spec->align == '=')
            n_grouped = tf_max(n_grouped, room - (room - 1) / (number.group + 1));
        size += n_grouped - number.n_whole;
        size += number.group == 3 ? (n_grouped - 1) / 3 : (n_grouped - 1) / 4;
    }
    int64_t padding = tf_max(spec->width - size, 0), before = padding_before(spec, padding);
    int64_t within = spec->align == '=' ? padding : 0;
    char *start = tf_arena_reserve(arena, size + 4 * padding);
    if (!start)
        return false;
    char *to = repeat(start, spec->fill, before);
    to = repeat(tf_text_write(to, head), spec->fill, within);
    if (n_grouped) {
        to = write_groups(to, &number, n_grouped, spec->grouping);
        number.body =
            (tf_text){number.body.bytes + number.n_whole, number.body.size - number.n_whole};
    }
    to = tf_text_write(to, number.body);
    *out = tf_text_commit(arena, start, repeat(to, spec->fill, padding - before - within));
    return true;
}

/* ---- Texts ---- */

static bool pad_text(tf_arena *arena, const format_spec *spec, tf_text value, tf_text *out) {
    int64_t length = 0, size = 0, wanted = spec->precision < 0 ? spec->width : spec->precision;
    for (; length < wanted && size < value.size; length++)
        size += tf_character_size(value.bytes[size]);
    *out = (tf_text){value.bytes, spec->precision < 0 ? value.size : size};
    int64_t padding = spec->width - length, before = padding_before(spec, padding);
    if (padding <= 0)
        return true;
    char *start = tf_arena_reserve(arena, size + 4 * padding);
    if (!start)
        return false;
    char *to = tf_text_write(repeat(start, spec->fill, before), *out);
    *out = tf_text_commit(arena, start, repeat(to, spec->fill, padding - before));
    return true;
}

TF_INLINE bool is_for_numbers(const format_spec *spec) {
    return spec->sign || spec->unsigned_zero || spec->alternate || spec->grouping;
}

bool tf_format_text(tf_arena *arena, tf_text value, tf_text spec, tf_text *out) {
    format_spec parsed;
    if (!parse_spec(spec, false, &parsed) || is_for_numbers(&parsed) || parsed.align == '=')
        return false;
    return (!parsed.type || parsed.type == 's') && pad_text(arena, &parsed, value, out);
}

/* ---- Floats ---- */

/* The decimal's digits from position `first` up to `last`, with zeros where it has none. */
TF_INLINE char *write_span(char *to, const tf_decimal *decimal, int first, int last) {
    to = repeat(to, '0', tf_min(last, 0) - first);
    int64_t from = tf_max(first, 0), until = tf_min(last, decimal->count);
    if (from < until)
        to = tf_text_write(to, (tf_text){decimal->digits + from, until - from});
    return repeat(to, '0', last - tf_max(from, until));
}

/* How digits are laid out: with an `exponent` letter, one of them is before the point. */
typedef struct {
    int places;
    char exponent;
    bool keeps_point;
} layout;

TF_INLINE char *write_decimal(char *to, const tf_decimal *decimal, layout how) {
    int point = how.exponent ? 1 : decimal->point;
    *to = '0';
    to = point > 0 ? write_span(to, decimal, 0, point) : to + 1;
    *to = '.';
    to = write_span(to + (how.places || how.keeps_point), decimal, point, point + how.places);
    if (!how.exponent)
        return to;
    int power = decimal->point - 1;
    uint32_t size = (uint32_t)(power < 0 ? -power : power);
    *to++ = how.exponent;
    *to++ = power < 0 ? '-' : '+';
    return tf_digits_write_fixed(to, size, size < 100 ? 2 : 3);
}

/* Of `shown` digits: positional, with `least_places`, from 0.0001 to `most_whole` digits. */
TF_INLINE layout general_layout(const tf_decimal *decimal, int shown, int most_whole,
                                int least_places, char exponent) {
    if (decimal->point <= -4 || decimal->point > most_whole)
        return (layout){shown - 1, exponent, false};
    return (layout){(int)tf_max(shown - decimal->point, least_places), '\0', false};
}

TF_INLINE layout shortest_layout(tf_decimal *decimal, double value) {
    tf_decimal_shortest(decimal, value);
    return general_layout(decimal, decimal->count, 16, 1, 'e');
}

TF_INLINE char *write_unbounded(char *to, double value, bool capitals) {
    const char *word = isnan(value) ? (capitals ? "NAN" : "nan") : (capitals ? "INF" : "inf");
    return (char *)memcpy(to, word, 4) + 3;
}

/*
 * Most data has few digits. If 15 of them read back as the value, they are the only 15 that do.
 * Returns NULL for any other value.
 */
TF_INLINE char *write_everyday(char *to, double size) {
    const uint64_t scale = 10000000;
    if (!(size < 1e8 && (size >= 1e-4 || size == 0)))
        return NULL;
    int64_t digits = (int64_t)(size * (double)scale + 0x1p52 - 0x1p52); /* rounded */
    if ((double)digits / (double)scale != size)
        return NULL;
    to = tf_digits_write_short(to, (uint32_t)((uint64_t)digits / scale));
    uint64_t fraction = tf_digits_spread((uint32_t)((uint64_t)digits % scale));
    tf_digits_put(to, fraction, 8);
    *to = '.';
    return to + 8 - __builtin_clzll(fraction | 0x100) / 8;
}

char *tf_float_repr(char *to, double value) {
    *to = '-';
    to += (signbit(value) != 0) & !isnan(value);
    char *end = write_everyday(to, fabs(value));
    if (end)
        return end;
    if (TF_UNLIKELY(!isfinite(value)))
        return write_unbounded(to, value, false);
    tf_decimal decimal;
    layout how = shortest_layout(&decimal, value);
    return write_decimal(to, &decimal, how);
}

TF_INLINE bool is_float_type(char type) {
    return type == '%' || ((type | 0x20) >= 'e' && (type | 0x20) <= 'g');
}

TF_INLINE layout round_for(const format_spec *spec, double value, tf_decimal *decimal) {
    int precision = spec->precision < 0 ? 6 : spec->precision;
    switch (spec->type) {
    case 'f':
    case 'F':
    case '%':
        tf_decimal_to_places(decimal, value, precision);
        return (layout){precision, '\0', false};
    case 'e':
    case 'E':
        tf_decimal_to_digits(decimal, value, precision + 1);
        return (layout){precision, spec->type, false};
    default:
        if (!spec->type && spec->precision < 0)
            return shortest_layout(decimal, value);
        precision += precision == 0;
        tf_decimal_to_digits(decimal, value, precision);
        /* Without a type, a whole number keeps a place, which counts as one of its digits. */
        return general_layout(decimal, spec->alternate ? precision : decimal->count,
                              precision - !spec->type, !spec->type, spec->type == 'G' ? 'E' : 'e');
    }
}

static bool format_real(tf_arena *arena, const format_spec *spec, double value, tf_text *out) {
    char *room = tf_arena_reserve(arena, MOST_HEAD + MOST_BODY);
    if (!room || spec->precision > MOST_PLACES)
        return false;
    if (spec->type == '%')
        value *= 100;
    char *body = room + MOST_HEAD, *end = NULL;
    numeral number = {.negative = signbit(value) && !isnan(value), .group = 3};
    if (isfinite(value)) {
        tf_decimal decimal;
        layout how = round_for(spec, value, &decimal);
        how.keeps_point = spec->alternate;
        end = write_decimal(body, &decimal, how);
        number.n_whole = how.exponent ? 1 : tf_max(decimal.point, 1);
        number.negative &= !(spec->unsigned_zero && decimal.digits[0] == '0');
    } else {
        end = write_unbounded(body, value, spec->type >= 'E' && spec->type <= 'G');
    }
    *end = '%';
    number.body = (tf_text){body, end - body + (spec->type == '%')};
    return finish(arena, spec, number, out);
}

bool tf_format_float(tf_arena *arena, double value, tf_text spec, tf_text *out) {
    format_spec parsed;
    return parse_spec(spec, true, &parsed) && (!parsed.type || is_float_type(parsed.type)) &&
           format_real(arena, &parsed, value, out);
}

/* ---- Integers ---- */

/* In base 2^bits. */
static char *write_bits(char *to, uint64_t value, int bits, bool capitals) {
    const char *digits = capitals ? "0123456789ABCDEF" : "0123456789abcdef";
    for (int shift = (tf_bit_length(value | 1) - 1) / bits * bits; shift >= 0; shift -= bits)
        *to++ = digits[value >> shift & ((1U << bits) - 1)];
    return to;
}

static bool format_character(tf_arena *arena, const format_spec *spec, int64_t point,
                             tf_text *out) {
    bool encodes = point >= 0 && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
    char *start = tf_arena_reserve(arena, 4);
    if (!start || !encodes || is_for_numbers(spec) || spec->precision >= 0)
        return false;
    format_spec aligned = *spec;
    if (aligned.align == '=')
        aligned.align = '>';
    tf_text character = tf_text_commit(arena, start, tf_character_write(start, (uint32_t)point));
    return pad_text(arena, &aligned, character, out);
}

bool tf_format_int(tf_arena *arena, int64_t value, tf_text spec, bool printf_style, tf_text *out) {
    format_spec parsed;
    if (!parse_spec(spec, true, &parsed))
        return false;
    char type = parsed.type;
    if (is_float_type(type))
        return format_real(arena, &parsed, (double)value, out);
    if (type == 'c')
        return format_character(arena, &parsed, value, out);
    int bits = type == 'b' ? 1 : type == 'o' ? 3 : type == 'x' || type == 'X' ? 4 : 0;
    if ((bits ? parsed.grouping == ',' : type && type != 'd') || parsed.unsigned_zero ||
        parsed.precision > (printf_style ? MOST_PLACES : -1))
        return false;

    char *room = tf_arena_reserve(arena, MOST_HEAD + MOST_BODY);
    if (!room)
        return false;
    char *start = room + MOST_HEAD + tf_max(parsed.precision, 0);
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    char *end = bits ? write_bits(start, size, bits, type == 'X') : tf_digits_write(start, size);
    while (end - start < parsed.precision)
        *--start = '0';
    numeral number = {.negative = value < 0,
                      .base = (char)(bits && parsed.alternate ? type : '\0'),
                      .body = {start, end - start},
                      .n_whole = end - start,
                      .group = bits ? 4 : 3};
    return finish(arena, &parsed, number, out);
}
