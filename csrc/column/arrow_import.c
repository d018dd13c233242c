/*
 * ArrowArray to columns. Only the rows in use are read, and the columns made have no offset.
 * The interface does not give the sizes of buffers, so those alone are taken on trust.
 */
#include "column/arrow.h"

#include "column/arrow_decode.h"
#include "column/arrow_format.h"
#include "column/copy.h"
#include "column/share.h"
#include "column/validate.h"

/* Some rows of one array in the tree. */
typedef struct {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    const tf_type *type;
    int64_t start, length; /* `start` does not include the array's own offset */
    tf_buffer *owner;      /* of the whole tree */
    int depth;
} source;

static tf_column *import(const source *from, tf_error *error);

static source child_rows(const source *parent, int64_t i, const tf_type *type, int64_t start,
                         int64_t length) {
    return (source){parent->schema->children[i],
                    parent->array->children[i],
                    type,
                    start,
                    length,
                    parent->owner,
                    parent->depth + 1};
}

static tf_column *import_whole(source from, tf_error *error) {
    from.length = from.array ? from.array->length : 0;
    return import(&from, error);
}

static int64_t first_row(const source *from) {
    return from->array->offset + from->start;
}

/* Where the first row is in buffer `i`, which has `width` bytes a row. */
static const char *rows_in(const source *from, int i, int64_t width) {
    const char *buffer = from->array->buffers[i];
    return buffer ? buffer + first_row(from) * width : NULL;
}

static tf_status check_buffers(const source *from, tf_arrow_format format, tf_error *error) {
    const struct ArrowArray *array = from->array;
    tf_arrow_layout layout = format.layout;
    int64_t expected = 2;
    if (layout == TF_ARROW_NULL || layout == TF_ARROW_RUNS)
        expected = array->n_buffers == 1; /* none, but some producers send an unused bitmap */
    else if (layout == TF_ARROW_STRUCT || layout == TF_ARROW_FIXED_LIST)
        expected = 1;
    else if (layout == TF_ARROW_BYTES || layout == TF_ARROW_LIST_VIEWS)
        expected = 3;
    else if (layout == TF_ARROW_BYTE_VIEWS)
        expected = tf_max(array->n_buffers, 3);
    if (array->n_buffers != expected)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "the Arrow format '%.40s' takes %lld buffers, not %lld",
                       from->schema->format, (long long)expected, (long long)array->n_buffers);
    if (from->length == 0 || layout == TF_ARROW_NULL || layout == TF_ARROW_RUNS)
        return TF_OK;

    /* Only a buffer that may have no bytes may be absent. */
    bool second = expected > 1 && !(layout == TF_ARROW_FIXED_BYTES && format.size == 0);
    bool last = layout == TF_ARROW_LIST_VIEWS || expected > 3;
    if (!array->buffers || (second && !array->buffers[1]) ||
        (last && !array->buffers[expected - 1]))
        return TF_FAIL(error, TF_VALUE_ERROR, "a buffer of the Arrow array is missing");
    if (array->null_count > 0 && !array->buffers[0])
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow array has nulls but no validity buffer");
    return TF_OK;
}

static tf_status check_array(const source *from, tf_arrow_format format, tf_error *error) {
    const struct ArrowArray *array = from->array;
    if (!array || !array->release)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow array is missing or already released");
    int64_t most = TF_COLUMN_MOST_ROWS / tf_max(format.size, 1);
    if (array->length < 0 || array->offset < 0 || array->length > most - array->offset)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "an Arrow array cannot have length %lld at offset %lld",
                       (long long)array->length, (long long)array->offset);
    if (from->start + from->length > array->length)
        return TF_FAIL(error, TF_VALUE_ERROR, "a child array has %lld rows, but needs %lld",
                       (long long)array->length, (long long)(from->start + from->length));
    int64_t n_children = array->children ? array->n_children : 0;
    if (n_children != from->schema->n_children)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "the Arrow array has %lld children, but its schema has %lld",
                       (long long)n_children, (long long)from->schema->n_children);
    if (!array->dictionary != !from->schema->dictionary)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "only one of the Arrow array and its schema has a dictionary");
    return check_buffers(from, format, error);
}

static tf_status import_validity(const source *from, tf_column *result, tf_error *error) {
    /* The bitmap is the truth: the null count may be unknown, or count other rows. */
    tf_buffer *validity = NULL;
    if (from->array->buffers[0])
        TF_TRY(tf_share_bits(from->owner, from->array->buffers[0], first_row(from), from->length,
                             &validity, error));
    tf_column_set_validity(result, validity);
    return TF_OK;
}

