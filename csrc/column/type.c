#include "column/type.h"

#include <stdlib.h>
#include <string.h>

const tf_type *tf_type_plain(tf_type_id id) {
    static const tf_type types[] = {
        {.id = TF_NULL},
        {.id = TF_BOOL},
        {.id = TF_INT8, .width = 1},
        {.id = TF_INT16, .width = 2},
        {.id = TF_INT32, .width = 4},
        {.id = TF_INT64, .width = 8},
        {.id = TF_UINT8, .width = 1},
        {.id = TF_UINT16, .width = 2},
        {.id = TF_UINT32, .width = 4},
        {.id = TF_UINT64, .width = 8},
        {.id = TF_FLOAT32, .width = 4},
        {.id = TF_FLOAT64, .width = 8},
        {.id = TF_STRING},
        {.id = TF_BINARY},
        {.id = TF_DATE, .width = 4},
    };
    assert(id < TF_TIMESTAMP && types[id].id == id);
    return &types[id];
}

const char *tf_type_name(tf_type_id id) {
    static const char *const names[] = {
        "null",   "boolean",   "int8",     "int16",   "int32",   "int64",  "uint8",
        "uint16", "uint32",    "uint64",   "float32", "float64", "string", "binary",
        "date",   "Timestamp", "Duration", "Carried", "List",    "Map",    "Struct",
    };
    _Static_assert(TF_COUNT_OF(names) == TF_STRUCT + 1, "one name a type");
    return names[id];
}

/* One block: | type | fields | text | */
static tf_type *type_new(tf_type_id id, int width, int64_t n_fields, int64_t text_size,
                         tf_error *error) {
    int64_t size = (int64_t)sizeof(tf_type) + n_fields * (int64_t)sizeof(tf_field) + text_size;
    tf_type *type = tf_alloc(1, size, error);
    if (type)
        *type = (tf_type){.refs = 1, .id = id, .width = width, .n_fields = n_fields};
    return type;
}

const tf_type *tf_type_timestamp(tf_unit unit, const char *zone, tf_error *error) {
    size_t size = zone && *zone ? strlen(zone) + 1 : 0;
    tf_type *type = type_new(TF_TIMESTAMP, 8, 0, (int64_t)size, error);
    if (!type)
        return NULL;
    type->unit = unit;
    type->zone = size ? memcpy(type + 1, zone, size) : NULL;
    return type;
}

const tf_type *tf_type_duration(tf_unit unit, tf_error *error) {
    tf_type *type = type_new(TF_DURATION, 8, 0, 0, error);
    if (type)
        type->unit = unit;
    return type;
}

/* Reads a small integer, which may be negative, that follows `separator`. */
static bool read_parameter(const char **text, char separator, long *value) {
    const char *start = *text + 1;
    if (**text != separator || !(*start == '-' || (*start >= '0' && *start <= '9')))
        return false;
    char *end = NULL;
    *value = strtol(start, &end, 10);
    *text = end;
    return end != start && *value > -1000000 && *value < 1000000;
}

/* "d:precision,scale" or "d:precision,scale,bits". */
static bool parse_decimal(const char *format, tf_type *type) {
    long precision = 0, scale = 0, bits = 128;
    const char *text = format + 1;
    if (format[0] != 'd' || !read_parameter(&text, ':', &precision) ||
        !read_parameter(&text, ',', &scale) || (*text && !read_parameter(&text, ',', &bits)) ||
        *text)
        return false;
    long most_digits = bits == 32 ? 9 : bits == 64 ? 18 : bits == 128 ? 38 : bits == 256 ? 76 : 0;
    type->width = (int)(bits / 8);
    type->precision = (int)precision;
    type->scale = (int)scale;
    return precision >= 1 && precision <= most_digits;
}

static bool parse_time(const char *format, tf_type *type) {
    static const char *const formats[] = {"tts", "ttm", "ttu", "ttn"};
    for (int unit = 0; unit < TF_COUNT_OF(formats); unit++) {
        if (strcmp(format, formats[unit]) == 0) {
            type->unit = (tf_unit)unit;
            type->width = unit <= TF_MILLISECOND ? 4 : 8;
            return true;
        }
    }
    return false;
}

const tf_type *tf_type_carried(const char *format, tf_error *error) {
    size_t size = strlen(format) + 1;
    tf_type *type = type_new(TF_CARRIED, 0, 0, (int64_t)size, error);
    if (!type)
        return NULL;
    type->format = memcpy(type + 1, format, size);
    if (parse_time(format, type) || parse_decimal(format, type))
        return type;
    tf_free(type);
    tf_error_set(error, TF_VALUE_ERROR, "'%.100s' is not the Arrow format of a decimal or a time",
                 format);
    return NULL;
}

