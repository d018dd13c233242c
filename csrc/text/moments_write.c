#include "text/moments.h"

#include "text/digits.h"

#include <langinfo.h>

const char tf_weekday_names[TF_WEEKDAY_NAMES][16] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                     "Friday", "Saturday", "Sunday"};
const char tf_month_names[TF_MONTH_NAMES][16] = {"January",   "February", "March",    "April",
                                                 "May",       "June",     "July",     "August",
                                                 "September", "October",  "November", "December"};

static bool locale_agrees(const char *name, int whole, int abbreviated) {
    const char *abbreviation = nl_langinfo(abbreviated);
    return strncmp(abbreviation, name, 3) == 0 && !abbreviation[3] &&
           strcmp(nl_langinfo(whole), name) == 0;
}

bool tf_locale_is_english(void) {
    bool agrees = strcmp(nl_langinfo(AM_STR), "AM") == 0 && strcmp(nl_langinfo(PM_STR), "PM") == 0;
    for (int i = 0; i < TF_WEEKDAY_NAMES; i++) /* its week starts on Sunday */
        agrees &= locale_agrees(tf_weekday_names[(i + 6) % 7], DAY_1 + i, ABDAY_1 + i);
    for (int i = 0; i < TF_MONTH_NAMES; i++)
        agrees &= locale_agrees(tf_month_names[i], MON_1 + i, ABMON_1 + i);
    return agrees;
}

/* `pad` is '0' or ' ', or 0 for none. */
TF_INLINE char *write_pair(char *to, int value, char pad) {
    unsigned tens = (unsigned)value / 10;
    *to = (char)(tens ? '0' + tens : (unsigned)pad);
    to += tens || pad;
    *to = (char)('0' + (unsigned)value % 10);
    return to + 1;
}

TF_INLINE char *write_name(char *to, const char *name, bool whole) {
    return (char *)memcpy(to, name, 16) + (whole ? strlen(name) : 3);
}

TF_INLINE char *write_fraction(char *to, int microsecond) {
    *to = '.';
    return microsecond ? tf_digits_write_fixed(to + 1, (uint32_t)microsecond, 6) : to;
}

TF_INLINE char *write_part(char *to, bool colon, int value) {
    *to = ':';
    return write_pair(to + colon, value, '0');
}

/* Of whole seconds. */
static char *write_offset(char *to, int64_t offset, bool colons) {
    int64_t days = 0;
    tf_daytime size = tf_daytime_of(offset < 0 ? -offset : offset, &days);
    *to = offset < 0 ? '-' : '+';
    to = write_part(write_pair(to + 1, size.hour, '0'), colons, size.minute);
    return size.second ? write_part(to, colons, size.second) : to;
}

/* An ISO week belongs to the year of its Thursday. */
TF_INLINE int64_t thursday_of(int64_t days) {
    return days - tf_weekday_of(days) + 3;
}

/* The directives that need more than a date's fields. */
static char *write_derived(char *to, char directive, int64_t days, bool padded) {
    int weekday = tf_weekday_of(days), from_sunday = (weekday + 1) % 7;
    char zero = padded ? '0' : '\0';
    switch (directive) {
    case 'A':
    case 'a':
        return write_name(to, tf_weekday_names[weekday], directive == 'A');
    case 'u':
    case 'w':
        return write_pair(to, directive == 'u' ? weekday + 1 : from_sunday, '\0');
    case 'U':
    case 'W':
        return write_pair(
            to, (tf_day_of_year(days) + 6 - (directive == 'U' ? from_sunday : weekday)) / 7, zero);
    case 'V':
        return write_pair(to, (tf_day_of_year(thursday_of(days)) + 6) / 7, zero);
    case 'G': {
        int year = tf_date_of(thursday_of(days)).year;
        return year < 1000 ? NULL : tf_digits_write_fixed(to, (uint32_t)year, 4);
    }
    case 'j':
        return padded ? tf_digits_write_fixed(to, (uint32_t)tf_day_of_year(days), 3)
                      : tf_digits_write_short(to, (uint32_t)tf_day_of_year(days));
    default:
        return NULL;
    }
}

typedef struct {
    int64_t days, offset;
    tf_date date;
    tf_daytime time;
} fields;

