#include "column/arrow_decode.h"

#include "base/lookout.h"
#include "column/take.h"
#include "column/validate.h"

static tf_status new_values(tf_column *result, int64_t count, int64_t size, tf_error *error) {
    result->values = tf_buffer_new(count, size, error);
    return result->values ? TF_OK : TF_MEMORY_ERROR;
}

/* The bits of the float32 with the same value. */
TF_INLINE uint32_t widen_half(uint32_t half) {
    uint32_t sign = (half & 0x8000) << 16, rest = half & 0x7FFF, subnormal;
    memcpy(&subnormal, &(float){(float)(int32_t)rest * 0x1p-24F}, 4);
    uint32_t bias = rest >= 0x7C00 ? 255 - 31 : 127 - 15; /* infinities and NaNs stay on top */
    return sign | (rest < 0x0400 ? subnormal : (rest << 13) + (bias << 23));
}

tf_status tf_decode_float16(tf_column *result, const void *halves, tf_error *error) {
    TF_TRY(new_values(result, result->length, 4, error));
    uint32_t *floats = tf_buffer_host(result->values);
    for (int64_t start = 0; start < result->length; start += TF_STRETCH) {
        TF_TRY(tf_lookout_glance(error));
        for (int64_t row = start, end = tf_min(result->length, row + TF_STRETCH); row < end;
             row++) {
            uint16_t half;
            memcpy(&half, (const char *)halves + 2 * row, 2);
            floats[row] = widen_half(half);
        }
    }
    return TF_OK;
}

tf_status tf_decode_date64(tf_column *result, const void *milliseconds, tf_error *error) {
    const int64_t day = 86400000;
    TF_TRY(new_values(result, result->length, 4, error));
    int32_t *days = tf_buffer_host(result->values);
    for (int64_t row = 0; row < result->length; row++) {
        int64_t value;
        memcpy(&value, (const char *)milliseconds + 8 * row, 8);
        days[row] = (int32_t)(value / day);
        if (TF_UNLIKELY(days[row] * day != value) && tf_column_is_valid(result, row))
            return TF_FAIL(error, TF_VALUE_ERROR,
                           "the date64 in row %lld, %lld ms, is %s; cast it to a timestamp first",
                           (long long)row, (long long)value,
                           value % day ? "not a whole day" : "out of the range of dates");
        if (tf_stretch_ends(row))
            TF_TRY(tf_lookout_check(error));
    }
    return TF_OK;
}

tf_status tf_decode_fixed_size(tf_column *result, int64_t size, tf_error *error) {
    int64_t count = result->length + 1;
    TF_TRY(new_values(result, count, 8, error));
    int64_t *offsets = tf_buffer_host(result->values);
    for (int64_t start = 0; start < count; start += TF_STRETCH) {
        TF_TRY(tf_lookout_glance(error));
        for (int64_t i = start, end = tf_min(count, start + TF_STRETCH); i < end; i++)
            offsets[i] = i * size;
    }
    return TF_OK;
}

tf_status tf_decode_list_views(tf_column *result, const int64_t *starts, const int64_t *sizes,
                               const tf_column *items, tf_error *error) {
    TF_TRY(new_values(result, result->length + 1, 8, error));
    int64_t *offsets = tf_buffer_host(result->values), total = 0;
    offsets[0] = 0;
    for (int64_t row = 0; row < result->length; row++) {
        int64_t size = tf_column_is_valid(result, row) ? sizes[row] : 0;
        if (size < 0 || (size > 0 && (starts[row] < 0 || starts[row] > items->length - size)))
            return TF_FAIL(error, TF_VALUE_ERROR,
                           "the view in row %lld points outside its %lld items", (long long)row,
                           (long long)items->length);
        total += size;
        if (total > TF_COLUMN_MOST_ROWS)
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "too many items for one column");
        offsets[row + 1] = total;
        if (tf_stretch_ends(row))
            TF_TRY(tf_lookout_check(error));
    }
    tf_buffer *buffer = tf_buffer_new(total, 8, error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    int64_t *positions = tf_buffer_host(buffer);
    tf_status status = TF_OK;
    for (int64_t row = 0; status == TF_OK && row < result->length; row++) {
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at++)
            positions[at] = starts[row] + (at - offsets[row]);
        if (offsets[row] / TF_STRETCH != offsets[row + 1] / TF_STRETCH)
            status = tf_lookout_check(error);
    }
    if (status == TF_OK)
        result->children[0] = tf_column_take(items, positions, total, error);
    tf_buffer_release(buffer);
    return result->children[0] ? TF_OK : error->status;
}

static tf_status expand_runs(const tf_column *ends, int64_t n_values, int64_t start, int64_t length,
                             int64_t *positions, tf_error *error) {
    int64_t row = 0, previous = 0;
    for (int64_t run = 0; row < length; run++) {
        if (run >= tf_min(ends->length, n_values))
            return TF_FAIL(error, TF_VALUE_ERROR, "the runs end before row %lld", (long long)row);
        int64_t end = tf_integer_at(tf_column_values(ends), ends->type->id, run);
        if (end <= previous || !tf_column_is_valid(ends, run))
            return TF_FAIL(error, TF_VALUE_ERROR, "the end of run %lld is null or out of order",
                           (long long)run);
        for (int64_t stop = tf_min(end - start, length); row < stop; row++) {
            positions[row] = run;
            if (tf_stretch_ends(row))
                TF_TRY(tf_lookout_check(error));
        }
        previous = end;
    }
    return TF_OK;
}

tf_column *tf_decode_runs(const tf_column *ends, const tf_column *values, int64_t start,
                          int64_t length, tf_error *error) {
    tf_buffer *positions = tf_buffer_new(length, 8, error);
    tf_column *result = NULL;
    if (positions &&
        !expand_runs(ends, values->length, start, length, tf_buffer_host(positions), error))
        result = tf_column_take(values, tf_buffer_host(positions), length, error);
    tf_buffer_release(positions);
    return result;
}
