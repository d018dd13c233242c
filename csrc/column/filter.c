/* Counts the rows kept in each fixed chunk, so that the chunks can then be packed in parallel. */
#include "column/filter.h"

#include "base/pool.h"
#include "base/stream.h"
#include "column/compress.h"
#include "column/spans.h"
#include "column/take.h"

enum { CHUNK = 1 << 16 }; /* rows */

typedef struct {
    const tf_selection *selection;
    const void *from; /* row 0's value; or a bitmap */
    int64_t first_bit;
    int width;
    void *to;
    /* For strings and binaries. */
    int64_t *starts; /* the bytes that a chunk keeps, and later those kept before it */
    const tf_buffer *data;
    void *bytes;
} filter_job;

static int64_t chunks_of(const tf_selection *selection) {
    return tf_pieces(selection->length, CHUNK);
}

static tf_compress_run run_of(const filter_job *job, int64_t chunk) {
    const tf_selection *selection = job->selection;
    return (tf_compress_run){.words = selection->words + chunk * (CHUNK / 64),
                             .length = tf_min(CHUNK, selection->length - chunk * CHUNK),
                             .kept = selection->starts[chunk + 1] - selection->starts[chunk],
                             .streaming = selection->kept * job->width >= TF_STREAM_THRESHOLD};
}

typedef struct {
    const tf_column *mask;
    tf_selection *selection;
} mask_job;

static void read_mask(void *context, int64_t chunk) {
    const mask_job *job = context;
    const tf_column *mask = job->mask;
    const void *values = tf_buffer_host(mask->values);
    const void *validity = mask->validity ? tf_buffer_host(mask->validity) : NULL;
    uint64_t *words = job->selection->words;
    int64_t start = chunk * CHUNK, end = tf_min(mask->length, start + CHUNK);
    for (int64_t row = start; row < end; row += 64) {
        int64_t bit = mask->offset + row, count = tf_min(64, end - row);
        uint64_t word = tf_bits_load(values, bit, count);
        words[row / 64] = validity ? word & tf_bits_load(validity, bit, count) : word;
    }
    job->selection->starts[chunk + 1] = tf_bits_count(words, start, end - start);
}

tf_status tf_selection_init(tf_selection *selection, const tf_column *mask, tf_error *error) {
    assert(mask->type->id == TF_BOOL || mask->type->id == TF_NULL);
    selection->length = mask->length;
    selection->kept = 0;
    selection->words = selection->few;
    selection->positions = NULL;
    if (mask->null_count == mask->length)
        return TF_OK;

    int64_t n_words = tf_bits_words(mask->length), n_chunks = chunks_of(selection);
    if (n_words + n_chunks + 1 > TF_COUNT_OF(selection->few))
        selection->words = tf_alloc(n_words + n_chunks + 1, 8, error);
    if (!selection->words)
        return TF_MEMORY_ERROR;
    selection->starts = (int64_t *)selection->words + n_words;
    selection->starts[0] = 0;
    TF_TRY(tf_pool_run(read_mask, &(mask_job){mask, selection}, n_chunks, error));
    for (int64_t chunk = 0; chunk < n_chunks; chunk++)
        selection->starts[chunk + 1] += selection->starts[chunk];
    selection->kept = selection->starts[n_chunks];
    return TF_OK;
}

void tf_selection_clear(tf_selection *selection) {
    if (selection->words != selection->few)
        tf_free(selection->words);
    tf_buffer_release(selection->positions);
}

static void pack_values(void *context, int64_t chunk) {
    const filter_job *job = context;
    tf_compress_run run = run_of(job, chunk);
    tf_compress_values(&run, (const char *)job->from + chunk * CHUNK * job->width,
                       (char *)job->to + job->selection->starts[chunk] * job->width, job->width);
}

static void pack_bits(void *context, int64_t chunk) {
    const filter_job *job = context;
    tf_compress_run run = run_of(job, chunk);
    tf_compress_bits(&run, job->from, job->first_bit + chunk * CHUNK, job->to,
                     job->selection->starts[chunk]);
}

static void pack_positions(void *context, int64_t chunk) {
    const filter_job *job = context;
    tf_compress_run run = run_of(job, chunk);
    int64_t *to = (int64_t *)job->to + job->selection->starts[chunk];
    for (int64_t row = 0; row < run.length; row += 64)
        for (uint64_t word = run.words[row / 64]; word;)
            *to++ = chunk * CHUNK + row + tf_bits_pop(&word);
}