tf_status tf_type_check_fields(int64_t all_fields, tf_error *error) {
    if (all_fields <= TF_TYPE_MOST_FIELDS)
        return TF_OK;
    return TF_FAIL(error, TF_VALUE_ERROR,
                   "a frame or a type may have at most %d columns and fields; "
                   "hold long sequences as rows or as lists",
                   TF_TYPE_MOST_FIELDS);
}

static const tf_type *nested_new(tf_type_id id, const tf_field *fields, int64_t n_fields,
                                 tf_error *error) {
    int64_t text_size = 0, depth = 1, all_fields = n_fields;
    for (int64_t i = 0; i < n_fields; i++) {
        text_size += fields[i].name_size + 1;
        depth = tf_max(depth, fields[i].type->depth + 1);
        all_fields += fields[i].type->all_fields;
    }
    if (depth > TF_TYPE_MOST_DEPTH) {
        tf_error_set(error, TF_VALUE_ERROR, "a type may be nested at most %d levels deep",
                     TF_TYPE_MOST_DEPTH);
        return NULL;
    }
    if (tf_type_check_fields(all_fields, error))
        return NULL;
    tf_type *type = type_new(id, 0, n_fields, text_size, error);
    if (!type)
        return NULL;
    tf_field *copies = (tf_field *)(type + 1);
    char *text = (char *)(copies + n_fields);
    for (int64_t i = 0; i < n_fields; i++) {
        int64_t size = fields[i].name_size;
        copies[i] = (tf_field){text, size, tf_type_retain(fields[i].type)};
        if (size > 0)
            memcpy(text, fields[i].name, (size_t)size);
        text[size] = '\0';
        text += size + 1;
    }
    type->depth = (int)depth;
    type->all_fields = (int)all_fields;
    type->fields = copies;
    return type;
}

const tf_type *tf_type_list(const tf_type *item, tf_error *error) {
    return nested_new(TF_LIST, &(tf_field){"item", 4, item}, 1, error);
}

const tf_type *tf_type_map(const tf_type *key, const tf_type *value, tf_error *error) {
    const tf_field pair[] = {{"key", 3, key}, {"value", 5, value}};
    const tf_type *entry = nested_new(TF_STRUCT, pair, 2, error);
    const tf_type *map =
        entry ? nested_new(TF_MAP, &(tf_field){"entries", 7, entry}, 1, error) : NULL;
    tf_type_release(entry);
    return map;
}

static int compare_names(const void *left, const void *right) {
    const tf_field *a = left, *b = right;
    if (a->name_size != b->name_size)
        return a->name_size < b->name_size ? -1 : 1;
    return a->name_size ? memcmp(a->name, b->name, (size_t)a->name_size) : 0;
}

static tf_status check_distinct(const tf_field *fields, int64_t n_fields, tf_error *error) {
    tf_field *sorted = tf_alloc(n_fields, sizeof *sorted, error);
    if (!sorted)
        return TF_MEMORY_ERROR;
    memcpy(sorted, fields, (size_t)n_fields * sizeof *sorted);
    qsort(sorted, (size_t)n_fields, sizeof *sorted, compare_names);
    tf_status status = TF_OK;
    for (int64_t i = 1; i < n_fields && !status; i++)
        if (compare_names(&sorted[i - 1], &sorted[i]) == 0)
            status = TF_FAIL(error, TF_VALUE_ERROR, "duplicate name '%.*s': names must be distinct",
                             (int)tf_min(sorted[i].name_size, 200), sorted[i].name);
    tf_free(sorted);
    return status;
}

const tf_type *tf_type_struct(const tf_field *fields, int64_t n_fields, tf_error *error) {
    if (n_fields > 1 && check_distinct(fields, n_fields, error))
        return NULL;
    return nested_new(TF_STRUCT, fields, n_fields, error);
}

const tf_type *tf_type_retain(const tf_type *type) {
    if (type && type->id >= TF_TIMESTAMP)
        tf_refcount_increment((tf_refcount *)&type->refs);
    return type;
}

void tf_type_release(const tf_type *type) {
    if (!type || type->id < TF_TIMESTAMP || !tf_refcount_decrement((tf_refcount *)&type->refs))
        return;
    for (int64_t i = 0; i < type->n_fields; i++)
        tf_type_release(type->fields[i].type);
    tf_free((void *)type);
}

bool tf_type_equal(const tf_type *a, const tf_type *b) {
    if (a == b)
        return true;
    /* Carried types compare by meaning: "d:9,2" and "d:9,2,128" are the same. */
    if (a->id != b->id || a->width != b->width || a->unit != b->unit ||
        a->precision != b->precision || a->scale != b->scale || a->n_fields != b->n_fields)
        return false;
    if (a->zone && b->zone ? strcmp(a->zone, b->zone) != 0 : a->zone != b->zone)
        return false;
    for (int64_t i = 0; i < a->n_fields; i++)
        if (compare_names(&a->fields[i], &b->fields[i]) != 0 ||
            !tf_type_equal(a->fields[i].type, b->fields[i].type))
            return false;
    return true;
}
