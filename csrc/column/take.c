/* Gathers by byte width, not by type, in fixed chunks over the pool. */
#include "column/take.h"

#include "base/pool.h"

enum {
    CHUNK = 1 << 14, /* rows; whole words of a bitmap, so that no two tasks share one */
    AHEAD = 32,      /* rows between a prefetch and its use */
    SHORT = 32,      /* bytes; text up to this is moved by one copy of fixed size */
};

typedef struct {
    const int64_t *positions;
    int64_t count;
    const void *from; /* row 0's value or offset; or a bitmap */
    int64_t first_bit;
    int width;
    void *to;
    /* For strings, binaries, lists and maps. */
    int64_t *starts; /* a chunk's total span, and later the sum of those before it */
    const tf_buffer *data;
    void *items; /* the bytes; or the positions in the child */
} take_job;

static int64_t chunks_of(int64_t count) {
    return (count + CHUNK - 1) / CHUNK;
}

static int64_t chunk_end(const take_job *job, int64_t chunk) {
    return tf_min(job->count, (chunk + 1) * CHUNK);
}

TF_INLINE void gather(const take_job *job, int64_t chunk, int64_t width) {
    const int64_t *positions = job->positions;
    const char *from = job->from;
    char *to = job->to;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (i + AHEAD < end)
            __builtin_prefetch(from + positions[i + AHEAD] * width);
        memcpy(to + i * width, from + positions[i] * width, (size_t)width);
    }
}

static void gather_values(void *context, int64_t chunk) {
    const take_job *job = context;
    switch (job->width) {
    case 1:
        gather(job, chunk, 1);
        break;
    case 2:
        gather(job, chunk, 2);
        break;
    case 4:
        gather(job, chunk, 4);
        break;
    case 8:
        gather(job, chunk, 8);
        break;
    default:
        gather(job, chunk, job->width);
    }
}

static void gather_bits(void *context, int64_t chunk) {
    const take_job *job = context;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i += 64) {
        uint64_t word = 0;
        for (int64_t k = 0, count = tf_min(64, end - i); k < count; k++)
            word |= (uint64_t)tf_bits_get(job->from, job->first_bit + job->positions[i + k]) << k;
        ((uint64_t *)job->to)[i / 64] = word;
    }
}

/* A total that overflows stays too large to allocate. */
static int64_t add_saturating(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static void measure_spans(void *context, int64_t chunk) {
    const take_job *job = context;
    const int64_t *offsets = job->from, *positions = job->positions;
    int64_t total = 0;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (i + AHEAD < end)
            __builtin_prefetch(&offsets[positions[i + AHEAD]]);
        total = add_saturating(total, offsets[positions[i] + 1] - offsets[positions[i]]);
    }
    job->starts[chunk] = total;
}

static void copy_bytes(void *context, int64_t chunk) {
    const take_job *job = context;
    const int64_t *offsets = job->from, *positions = job->positions;
    const char *from = tf_buffer_host(job->data);
    char *to = job->items;
    int64_t *ends = (int64_t *)job->to + 1, at = job->starts[chunk];
    int64_t last_read = job->data->size - SHORT, last_write = job->starts[chunk + 1] - SHORT;
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        if (i + AHEAD < end && last_read > 0) {
            __builtin_prefetch(&offsets[positions[i + AHEAD]]);
            __builtin_prefetch(from + offsets[positions[i + AHEAD / 2]]);
        }
        int64_t start = offsets[positions[i]], size = offsets[positions[i] + 1] - start;
        if (size <= SHORT && start <= last_read && at <= last_write)
            memcpy(to + at, from + start, SHORT);
        else if (size > 0)
            memcpy(to + at, from + start, (size_t)size);
        at += size;
        ends[i] = at;
    }
}

static void list_items(void *context, int64_t chunk) {
    const take_job *job = context;
    const int64_t *offsets = job->from;
    int64_t *ends = (int64_t *)job->to + 1, *items = job->items, at = job->starts[chunk];
    for (int64_t i = chunk * CHUNK, end = chunk_end(job, chunk); i < end; i++) {
        const int64_t *span = &offsets[job->positions[i]];
        for (int64_t item = span[0], stop = span[1]; item < stop; item++)
            items[at++] = item;
        ends[i] = at;
    }
}

