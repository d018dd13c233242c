#include "column/share.h"

#include "column/copy.h"

static void release_owner(void *owner) {
    tf_buffer_release(owner);
}

tf_status tf_share_bytes(tf_buffer *owner, const void *data, int64_t size, int64_t alignment,
                         tf_buffer **out, tf_error *error) {
    if (size == 0 || (uintptr_t)data % (uintptr_t)alignment)
        return tf_copy_bytes(&(tf_piece){data, size, 0}, 1, out, error);
    tf_buffer_retain(owner);
    bool whole = data == tf_buffer_host(owner) && size == owner->size;
    *out = whole ? owner : tf_buffer_wrap(data, size, release_owner, owner, error);
    return *out ? TF_OK : TF_MEMORY_ERROR;
}

tf_status tf_share_bits(tf_buffer *owner, const void *bits, int64_t start, int64_t count,
                        tf_buffer **out, tf_error *error) {
    int64_t size = tf_bits_bytes(count);
    if (count == 0)
        return tf_share_bytes(owner, NULL, 0, 1, out, error);
    if (start % 8 == 0)
        return tf_share_bytes(owner, (const char *)bits + start / 8, size, 1, out, error);
    *out = tf_buffer_new(size, 1, error);
    if (!*out)
        return TF_MEMORY_ERROR;
    tf_bits_copy(memset(tf_buffer_host(*out), 0, (size_t)size), 0, bits, start, count);
    return TF_OK;
}

tf_status tf_share_offsets(tf_buffer *owner, const void *offsets, int64_t count, int64_t width,
                           int64_t base, tf_buffer **out, tf_error *error) {
    if (width == 8 && base == 0)
        return tf_share_bytes(owner, offsets, 8 * count, 8, out, error);
    return tf_copy_offsets(&(tf_piece){offsets, count, -base}, 1, width, out, error);
}

static tf_status trim_bits(const tf_column *column, tf_buffer *bits, tf_buffer **out,
                           tf_error *error) {
    return tf_share_bits(bits, tf_buffer_host(bits), column->offset, column->length, out, error);
}

static tf_status trim(const tf_column *column, tf_column *result, tf_error *error) {
    const tf_type *type = column->type;
    int64_t start = column->offset, count = column->length;
    result->null_count = column->null_count;
    if (column->validity)
        TF_TRY(trim_bits(column, column->validity, &result->validity, error));
    if (type->id == TF_NULL)
        return TF_OK;
    if (type->id == TF_BOOL)
        return trim_bits(column, column->values, &result->values, error);
    if (type->width > 0)
        return tf_share_bytes(column->values, tf_column_values(column), count * type->width, 1,
                              &result->values, error);
    if (type->id != TF_STRUCT) {
        const int64_t *offsets = tf_column_offsets(column);
        TF_TRY(tf_share_offsets(column->values, offsets, count + 1, 8, offsets[0], &result->values,
                                error));
        start = offsets[0];
        count = offsets[count] - start;
    }
    if (tf_type_has_data(type->id))
        return tf_share_bytes(column->data, (const char *)tf_buffer_host(column->data) + start,
                              count, 1, &result->data, error);
    for (int64_t i = 0; i < type->n_fields; i++) {
        result->children[i] = tf_column_slice(column->children[i], start, count, error);
        if (!result->children[i])
            return TF_MEMORY_ERROR;
    }
    return TF_OK;
}

tf_column *tf_column_trim(const tf_column *column, tf_error *error) {
    tf_column *result = tf_column_new(column->type, column->length, error);
    return result ? tf_column_or_release(result, trim(column, result, error)) : NULL;
}
