/* Column types: immutable, reference-counted trees. Every type can hold nulls. */
#ifndef TF_COLUMN_TYPE_H
#define TF_COLUMN_TYPE_H

#include "base/memory.h"
#include "column/type_id.h"

typedef enum { TF_SECOND, TF_MILLISECOND, TF_MICROSECOND, TF_NANOSECOND } tf_unit;

/* Deeper types are refused, which bounds every recursion over types and columns. */
enum { TF_TYPE_MOST_DEPTH = 64 };

/* Of all levels together. Parts may be shared, so depth alone would allow a walk of 2^64 steps. */
enum { TF_TYPE_MOST_FIELDS = 1000000 };

typedef struct tf_type tf_type;

typedef struct {
    const char *name; /* UTF-8, followed by a NUL; it may hold NULs too */
    int64_t name_size;
    const tf_type *type;
} tf_field;

struct tf_type {
    tf_refcount refs; /* unused by the types without parameters, which are static */
    tf_type_id id;
    int width;            /* bytes per value; 0 unless the type has a fixed width of whole bytes */
    int depth;            /* 0 unless nested */
    int all_fields;       /* its own, and those of each field's type in turn */
    tf_unit unit;         /* of a timestamp, a duration or a carried time */
    int precision, scale; /* of a carried decimal; a time has precision 0 */
    const char *zone;     /* of a timestamp, or NULL */
    const char *format;   /* of a carried type: its Arrow format string */
    int64_t n_fields;
    const tf_field *fields;
};

/* A type without parameters. It need not be retained or released, though it may be. */
const tf_type *tf_type_plain(tf_type_id id);

/* These copy their text and retain their types. They return NULL on failure, which for a struct
 * includes a repeated name. */
const tf_type *tf_type_timestamp(tf_unit unit, const char *zone, tf_error *error);
const tf_type *tf_type_duration(tf_unit unit, tf_error *error);
const tf_type *tf_type_carried(const char *format, tf_error *error);
const tf_type *tf_type_list(const tf_type *item, tf_error *error);
const tf_type *tf_type_map(const tf_type *key, const tf_type *value, tf_error *error);
const tf_type *tf_type_struct(const tf_field *fields, int64_t n_fields, tf_error *error);

/* Fails if a type, or a frame, may not have so many fields. */
tf_status tf_type_check_fields(int64_t all_fields, tf_error *error);

/* Both accept NULL. */
const tf_type *tf_type_retain(const tf_type *type);
void tf_type_release(const tf_type *type);

bool tf_type_equal(const tf_type *a, const tf_type *b);

/* For messages: "int64", "Timestamp", "List" and so on, without parameters. */
const char *tf_type_name(tf_type_id id);

#endif
