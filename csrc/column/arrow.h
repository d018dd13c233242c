/* Columns to and from Arrow's C interfaces. A frame travels as a struct column. */
#ifndef TF_COLUMN_ARROW_H
#define TF_COLUMN_ARROW_H

#include "column/arrow_abi.h"
#include "column/column.h"

/* Which field of a struct holds row labels. That field's metadata says so. */
typedef struct {
    int64_t field; /* -1 if none does */
    bool named;    /* false if the field's name was made up for the journey */
} tf_arrow_labels;

#define TF_ARROW_NO_LABELS ((tf_arrow_labels){.field = -1})

/* The type that import gives to arrays of this schema, which stays the caller's. */
const tf_type *tf_arrow_import_schema(const struct ArrowSchema *schema, tf_arrow_labels *labels,
                                      tf_error *error);

/*
 * Checks an array and makes a column of it, sharing buffers where the layouts agree. `type` is
 * what `schema` imported as. Takes over `array`, on failure too; it is released with the last
 * shared buffer, on any thread.
 */
tf_column *tf_arrow_import_array(const struct ArrowSchema *schema, const tf_type *type,
                                 struct ArrowArray *array, tf_error *error);

/* Reads a stream to its end and releases it, on failure too. A single chunk is shared. */
tf_column *tf_arrow_import_stream(struct ArrowArrayStream *stream, tf_arrow_labels *labels,
                                  tf_error *error);

/* These fill `out`, which the caller then owns. After a failure it needs no release. */
tf_status tf_arrow_export_schema(const tf_type *type, tf_arrow_labels labels,
                                 struct ArrowSchema *out, tf_error *error);
tf_status tf_arrow_export_array(const tf_column *column, struct ArrowArray *out, tf_error *error);
tf_status tf_arrow_export_stream(const tf_column *column, tf_arrow_labels labels,
                                 struct ArrowArrayStream *out, tf_error *error);

#endif
