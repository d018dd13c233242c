#include "column/concat.h"

#include "column/copy.h"
#include "column/take.h"
#include "column/validate.h"

typedef struct {
    tf_column *const *parts;
    int64_t n_parts;
    tf_piece *pieces; /* room for one more than there are parts */
    tf_column *result;
} concat_job;

/* Of the validity, or else of the values of booleans. */
static tf_status join_bits(const concat_job *job, bool validity, tf_buffer **out, tf_error *error) {
    int64_t n_words = tf_bits_words(job->result->length), row = 0;
    *out = tf_buffer_new(n_words, 8, error);
    if (!*out)
        return TF_MEMORY_ERROR;
    void *bits = memset(tf_buffer_host(*out), 0xff, (size_t)n_words * 8);
    for (int64_t p = 0; p < job->n_parts; p++) {
        const tf_column *part = job->parts[p];
        const tf_buffer *from = validity ? part->validity : part->values;
        if (from)
            tf_bits_copy(bits, row, tf_buffer_host(from), part->offset, part->length);
        row += part->length;
    }
    return TF_OK;
}

static tf_status join_values(const concat_job *job, tf_error *error) {
    int64_t end = 0;
    for (int64_t p = 0; p < job->n_parts; p++) {
        end += job->parts[p]->length * job->result->type->width;
        job->pieces[p] = (tf_piece){tf_column_values(job->parts[p]), end, 0};
    }
    return tf_copy_bytes(job->pieces, job->n_parts, &job->result->values, error);
}

static tf_status join_offsets(const concat_job *job, tf_error *error) {
    static const int64_t zero = 0;
    int64_t end = 1, total = 0;
    job->pieces[0] = (tf_piece){&zero, end, 0};
    for (int64_t p = 0; p < job->n_parts; p++) {
        const int64_t *offsets = tf_column_offsets(job->parts[p]);
        end += job->parts[p]->length;
        job->pieces[p + 1] = (tf_piece){offsets + 1, end, total - offsets[0]};
        total += offsets[job->parts[p]->length] - offsets[0];
        if (total > TF_COLUMN_MOST_ROWS)
            return TF_FAIL(error, TF_OVERFLOW_ERROR, "too many items for one column");
    }
    return tf_copy_offsets(job->pieces, job->n_parts + 1, 8, &job->result->values, error);
}

static tf_status join_data(const concat_job *job, tf_error *error) {
    int64_t end = 0;
    for (int64_t p = 0; p < job->n_parts; p++) {
        const tf_column *part = job->parts[p];
        const int64_t *offsets = tf_column_offsets(part);
        end += offsets[part->length] - offsets[0];
        job->pieces[p] = (tf_piece){(const char *)tf_buffer_host(part->data) + offsets[0], end, 0};
    }
    return tf_copy_bytes(job->pieces, job->n_parts, &job->result->data, error);
}

static tf_column *used_rows(const tf_column *part, int64_t field, tf_error *error) {
    if (part->type->id == TF_STRUCT)
        return tf_column_slice(part->children[field], part->offset, part->length, error);
    const int64_t *offsets = tf_column_offsets(part);
    return tf_column_slice(part->children[0], offsets[0], offsets[part->length] - offsets[0],
                           error);
}

static tf_status join_child(const concat_job *job, int64_t field, tf_error *error) {
    tf_column **slices = (tf_column **)tf_alloc(job->n_parts, sizeof(tf_column *), error);
    if (!slices)
        return TF_MEMORY_ERROR;
    int64_t count = 0;
    for (; count < job->n_parts; count++) {
        slices[count] = used_rows(job->parts[count], field, error);
        if (!slices[count])
            break;
    }
    tf_column **child = &job->result->children[field];
    if (count == job->n_parts)
        *child = tf_column_concat(job->result->type->fields[field].type, slices, count, error);
    while (count > 0)
        tf_column_release(slices[--count]);
    tf_free((void *)slices);
    return *child ? TF_OK : error->status;
}

static tf_status join(const concat_job *job, int64_t null_count, tf_error *error) {
    tf_column *result = job->result;
    const tf_type *type = result->type;
    if (type->id == TF_NULL)
        return TF_OK;
    result->null_count = null_count;
    if (null_count > 0)
        TF_TRY(join_bits(job, true, &result->validity, error));
    if (type->id == TF_BOOL)
        TF_TRY(join_bits(job, false, &result->values, error));
    else if (type->width > 0)
        TF_TRY(join_values(job, error));
    else if (type->id != TF_STRUCT)
        TF_TRY(join_offsets(job, error));
    if (tf_type_has_data(type->id))
        TF_TRY(join_data(job, error));
    for (int64_t i = 0; i < type->n_fields; i++)
        TF_TRY(join_child(job, i, error));
    return TF_OK;
}

tf_column *tf_column_concat(const tf_type *type, tf_column *const *parts, int64_t n_parts,
                            tf_error *error) {
    int64_t length = 0, null_count = 0;
    for (int64_t p = 0; p < n_parts; p++) {
        assert(tf_type_equal(parts[p]->type, type));
        length += parts[p]->length;
        null_count += parts[p]->null_count;
        if (length > TF_COLUMN_MOST_ROWS) {
            tf_error_set(error, TF_OVERFLOW_ERROR, "too many rows for one column");
            return NULL;
        }
    }
    for (int64_t p = 0; p < n_parts; p++)
        if (parts[p]->length == length)
            return tf_column_retain(parts[p]);
    if (length == 0)
        return tf_column_nulls(type, 0, error);

    concat_job job = {parts, n_parts, tf_alloc(n_parts + 1, sizeof(tf_piece), error), NULL};
    job.result = job.pieces ? tf_column_new(type, length, error) : NULL;
    tf_status status = job.result ? join(&job, null_count, error) : TF_MEMORY_ERROR;
    tf_free(job.pieces);
    return tf_column_or_release(job.result, status);
}

/* Copies of one block, since a position for each row could take far more room than the result. */
tf_column *tf_column_repeat(const tf_column *one, int64_t count, tf_error *error) {
    enum { BLOCK = 1 << 12 };
    static const int64_t zeros[BLOCK];
    tf_column *block = tf_column_take(one, zeros, tf_min(count, BLOCK), error);
    if (!block || count <= BLOCK)
        return block;
    int64_t n_whole = count / BLOCK;
    tf_column *rest = tf_column_slice(block, 0, count % BLOCK, error), *column = NULL;
    tf_column **parts =
        rest ? (tf_column **)tf_alloc(n_whole + 1, sizeof(tf_column *), error) : NULL;
    for (int64_t i = 0; parts && i <= n_whole; i++)
        parts[i] = i < n_whole ? block : rest;
    if (parts)
        column = tf_column_concat(one->type, parts, n_whole + 1, error);
    tf_free((void *)parts);
    tf_column_release(rest);
    tf_column_release(block);
    return column;
}
