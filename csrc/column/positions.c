#include "column/positions.h"

#include "base/lookout.h"

tf_buffer *tf_positions_spaced(int64_t start, int64_t step, int64_t count, tf_error *error) {
    tf_buffer *buffer = tf_buffer_new(count, 8, error);
    for (int64_t done = 0; buffer && done < count; done += TF_STRETCH) {
        if (done > 0 && tf_lookout_check(error)) {
            tf_buffer_release(buffer);
            return NULL;
        }
        int64_t *positions = tf_buffer_host(buffer);
        for (int64_t i = done, end = tf_min(count, done + TF_STRETCH); i < end; i++)
            positions[i] = start + i * step;
    }
    return buffer;
}

/* Copies as it checks: the column may be a view of an array that another thread can write. */
static tf_status read_positions(const tf_column *column, int64_t length, int64_t *positions,
                                tf_error *error) {
    const void *values = tf_column_values(column);
    tf_type_id id = column->type->id;
    bool is_signed = tf_type_is_signed(id);
    for (int64_t done = 0; done < column->length; done += TF_STRETCH) {
        TF_TRY(done > 0 ? tf_lookout_check(error) : TF_OK);
        for (int64_t i = done, end = tf_min(column->length, done + TF_STRETCH); i < end; i++) {
            int64_t given = tf_integer_at(values, id, i);
            positions[i] = given < 0 && is_signed ? given + length : given;
            if (TF_UNLIKELY((uint64_t)positions[i] >= (uint64_t)length))
                return TF_FAIL(error, TF_INDEX_ERROR,
                               is_signed ? "position %lld is out of range for %lld rows"
                                         : "position %llu is out of range for %lld rows",
                               (long long)given, (long long)length);
        }
    }
    return TF_OK;
}

tf_buffer *tf_positions_checked(const tf_column *given, int64_t length, tf_error *error) {
    tf_buffer *buffer = tf_buffer_new(given->length, 8, error);
    if (!buffer || read_positions(given, length, tf_buffer_host(buffer), error) == TF_OK)
        return buffer;
    tf_buffer_release(buffer);
    return NULL;
}