TF_INLINE void visit_texts(const filter_job *job, int64_t chunk, bool copying) {
    tf_compress_run run = run_of(job, chunk);
    tf_span_copier copier = {0};
    if (copying)
        copier =
            tf_span_copier_for(job->data, job->bytes, job->starts[chunk], job->starts[chunk + 1]);
    int64_t *ends = (int64_t *)job->to + 1 + job->selection->starts[chunk], total = 0;
    bool heavy = copying && tf_task_is_heavy(job->starts[chunk + 1] - job->starts[chunk]);
    for (int64_t row = 0; row < run.length && !(heavy && tf_lookout_stops_task()); row += 64) {
        const int64_t *offsets = (const int64_t *)job->from + chunk * CHUNK + row;
        for (uint64_t word = run.words[row / 64]; word;) {
            const int64_t *span = offsets + tf_bits_pop(&word);
            if (copying)
                *ends++ = tf_span_copy(&copier, span[0], span[1] - span[0]);
            else
                total += span[1] - span[0];
        }
    }
    if (!copying)
        job->starts[chunk + 1] = total;
}

static void measure_texts(void *context, int64_t chunk) {
    visit_texts(context, chunk, false);
}

static void pack_texts(void *context, int64_t chunk) {
    visit_texts(context, chunk, true);
}

static tf_status fill_texts(filter_job *job, tf_column *kept, tf_error *error) {
    int64_t n_chunks = chunks_of(job->selection);
    kept->values = tf_buffer_new(kept->length + 1, 8, error);
    if (!kept->values)
        return TF_MEMORY_ERROR;
    job->to = tf_buffer_host(kept->values);
    *(int64_t *)job->to = job->starts[0] = 0;
    TF_TRY(tf_pool_run(measure_texts, job, n_chunks, error));
    for (int64_t chunk = 0; chunk < n_chunks; chunk++)
        job->starts[chunk + 1] += job->starts[chunk];
    kept->data = tf_buffer_new(job->starts[n_chunks], 1, error);
    if (!kept->data)
        return TF_MEMORY_ERROR;
    job->bytes = tf_buffer_host(kept->data);
    return tf_pool_run(pack_texts, job, n_chunks, error);
}

static tf_status filter_texts(filter_job job, tf_column *kept, tf_error *error) {
    int64_t few[2], n_chunks = chunks_of(job.selection);
    job.starts = n_chunks > 1 ? tf_alloc(n_chunks + 1, 8, error) : few;
    tf_status status = job.starts ? fill_texts(&job, kept, error) : TF_MEMORY_ERROR;
    if (n_chunks > 1)
        tf_free(job.starts);
    return status;
}

/* Makes `*buffer` and runs `task` on each chunk to fill it. A job without a width packs bits. */
static tf_status run_job(filter_job job, tf_task *task, tf_buffer **buffer, tf_error *error) {
    int64_t kept = job.selection->kept;
    *buffer = job.width ? tf_buffer_new(kept, job.width, error)
                        : tf_buffer_new(tf_bits_words(kept), 8, error);
    if (!*buffer)
        return TF_MEMORY_ERROR;
    job.to = tf_buffer_host(*buffer);
    if (!job.width)
        memset(job.to, 0, (size_t)(*buffer)->size);
    return tf_pool_run(task, &job, chunks_of(job.selection), error);
}

static tf_status fill(const tf_column *column, tf_selection *selection, tf_column *kept,
                      tf_error *error) {
    const tf_type *type = column->type;
    filter_job job = {.selection = selection, .first_bit = column->offset};
    if (column->validity) {
        job.from = tf_buffer_host(column->validity);
        TF_TRY(run_job(job, pack_bits, &kept->validity, error));
        tf_column_set_validity(kept, tf_buffer_retain(kept->validity));
    }
    if (tf_type_has_data(type->id)) {
        job.from = tf_column_offsets(column);
        job.data = column->data;
        return filter_texts(job, kept, error);
    }
    if (type->id != TF_STRUCT) {
        job.width = type->width;
        job.from = type->width ? tf_column_values(column) : tf_buffer_host(column->values);
        return run_job(job, type->width ? pack_values : pack_bits, &kept->values, error);
    }
    for (int64_t i = 0; i < type->n_fields; i++) {
        tf_column *field =
            tf_column_slice(column->children[i], column->offset, column->length, error);
        kept->children[i] = field ? tf_column_filter(field, selection, error) : NULL;
        tf_column_release(field);
        if (!kept->children[i])
            return error->status;
    }
    return TF_OK;
}

tf_column *tf_column_filter(const tf_column *column, tf_selection *selection, tf_error *error) {
    const tf_type *type = column->type;
    assert(column->length == selection->length);
    if (selection->kept == column->length)
        return tf_column_retain(column);
    if (selection->kept == 0 || type->id == TF_NULL)
        return tf_column_nulls(type, selection->kept, error);
    if (type->id != TF_LIST && type->id != TF_MAP) {
        tf_column *kept = tf_column_new(type, selection->kept, error);
        return kept ? tf_column_or_release(kept, fill(column, selection, kept, error)) : NULL;
    }
    filter_job job = {.selection = selection, .width = 8};
    if (!selection->positions && run_job(job, pack_positions, &selection->positions, error))
        return NULL;
    return tf_column_take(column, tf_buffer_host(selection->positions), selection->kept, error);
}
