#include "column/arrow_format.h"

#include "text/utf8.h"

#include <stdlib.h>
#include <string.h>

/* A text that ends in a colon takes a parameter. Export uses a type's first entry. */
static const struct {
    const char *text;
    tf_arrow_format format;
} formats[] = {
    {"n", {TF_ARROW_NULL, TF_NULL, 0}},          {"b", {TF_ARROW_BITS, TF_BOOL, 0}},
    {"c", {TF_ARROW_FIXED, TF_INT8, 0}},         {"s", {TF_ARROW_FIXED, TF_INT16, 0}},
    {"i", {TF_ARROW_FIXED, TF_INT32, 0}},        {"l", {TF_ARROW_FIXED, TF_INT64, 0}},
    {"C", {TF_ARROW_FIXED, TF_UINT8, 0}},        {"S", {TF_ARROW_FIXED, TF_UINT16, 0}},
    {"I", {TF_ARROW_FIXED, TF_UINT32, 0}},       {"L", {TF_ARROW_FIXED, TF_UINT64, 0}},
    {"f", {TF_ARROW_FIXED, TF_FLOAT32, 0}},      {"g", {TF_ARROW_FIXED, TF_FLOAT64, 0}},
    {"e", {TF_ARROW_FLOAT16, TF_FLOAT32, 0}},    {"U", {TF_ARROW_BYTES, TF_STRING, 8}},
    {"u", {TF_ARROW_BYTES, TF_STRING, 4}},       {"vu", {TF_ARROW_BYTE_VIEWS, TF_STRING, 0}},
    {"Z", {TF_ARROW_BYTES, TF_BINARY, 8}},       {"z", {TF_ARROW_BYTES, TF_BINARY, 4}},
    {"vz", {TF_ARROW_BYTE_VIEWS, TF_BINARY, 0}}, {"w:", {TF_ARROW_FIXED_BYTES, TF_BINARY, 0}},
    {"tdD", {TF_ARROW_FIXED, TF_DATE, 0}},       {"tdm", {TF_ARROW_DATE64, TF_DATE, 0}},
    {"tss:", {TF_ARROW_FIXED, TF_TIMESTAMP, 0}}, {"tsm:", {TF_ARROW_FIXED, TF_TIMESTAMP, 0}},
    {"tsu:", {TF_ARROW_FIXED, TF_TIMESTAMP, 0}}, {"tsn:", {TF_ARROW_FIXED, TF_TIMESTAMP, 0}},
    {"tDs", {TF_ARROW_FIXED, TF_DURATION, 0}},   {"tDm", {TF_ARROW_FIXED, TF_DURATION, 0}},
    {"tDu", {TF_ARROW_FIXED, TF_DURATION, 0}},   {"tDn", {TF_ARROW_FIXED, TF_DURATION, 0}},
    {"tts", {TF_ARROW_FIXED, TF_CARRIED, 0}},    {"ttm", {TF_ARROW_FIXED, TF_CARRIED, 0}},
    {"ttu", {TF_ARROW_FIXED, TF_CARRIED, 0}},    {"ttn", {TF_ARROW_FIXED, TF_CARRIED, 0}},
    {"d:", {TF_ARROW_FIXED, TF_CARRIED, 0}},     {"+L", {TF_ARROW_LIST, TF_LIST, 8}},
    {"+l", {TF_ARROW_LIST, TF_LIST, 4}},         {"+vL", {TF_ARROW_LIST_VIEWS, TF_LIST, 8}},
    {"+vl", {TF_ARROW_LIST_VIEWS, TF_LIST, 4}},  {"+w:", {TF_ARROW_FIXED_LIST, TF_LIST, 0}},
    {"+m", {TF_ARROW_LIST, TF_MAP, 4}},          {"+s", {TF_ARROW_STRUCT, TF_STRUCT, 0}},
    {"+r", {TF_ARROW_RUNS, TF_NULL, 0}},
};

const char *tf_arrow_format_of(const tf_type *type) {
    if (type->id == TF_CARRIED)
        return type->format;
    int i = 0;
    while (i < TF_COUNT_OF(formats) - 1 && formats[i].format.id != type->id)
        i++;
    return formats[i + (int)type->unit].text;
}