/* Makes `*buffer`, of `count` items of `size` bytes, and runs `task` on each chunk to fill it. */
static tf_status run(take_job *job, tf_task *task, tf_buffer **buffer, int64_t count, int64_t size,
                     tf_error *error) {
    *buffer = tf_buffer_new(count, size, error);
    if (!*buffer)
        return TF_MEMORY_ERROR;
    job->to = tf_buffer_host(*buffer);
    tf_pool_run(task, job, chunks_of(job->count));
    return TF_OK;
}

static tf_status take_bits(take_job *job, const tf_buffer *bits, tf_buffer **taken,
                           tf_error *error) {
    job->from = tf_buffer_host(bits);
    return run(job, gather_bits, taken, tf_bits_words(job->count), 8, error);
}

static tf_status fill_spans(take_job *job, const tf_column *column, tf_column *taken,
                            tf_error *error) {
    int64_t n_chunks = chunks_of(job->count), total = 0;
    tf_pool_run(measure_spans, job, n_chunks);
    for (int64_t chunk = 0; chunk < n_chunks; chunk++) {
        int64_t size = job->starts[chunk];
        job->starts[chunk] = total;
        total = add_saturating(total, size);
    }
    job->starts[n_chunks] = total;

    bool text = tf_type_has_data(column->type->id);
    taken->data = tf_buffer_new(total, text ? 1 : 8, error);
    if (!taken->data)
        return TF_MEMORY_ERROR;
    job->data = column->data;
    job->items = tf_buffer_host(taken->data);
    TF_TRY(run(job, text ? copy_bytes : list_items, &taken->values, job->count + 1, 8, error));
    *(int64_t *)job->to = 0;
    if (text)
        return TF_OK;
    taken->children[0] = tf_column_take(column->children[0], job->items, total, error);
    tf_buffer_release(taken->data);
    taken->data = NULL;
    return taken->children[0] ? TF_OK : TF_MEMORY_ERROR;
}

static tf_status take_spans(take_job *job, const tf_column *column, tf_column *taken,
                            tf_error *error) {
    int64_t few[2] = {0}, n_chunks = chunks_of(job->count);
    job->starts = n_chunks > 1 ? tf_alloc(n_chunks + 1, 8, error) : few;
    tf_status status = job->starts ? fill_spans(job, column, taken, error) : TF_MEMORY_ERROR;
    if (n_chunks > 1)
        tf_free(job->starts);
    job->starts = NULL;
    return status;
}

static tf_column *take(const tf_column *column, int64_t shift, const int64_t *positions,
                       int64_t count, tf_error *error);

static tf_status fill(take_job *job, const tf_column *column, tf_column *taken, tf_error *error) {
    const tf_type *type = column->type;
    if (column->validity) {
        tf_buffer *validity = NULL;
        TF_TRY(take_bits(job, column->validity, &validity, error));
        tf_column_set_validity(taken, validity);
    }
    if (type->id == TF_BOOL)
        return take_bits(job, column->values, &taken->values, error);
    if (type->id == TF_STRUCT) {
        for (int64_t i = 0; i < type->n_fields; i++) {
            taken->children[i] =
                take(column->children[i], job->first_bit, job->positions, job->count, error);
            if (!taken->children[i])
                return TF_MEMORY_ERROR;
        }
        return TF_OK;
    }
    job->width = type->width ? type->width : 8;
    job->from = (const char *)tf_buffer_host(column->values) + job->first_bit * job->width;
    return type->width ? run(job, gather_values, &taken->values, job->count, type->width, error)
                       : take_spans(job, column, taken, error);
}

/* `shift` is added to every position: it is the offset of the struct that holds the column. */
static tf_column *take(const tf_column *column, int64_t shift, const int64_t *positions,
                       int64_t count, tf_error *error) {
    if (count == 0 || column->type->id == TF_NULL)
        return tf_column_nulls(column->type, count, error);
    take_job job = {.positions = positions, .count = count, .first_bit = column->offset + shift};
    tf_column *taken = tf_column_new(column->type, count, error);
    return taken ? tf_column_or_release(taken, fill(&job, column, taken, error)) : NULL;
}

tf_column *tf_column_take(const tf_column *column, const int64_t *positions, int64_t count,
                          tf_error *error) {
    return take(column, 0, positions, count, error);
}
