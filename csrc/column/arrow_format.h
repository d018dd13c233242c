/* Arrow's format strings: the layout that each one names, and the type that holds it here. */
#ifndef TF_COLUMN_ARROW_FORMAT_H
#define TF_COLUMN_ARROW_FORMAT_H

#include "column/type.h"

typedef enum {
    TF_ARROW_NULL,
    TF_ARROW_BITS,
    TF_ARROW_FIXED, /* values just as a column holds them */
    TF_ARROW_FLOAT16,
    TF_ARROW_DATE64,
    TF_ARROW_BYTES,
    TF_ARROW_FIXED_BYTES,
    TF_ARROW_BYTE_VIEWS,
    TF_ARROW_LIST, /* maps too */
    TF_ARROW_FIXED_LIST,
    TF_ARROW_LIST_VIEWS,
    TF_ARROW_STRUCT,
    TF_ARROW_RUNS, /* has the type of its second child */
} tf_arrow_layout;

typedef struct {
    tf_arrow_layout layout;
    tf_type_id id;
    int64_t size; /* the bytes in an offset, or the length of every row of a fixed-size layout */
} tf_arrow_format;

/* A TF_TYPE_ERROR for a format that no column can hold. */
tf_status tf_arrow_format_parse(const char *text, tf_arrow_format *format, tf_error *error);

/* The type of an array with this format and these children. */
const tf_type *tf_arrow_format_type(const char *text, const tf_field *children, int64_t n_children,
                                    tf_error *error);

/* The format that a type is exported with. A timestamp's zone, if any, has to be appended. */
const char *tf_arrow_format_of(const tf_type *type);

/* Puts the name of a struct's field before the message: as a column's, if `depth` is 0. */
TF_COLD void tf_arrow_blame(const char *name, int depth, tf_error *error);

#endif