/* Gives the first and last offsets as they came. With `rebase`, the column's start at 0. */
static tf_status import_offsets(const source *from, int64_t width, bool rebase, tf_column *result,
                                int64_t ends[2], tf_error *error) {
    const char *offsets = rows_in(from, 1, width);
    for (int i = 0; i < 2; i++) {
        int32_t narrow;
        memcpy(width == 4 ? (void *)&narrow : &ends[i], offsets + i * from->length * width,
               (size_t)width);
        ends[i] = width == 4 ? narrow : ends[i];
    }
    if (ends[0] < 0 || ends[1] < ends[0])
        return TF_FAIL(error, TF_VALUE_ERROR, "offsets cannot run from %lld to %lld",
                       (long long)ends[0], (long long)ends[1]);
    return tf_share_offsets(from->owner, offsets, from->length + 1, width, rebase ? ends[0] : 0,
                            &result->values, error);
}

static tf_status import_bytes(const source *from, int64_t width, tf_column *result,
                              tf_error *error) {
    int64_t ends[2];
    const void *data = from->array->buffers[2];
    TF_TRY(import_offsets(from, width, false, result, ends, error));
    if (!data && ends[1] > 0)
        return TF_FAIL(error, TF_VALUE_ERROR, "a buffer of the Arrow array is missing");
    return tf_share_bytes(from->owner, data, ends[1], 1, &result->data, error);
}

static tf_status import_child(const source *from, int64_t i, int64_t start, int64_t length,
                              tf_column *result, tf_error *error) {
    source child = child_rows(from, i, result->type->fields[i].type, start, length);
    result->children[i] = import(&child, error);
    if (result->children[i])
        return TF_OK;
    if (result->type->id == TF_STRUCT)
        tf_arrow_blame(result->type->fields[i].name, from->depth, error);
    return error->status;
}

static tf_status import_list(const source *from, int64_t width, tf_column *result,
                             tf_error *error) {
    int64_t ends[2];
    TF_TRY(import_offsets(from, width, true, result, ends, error));
    return import_child(from, 0, ends[0], ends[1] - ends[0], result, error);
}

static tf_status import_list_views(const source *from, int64_t width, tf_column *result,
                                   tf_error *error) {
    tf_column *items = import_whole(child_rows(from, 0, result->type->fields[0].type, 0, 0), error);
    tf_buffer *starts = NULL, *sizes = NULL;
    bool failed =
        !items ||
        tf_share_offsets(from->owner, rows_in(from, 1, width), from->length, width, 0, &starts,
                         error) ||
        tf_share_offsets(from->owner, rows_in(from, 2, width), from->length, width, 0, &sizes,
                         error) ||
        tf_decode_list_views(result, tf_buffer_host(starts), tf_buffer_host(sizes), items, error);
    tf_buffer_release(sizes);
    tf_buffer_release(starts);
    tf_column_release(items);
    return failed ? error->status : TF_OK;
}

static tf_status import_byte_views(const source *from, tf_column *result, tf_error *error) {
    const void *const *buffers = from->array->buffers;
    int64_t n_buffers = from->array->n_buffers;
    tf_byte_views views = {rows_in(from, 1, 16), buffers + 2, buffers[n_buffers - 1],
                           n_buffers - 3};
    return tf_decode_byte_views(result, &views, error);
}

static tf_status import_values(const source *from, tf_arrow_format format, tf_column *result,
                               tf_error *error) {
    int64_t first = first_row(from), length = from->length;
    int64_t size = format.size, width = result->type->width;
    switch (format.layout) {
    case TF_ARROW_BITS:
        return tf_share_bits(from->owner, from->array->buffers[1], first, length, &result->values,
                             error);
    case TF_ARROW_FIXED:
        return tf_share_bytes(from->owner, rows_in(from, 1, width), length * width,
                              tf_column_alignment(result->type), &result->values, error);
    case TF_ARROW_FLOAT16:
        return tf_decode_float16(result, rows_in(from, 1, 2), error);
    case TF_ARROW_DATE64:
        return tf_decode_date64(result, rows_in(from, 1, 8), error);
    case TF_ARROW_BYTES:
        return import_bytes(from, size, result, error);
    case TF_ARROW_FIXED_BYTES:
        TF_TRY(tf_decode_fixed_size(result, size, error));
        return tf_share_bytes(from->owner, rows_in(from, 1, size), length * size, 1, &result->data,
                              error);
    case TF_ARROW_BYTE_VIEWS:
        return import_byte_views(from, result, error);
    case TF_ARROW_LIST:
        return import_list(from, size, result, error);
    case TF_ARROW_FIXED_LIST:
        TF_TRY(import_child(from, 0, first * size, length * size, result, error));
        return tf_decode_fixed_size(result, size, error);
    case TF_ARROW_LIST_VIEWS:
        return import_list_views(from, size, result, error);
    default:
        for (int64_t i = 0; i < result->type->n_fields; i++)
            TF_TRY(import_child(from, i, first, length, result, error));
        return TF_OK;
    }
}