TF_INLINE char *write_field(char *to, char directive, const fields *of, bool padded) {
    char zero = padded ? '0' : '\0', space = padded ? ' ' : '\0';
    switch (directive) {
    case 'Y':
    case '4':
        if (directive == 'Y' && of->date.year < 1000)
            return NULL;
        return write_pair(write_pair(to, of->date.year / 100, '0'), of->date.year % 100, '0');
    case 'y':
        return write_pair(to, of->date.year % 100, zero);
    case 'm':
        return write_pair(to, of->date.month, zero);
    case 'B':
    case 'b':
        return write_name(to, tf_month_names[of->date.month - 1], directive == 'B');
    case 'd':
        return write_pair(to, of->date.day, zero);
    case 'e':
        return write_pair(to, of->date.day, space);
    case 'H':
        return write_pair(to, of->time.hour, zero);
    case 'k':
        return write_pair(to, of->time.hour, space);
    case 'I':
        return write_pair(to, (of->time.hour + 11) % 12 + 1, zero);
    case 'l':
        return write_pair(to, (of->time.hour + 11) % 12 + 1, space);
    case 'p':
        return (char *)memcpy(to, of->time.hour < 12 ? "AM" : "PM", 3) + 2;
    case 'M':
        return write_pair(to, of->time.minute, zero);
    case 'S':
        return write_pair(to, of->time.second, zero);
    case 'f':
        return tf_digits_write_fixed(to, (uint32_t)of->time.microsecond, 6);
    case '3':
        return tf_digits_write_fixed(to, (uint32_t)of->time.microsecond / 1000, 3);
    case '.':
        return write_fraction(to, of->time.microsecond);
    case 'z':
    case ':':
        return write_offset(to, of->offset, directive == ':');
    case '%':
        *to = '%';
        return to + 1;
    default:
        return write_derived(to, directive, of->days, padded);
    }
}

TF_INLINE bool is_in_calendar(int64_t days) {
    return days >= TF_FIRST_DAY && days <= TF_LAST_DAY;
}

bool tf_moment_write(tf_arena *arena, tf_text pattern, int64_t moment, int64_t offset,
                     tf_text *out) {
    /* Two bytes of a pattern make at most nine. */
    char *start = tf_arena_reserve(arena, 5 * pattern.size), *to = start;
    fields of = {.offset = offset};
    of.time = tf_daytime_of(moment, &of.days);
    if (!is_in_calendar(of.days))
        return false;
    of.date = tf_date_of(of.days);
    for (const char *at = pattern.bytes, *end = at + pattern.size; to && at < end; at++) {
        if (*at != '%' || at + 1 == end) {
            *to++ = *at;
            continue;
        }
        bool padded = at[1] != '-' || at + 2 == end;
        at += padded ? 1 : 2;
        to = write_field(to, *at, &of, padded);
    }
    if (to)
        *out = tf_text_commit(arena, start, to);
    return to != NULL;
}

bool tf_moment_stamp(tf_arena *arena, const tf_stamp *stamp, int64_t moment, tf_text *out) {
    int64_t days = 0;
    tf_daytime time = tf_daytime_of(moment, &days);
    tf_date date = tf_date_of(days);
    char *start = tf_arena_reserve(arena, TF_STAMP_SIZE);
    if (!start || !is_in_calendar(days) || date.year < 100 * stamp->first_century)
        return false;
    typedef uint16_t pairs __attribute__((vector_size(16)));
    pairs values = {(uint16_t)(date.year / 100), (uint16_t)(date.year % 100), (uint16_t)date.month,
                    (uint16_t)date.day,          (uint16_t)time.hour,         (uint16_t)time.minute,
                    (uint16_t)time.second};
    pairs tens = values * 103 >> 10, digits = tens | (values - 10 * tens) << 8 | 0x3030;
    memcpy(start, stamp->text, TF_STAMP_SIZE);
    for (int i = 0; i < TF_STAMP_PAIRS; i++)
        memcpy(start + stamp->places[i], &(uint16_t){digits[i]}, 2);
    *out = tf_text_commit(arena, start, start + stamp->size);
    return true;
}

bool tf_span_write(tf_arena *arena, int64_t micros, tf_text *out) {
    char *start = tf_arena_reserve(arena, sizeof "-106751992 days, 23:59:59.999999"), *to = start;
    if (!start)
        return false;
    int64_t days = 0;
    tf_daytime time = tf_daytime_of(micros, &days);
    if (days) {
        bool one = days == 1 || days == -1;
        to = tf_digits_write_signed(to, days);
        to = (char *)memcpy(to, one ? " day,  " : " days, ", 8) + 7 - one;
    }
    to = write_part(write_pair(to, time.hour, '\0'), true, time.minute);
    to = write_fraction(write_part(to, true, time.second), time.microsecond);
    *out = tf_text_commit(arena, start, to);
    return true;
}
