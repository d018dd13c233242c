#include "column/validate.h"

#include "base/pool.h"
#include "text/utf8.h"

enum { BLOCK_ROWS = 1 << 15 };

/* A search for the first bad row. Threads find its block; the caller then finds the row. */
typedef struct {
    const tf_column *column;
    bool (*is_sound)(const tf_column *column, int64_t start, int64_t end);
    _Atomic int64_t bad_start;
} search;

static void search_block(void *context, int64_t block) {
    search *job = context;
    int64_t start = block * BLOCK_ROWS;
    if (job->is_sound(job->column, start, tf_min(start + BLOCK_ROWS, job->column->length)))
        return;
    int64_t known = job->bad_start;
    while (start < known && !atomic_compare_exchange_weak(&job->bad_start, &known, start)) {
    }
}

/* The length of the column if all rows are sound; -1 if stopped. */
static int64_t first_bad_row(const tf_column *column,
                             bool (*is_sound)(const tf_column *, int64_t, int64_t),
                             tf_error *error) {
    search job = {column, is_sound, column->length};
    if (tf_pool_run(search_block, &job, tf_pieces(column->length, BLOCK_ROWS), error))
        return -1;
    int64_t row = job.bad_start;
    while (row < column->length && is_sound(column, row, row + 1))
        row++;
    return row;
}

static bool offsets_ascend(const tf_column *column, int64_t start, int64_t end) {
    /* The sign of a difference: unlike a 64-bit comparison, it vectorises on every processor. */
    const uint64_t *offsets = (const uint64_t *)tf_column_offsets(column);
    uint64_t signs = 0;
    for (int64_t i = start; i < end; i++)
        signs |= offsets[i + 1] | (offsets[i + 1] - offsets[i]);
    return signs >> 63 == 0;
}

static bool text_is_valid(const tf_column *column, int64_t start, int64_t end) {
    const int64_t *offsets = tf_column_offsets(column);
    const uint8_t *data = tf_buffer_host(column->data);
    int64_t first = offsets[start], last = offsets[end];
    if (tf_utf8_is_ascii(data + first, last - first))
        return true;
    bool cut = false;
    for (int64_t i = start + 1; i < end && offsets[i] < last; i++)
        cut |= tf_utf8_is_continuation(data[offsets[i]]);
    return !cut && tf_utf8_is_valid(data + first, last - first);
}

static tf_status check_buffer(const tf_buffer *buffer, const char *name, int64_t size,
                              int64_t alignment, tf_error *error) {
    if (!buffer)
        return TF_FAIL(error, TF_VALUE_ERROR, "the %s buffer is missing", name);
    if (buffer->size < size)
        return TF_FAIL(error, TF_VALUE_ERROR, "the %s buffer has %lld bytes, but needs %lld", name,
                       (long long)buffer->size, (long long)size);
    if ((uintptr_t)tf_buffer_host(buffer) % (uintptr_t)alignment)
        return TF_FAIL(error, TF_VALUE_ERROR, "the %s buffer is not aligned", name);
    return TF_OK;
}

static tf_status check_offsets(const tf_column *column, int64_t limit, tf_error *error) {
    int64_t count = column->offset + column->length + 1;
    TF_TRY(check_buffer(column->values, "offsets", 8 * count, 8, error));
    const int64_t *offsets = tf_column_offsets(column);
    if (offsets[0] < 0 || offsets[column->length] > limit)
        return TF_FAIL(error, TF_VALUE_ERROR, "offsets run from %lld to %lld, outside 0 to %lld",
                       (long long)offsets[0], (long long)offsets[column->length], (long long)limit);
    int64_t row = first_bad_row(column, offsets_ascend, error);
    if (row < 0)
        return TF_STOPPED;
    if (row < column->length)
        return TF_FAIL(error, TF_VALUE_ERROR, "offsets decrease at row %lld", (long long)row);
    return TF_OK;
}

static tf_status check_fields(const tf_column *column, int64_t end, tf_error *error) {
    for (int64_t i = 0; i < column->type->n_fields; i++)
        if (column->children[i]->length < end)
            return TF_FAIL(error, TF_VALUE_ERROR, "field '%.60s' has %lld rows, but needs %lld",
                           column->type->fields[i].name, (long long)column->children[i]->length,
                           (long long)end);
    return TF_OK;
}

tf_status tf_column_validate_layout(const tf_column *column, tf_error *error) {
    const tf_type *type = column->type;
    if (column->length < 0 || column->length > TF_COLUMN_MOST_ROWS)
        return TF_FAIL(error, TF_VALUE_ERROR, "a column cannot have %lld rows",
                       (long long)column->length);
    int64_t end = column->offset + column->length;
    if (column->validity)
        TF_TRY(check_buffer(column->validity, "validity", tf_bits_bytes(end), 1, error));
    switch (type->id) {
    case TF_NULL:
        return TF_OK;
    case TF_BOOL:
        return check_buffer(column->values, "values", tf_bits_bytes(end), 1, error);
    case TF_STRING:
    case TF_BINARY:
        TF_TRY(check_buffer(column->data, "data", 0, 1, error));
        return check_offsets(column, column->data->size, error);
    case TF_LIST:
    case TF_MAP:
        if (type->id == TF_MAP && column->children[0]->null_count > 0)
            return TF_FAIL(error, TF_VALUE_ERROR, "an entry of a map is null");
        return check_offsets(column, column->children[0]->length, error);
    case TF_STRUCT:
        return check_fields(column, end, error);
    default:
        return check_buffer(column->values, "values", end * type->width, tf_column_alignment(type),
                            error);
    }
}

tf_status tf_column_validate_text(const tf_column *column, tf_error *error) {
    if (column->type->id != TF_STRING)
        return TF_OK;
    int64_t row = first_bad_row(column, text_is_valid, error);
    if (row < 0)
        return TF_STOPPED;
    if (row < column->length)
        return TF_FAIL(error, TF_VALUE_ERROR, "the string in row %lld is not valid UTF-8",
                       (long long)row);
    return TF_OK;
}

tf_status tf_column_validate(const tf_column *column, tf_error *error) {
    TF_TRY(tf_column_validate_layout(column, error));
    return tf_column_validate_text(column, error);
}