/* Arrow allows any bytes under a null string. We do not, so that kernels need not look. */
static tf_status blank_nulls(tf_column *column, tf_error *error) {
    tf_buffer *blanked = NULL;
    TF_TRY(tf_copy_bytes(&(tf_piece){tf_buffer_host(column->data), column->data->size, 0}, 1,
                         &blanked, error));
    tf_buffer_release(column->data);
    column->data = blanked;
    const int64_t *offsets = tf_column_offsets(column);
    for (int64_t row = 0; row < column->length; row++)
        if (!tf_column_is_valid(column, row))
            memset((char *)tf_buffer_host(blanked) + offsets[row], 0,
                   (size_t)(offsets[row + 1] - offsets[row]));
    return TF_OK;
}

static tf_status fill(const source *from, tf_arrow_format format, tf_column *result,
                      tf_error *error) {
    TF_TRY(import_validity(from, result, error));
    TF_TRY(import_values(from, format, result, error));
    TF_TRY(tf_column_validate_layout(result, error));
    tf_status status = tf_column_validate_text(result, error);
    if (status != TF_VALUE_ERROR || result->null_count == 0)
        return status;
    TF_TRY(blank_nulls(result, error));
    return tf_column_validate_text(result, error);
}

static tf_column *import_as(const tf_type *type, const source *from, tf_arrow_format format,
                            tf_error *error) {
    tf_column *result = tf_column_new(type, from->length, error);
    return result ? tf_column_or_release(result, fill(from, format, result, error)) : NULL;
}

static tf_column *import_dictionary(const source *from, tf_arrow_format format, tf_error *error) {
    source dictionary = {
        from->schema->dictionary, from->array->dictionary, from->type, 0, 0, from->owner,
        from->depth + 1};
    tf_column *indices = import_as(tf_type_plain(format.id), from, format, error);
    tf_column *values = indices ? import_whole(dictionary, error) : NULL;
    tf_column *result = values ? tf_decode_dictionary(indices, values, error) : NULL;
    tf_column_release(values);
    tf_column_release(indices);
    return result;
}

static tf_column *import_runs(const source *from, tf_error *error) {
    tf_arrow_labels unused;
    const tf_type *type = tf_arrow_import_schema(from->schema->children[0], &unused, error);
    tf_column *ends = type ? import_whole(child_rows(from, 0, type, 0, 0), error) : NULL;
    tf_column *values = ends ? import_whole(child_rows(from, 1, from->type, 0, 0), error) : NULL;
    tf_column *result =
        values ? tf_decode_runs(ends, values, first_row(from), from->length, error) : NULL;
    tf_column_release(values);
    tf_column_release(ends);
    tf_type_release(type);
    return result;
}

static tf_column *import(const source *from, tf_error *error) {
    tf_arrow_format format;
    if (tf_arrow_format_parse(from->schema->format, &format, error) ||
        check_array(from, format, error))
        return NULL;
    if (from->length == 0 || format.layout == TF_ARROW_NULL)
        return tf_column_nulls(from->type, from->length, error);
    if (from->schema->dictionary)
        return import_dictionary(from, format, error);
    if (format.layout == TF_ARROW_RUNS)
        return import_runs(from, error);
    return import_as(from->type, from, format, error);
}

static void release_array(void *owner) {
    struct ArrowArray *array = owner;
    if (array->release)
        array->release(array);
    tf_free(array);
}

tf_column *tf_arrow_import_array(const struct ArrowSchema *schema, const tf_type *type,
                                 struct ArrowArray *array, tf_error *error) {
    struct ArrowArray *moved = tf_alloc(1, sizeof *moved, error);
    if (!moved) {
        if (array->release)
            array->release(array);
        return NULL;
    }
    *moved = *array;
    array->release = NULL;
    tf_buffer *owner = tf_buffer_wrap(NULL, 0, release_array, moved, error);
    if (!owner)
        return NULL;
    tf_column *column = import_whole((source){schema, moved, type, 0, 0, owner, 0}, error);
    tf_buffer_release(owner);
    return column;
}
