#include "column/column.h"

#include "base/lookout.h"

tf_column *tf_column_new(const tf_type *type, int64_t length, tf_error *error) {
    int64_t size = (int64_t)sizeof(tf_column) + type->n_fields * (int64_t)sizeof(tf_column *);
    tf_column *column = tf_alloc(1, size, error);
    if (!column)
        return NULL;
    *column = (tf_column){.refs = 1,
                          .type = tf_type_retain(type),
                          .length = length,
                          .null_count = type->id == TF_NULL ? length : 0};
    for (int64_t i = 0; i < type->n_fields; i++)
        column->children[i] = NULL;
    return column;
}

static tf_status zeros(tf_buffer **buffer, int64_t count, int64_t size, tf_error *error) {
    *buffer = tf_buffer_new(count, size, error);
    if (!*buffer)
        return TF_MEMORY_ERROR;
    return tf_lookout_zero(tf_buffer_host(*buffer), (*buffer)->size, error);
}

static tf_status fill_with_nulls(tf_column *column, tf_error *error) {
    const tf_type *type = column->type;
    int64_t length = column->length;
    column->null_count = length;
    if (type->id == TF_NULL)
        return TF_OK;
    if (length > 0)
        TF_TRY(zeros(&column->validity, (length - 1) / 64 + 1, 8, error));
    if (type->id == TF_BOOL)
        TF_TRY(zeros(&column->values, tf_bits_words(length), 8, error));
    else if (type->width > 0)
        TF_TRY(zeros(&column->values, length, type->width, error));
    else if (type->id != TF_STRUCT)
        TF_TRY(zeros(&column->values, length + 1, 8, error));
    if (tf_type_has_data(type->id))
        TF_TRY(zeros(&column->data, 0, 1, error));
    for (int64_t i = 0; i < type->n_fields; i++) {
        column->children[i] =
            tf_column_nulls(type->fields[i].type, type->id == TF_STRUCT ? length : 0, error);
        if (!column->children[i])
            return error->status;
    }
    return TF_OK;
}

tf_column *tf_column_nulls(const tf_type *type, int64_t length, tf_error *error) {
    tf_column *column = tf_column_new(type, length, error);
    return column ? tf_column_or_release(column, fill_with_nulls(column, error)) : NULL;
}

void tf_column_set_validity(tf_column *column, tf_buffer *validity) {
    tf_buffer_release(column->validity);
    column->validity = NULL;
    if (column->type->id == TF_NULL)
        column->null_count = column->length;
    else if (validity)
        column->null_count = column->length - tf_bits_count(tf_buffer_host(validity),
                                                            column->offset, column->length);
    else
        column->null_count = 0;
    if (column->null_count > 0 && column->type->id != TF_NULL)
        column->validity = validity;
    else
        tf_buffer_release(validity);
}

/* An unshared column over the same buffers and children, as yet without nulls. */
static tf_column *view(const tf_column *column, int64_t start, int64_t length, tf_error *error) {
    assert(start >= 0 && length >= 0 && start + length <= column->length);
    tf_column *part = tf_column_new(column->type, length, error);
    if (!part)
        return NULL;
    part->offset = column->offset + start;
    part->values = tf_buffer_retain(column->values);
    part->data = tf_buffer_retain(column->data);
    for (int64_t i = 0; i < column->type->n_fields; i++)
        part->children[i] = tf_column_retain(column->children[i]);
    return part;
}

tf_column *tf_column_slice(const tf_column *column, int64_t start, int64_t length,
                           tf_error *error) {
    if (length == column->length)
        return tf_column_retain(column);
    tf_column *part = view(column, start, length, error);
    if (part && column->validity)
        tf_column_set_validity(part, tf_buffer_retain(column->validity));
    return part;
}

tf_column *tf_column_field(const tf_column *column, int64_t field, tf_error *error) {
    const tf_column *child = column->children[field];
    int64_t length = column->length;
    if (!column->validity || child->type->id == TF_NULL)
        return tf_column_slice(child, column->offset, length, error);

    tf_column *part = view(child, column->offset, length, error);
    if (!part)
        return NULL;
    /* The new bitmap shares the values' offset, and is filled from the word in which that lies. */
    int64_t end = part->offset + length;
    tf_buffer *validity = tf_buffer_new(tf_bits_words(end), 8, error);
    if (!validity)
        return tf_column_or_release(part, TF_MEMORY_ERROR);
    uint64_t *words = tf_buffer_host(validity);
    memset(words, 0, (size_t)validity->size);
    tf_bits_copy(words, part->offset, tf_buffer_host(column->validity), column->offset, length);
    for (int64_t bit = part->offset / 64 * 64; child->validity && bit < end; bit += 64)
        words[bit / 64] &=
            tf_bits_load(tf_buffer_host(child->validity), bit, tf_min(64, end - bit));
    tf_column_set_validity(part, validity);
    return part;
}

tf_column *tf_column_retain(const tf_column *column) {
    tf_column *shared = (tf_column *)column;
    if (shared)
        tf_refcount_increment(&shared->refs);
    return shared;
}

void tf_column_release(tf_column *column) {
    if (!column || !tf_refcount_decrement(&column->refs))
        return;
    for (int64_t i = 0; i < column->type->n_fields; i++)
        tf_column_release(column->children[i]);
    tf_buffer_release(column->validity);
    tf_buffer_release(column->values);
    tf_buffer_release(column->data);
    tf_type_release(column->type);
    tf_free(column);
}