static bool matches(const char *text, const char *entry) {
    for (; *entry && *entry == *text; entry++, text++)
        if (*entry == ':')
            return true;
    return *entry == *text;
}

static tf_status parse_size(const char *text, int64_t *size, tf_error *error) {
    const char *digits = text + strcspn(text, ":") + 1;
    char *end = NULL;
    *size = strtoll(digits, &end, 10);
    if (end == digits || *end || *size < 0 || *size > INT32_MAX)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow format '%.40s' has a bad size", text);
    return TF_OK;
}

tf_status tf_arrow_format_parse(const char *text, tf_arrow_format *format, tf_error *error) {
    for (int i = 0; i < TF_COUNT_OF(formats); i++) {
        if (!matches(text, formats[i].text))
            continue;
        *format = formats[i].format;
        if (format->layout == TF_ARROW_FIXED_BYTES || format->layout == TF_ARROW_FIXED_LIST)
            return parse_size(text, &format->size, error);
        return TF_OK;
    }
    const char *kind = strncmp(text, "+u", 2) == 0   ? "unions"
                       : strncmp(text, "ti", 2) == 0 ? "intervals"
                                                     : "values of unknown type";
    return TF_FAIL(error, TF_TYPE_ERROR,
                   "a column cannot hold Arrow %s (format '%.40s'); cast or drop them first", kind,
                   text);
}

/* The third letter of a timestamp's or a duration's format. */
static tf_unit unit_of(const char *text) {
    return (tf_unit)strcspn("smun", (char[]){text[2], '\0'});
}

static const tf_type *timestamp_type(const char *text, tf_error *error) {
    const char *zone = text + 4;
    if (tf_utf8_is_valid(zone, (int64_t)strlen(zone)))
        return tf_type_timestamp(unit_of(text), zone, error);
    tf_error_set(error, TF_VALUE_ERROR, "the name of a time zone is not valid UTF-8");
    return NULL;
}

static const tf_type *map_type(const tf_type *entry, tf_error *error) {
    if (entry->id == TF_STRUCT && entry->n_fields == 2)
        return tf_type_map(entry->fields[0].type, entry->fields[1].type, error);
    tf_error_set(error, TF_VALUE_ERROR, "the child of a map must be a struct of keys and values");
    return NULL;
}

static const tf_type *runs_type(const tf_type *ends, const tf_type *values, tf_error *error) {
    if (tf_type_is_signed(ends->id))
        return tf_type_retain(values);
    tf_error_set(error, TF_VALUE_ERROR, "run ends must be signed integers, not %s",
                 tf_type_name(ends->id));
    return NULL;
}

const tf_type *tf_arrow_format_type(const char *text, const tf_field *children, int64_t n_children,
                                    tf_error *error) {
    tf_arrow_format format;
    if (tf_arrow_format_parse(text, &format, error))
        return NULL;
    if (format.id == TF_STRUCT)
        return tf_type_struct(children, n_children, error);

    int expected = format.layout == TF_ARROW_RUNS ? 2 : format.id == TF_LIST || format.id == TF_MAP;
    if (n_children != expected) {
        tf_error_set(error, TF_VALUE_ERROR, "the Arrow format '%.40s' takes %d children, not %lld",
                     text, expected, (long long)n_children);
        return NULL;
    }
    if (format.layout == TF_ARROW_RUNS)
        return runs_type(children[0].type, children[1].type, error);
    switch (format.id) {
    case TF_TIMESTAMP:
        return timestamp_type(text, error);
    case TF_DURATION:
        return tf_type_duration(unit_of(text), error);
    case TF_CARRIED:
        return tf_type_carried(text, error);
    case TF_LIST:
        return tf_type_list(children[0].type, error);
    case TF_MAP:
        return map_type(children[0].type, error);
    default:
        return tf_type_plain(format.id);
    }
}

void tf_arrow_blame(const char *name, int depth, tf_error *error) {
    /* Inner names give way, so that the cause and the column's name always fit. */
    enum { PREFIX_SIZE = 72 };
    tf_error cause = *error;
    size_t room = sizeof cause.message - strlen(cause.message);
    if (depth == 0 || room >= 2 * (size_t)PREFIX_SIZE)
        tf_error_set(error, cause.status, "%s '%.60s': %s", depth ? "field" : "column", name,
                     cause.message);
}
