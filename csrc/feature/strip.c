#include "feature/strip.h"

#include "base/pool.h"
#include "base/stream.h"
#include "column/share.h"

/* ---- Reading ---- */

TF_INLINE const void *widen(tf_strip strip, tf_type_id id, tf_strip_room *restrict room) {
    const void *values = tf_column_values(strip.column);
    for (int64_t i = 0; i < strip.count; i++)
        if (id == TF_FLOAT32)
            room->floats[i] = ((const float *)values)[strip.start + i];
        else
            room->integers[i] = tf_integer_at(values, id, strip.start + i);
    return room;
}

static uint64_t word_at(tf_strip strip, const tf_buffer *bits, int64_t i) {
    return tf_bits_load(tf_buffer_host(bits), strip.column->offset + strip.start + i,
                        tf_min(64, strip.count - i));
}

static const void *widen_bits(tf_strip strip, tf_strip_room *room) {
    for (int64_t i = 0; i < strip.count; i += 64) {
        uint64_t word = word_at(strip, strip.column->values, i);
        for (int k = 0; k < 64; k++)
            room->integers[i + k] = (int64_t)(word >> k & 1);
    }
    return room;
}

const void *tf_strip_read(tf_strip strip, tf_strip_room *room) {
    switch (strip.column->type->id) {
    case TF_BOOL:
        return widen_bits(strip, room);
    case TF_INT8:
        return widen(strip, TF_INT8, room);
    case TF_INT16:
        return widen(strip, TF_INT16, room);
    case TF_INT32:
    case TF_DATE:
        return widen(strip, TF_INT32, room);
    case TF_UINT8:
        return widen(strip, TF_UINT8, room);
    case TF_UINT16:
        return widen(strip, TF_UINT16, room);
    case TF_UINT32:
        return widen(strip, TF_UINT32, room);
    case TF_FLOAT32:
        return widen(strip, TF_FLOAT32, room);
    default:
        assert(strip.column->type->width == 8);
        return (const int64_t *)tf_column_values(strip.column) + strip.start;
    }
}

const void *tf_strip_read_filled(tf_strip strip, int64_t filler, tf_strip_room *room) {
    const void *values = tf_strip_read(strip, room);
    if (!strip.column->validity)
        return values;
    if (values != room)
        memcpy(room, values, (size_t)strip.count * 8);
    for (int64_t i = 0; i < strip.count; i += 64)
        for (uint64_t nulls = ~word_at(strip, strip.column->validity, i); nulls;)
            room->integers[i + tf_bits_pop(&nulls)] = filler;
    return room;
}

/* ---- Writing ---- */

tf_column *tf_strip_result_new(const tf_column *column, const tf_type *type, tf_error *error) {
    assert(column->type->id != TF_NULL);
    tf_column *result = tf_column_new(type, column->length, error);
    if (!result)
        return NULL;
    result->null_count = column->null_count;
    result->values = tf_buffer_new(column->length, type->width, error);
    tf_status status = result->values ? TF_OK : TF_MEMORY_ERROR;
    if (status == TF_OK && column->validity)
        status = tf_share_bits(column->validity, tf_buffer_host(column->validity), column->offset,
                               column->length, &result->validity, error);
    return tf_column_or_release(result, status);
}

static void store(tf_strip strip, const void *values, tf_column *result) {
    int64_t width = result->type->width, size = strip.count * width;
    char *to = (char *)tf_buffer_host(result->values) + strip.start * width;
    if (result->values->size >= TF_STREAM_THRESHOLD && strip.count == TF_STRIP_ROWS)
        tf_stream_lines(to, values, (int)(size / 64));
    else
        memcpy(to, values, (size_t)size);
}

void tf_strip_write(tf_strip strip, const tf_strip_room *room, tf_column *result) {
    union {
        _Alignas(64) int32_t integers[TF_STRIP_ROWS];
        float floats[TF_STRIP_ROWS];
    } narrow;
    if (result->type->id == TF_FLOAT32)
        for (int64_t i = 0; i < strip.count; i++)
            narrow.floats[i] = (float)room->floats[i];
    else if (result->type->id == TF_INT32)
        for (int64_t i = 0; i < strip.count; i++)
            narrow.integers[i] = (int32_t)room->integers[i];
    store(strip, result->type->width == 8 ? (const void *)room : &narrow, result);
}

/* ---- Mapping ---- */

typedef struct {
    const tf_column *column;
    tf_strip_kernel *kernel;
    const void *options;
    tf_column *result;
} map_job;

static void map_strips(void *context, int64_t task) {
    const map_job *job = context;
    tf_strip_room out;
    for (tf_strip s = tf_strip_first(job->column, task); s.count; s = tf_strip_next(s)) {
        job->kernel(s, job->options, &out);
        tf_strip_write(s, &out, job->result);
    }
    tf_stream_finish();
}

tf_column *tf_strip_map(const tf_column *column, tf_type_id result, tf_strip_kernel *kernel,
                        const void *options, tf_error *error) {
    if (column->null_count == column->length)
        return tf_column_nulls(tf_type_plain(result), column->length, error);
    map_job job = {column, kernel, options,
                   tf_strip_result_new(column, tf_type_plain(result), error)};
    if (!job.result)
        return NULL;
    return tf_column_or_release(job.result,
                                tf_pool_run(map_strips, &job, tf_strip_tasks(column), error));
}
