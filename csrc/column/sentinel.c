#include "column/sentinel.h"

#include "base/cpu.h"
#include "base/pool.h"
#include "column/share.h"

#include <math.h>

enum { BLOCK_ROWS = 1 << 16 };

typedef struct {
    const tf_column *column;
    uint64_t *validity;
} mark_job;

typedef bool sentinel_test(const void *values, int64_t row);

TF_INLINE bool is_nan32(const void *values, int64_t row) {
    return isnan(((const float *)values)[row]);
}

TF_INLINE bool is_nan64(const void *values, int64_t row) {
    return isnan(((const double *)values)[row]);
}

TF_INLINE bool is_nat(const void *values, int64_t row) {
    return ((const int64_t *)values)[row] == INT64_MIN;
}

TF_INLINE void mark_with(sentinel_test *is_sentinel, const mark_job *job, int64_t block) {
    const void *values = tf_column_values(job->column);
    int64_t end = tf_min((block + 1) * BLOCK_ROWS, job->column->length);
    for (int64_t row = block * BLOCK_ROWS; row < end; row += 64) {
        uint64_t missing = 0;
        for (int64_t k = 0, count = tf_min(64, end - row); k < count; k++)
            missing |= (uint64_t)is_sentinel(values, row + k) << k;
        job->validity[row / 64] = ~missing;
    }
}

TF_INLINE void mark(const mark_job *job, int64_t block) {
    if (job->column->type->id == TF_FLOAT32)
        mark_with(is_nan32, job, block);
    else if (job->column->type->id == TF_FLOAT64)
        mark_with(is_nan64, job, block);
    else
        mark_with(is_nat, job, block);
}

static void mark_baseline(void *job, int64_t block) {
    mark(job, block);
}

/* Shifting each lane by its own count needs AVX2. */
TF_TARGET_AVX2 static void mark_avx2(void *job, int64_t block) {
    mark(job, block);
}

tf_column *tf_column_sentinels_to_nulls(const tf_column *column, tf_error *error) {
    tf_type_id id = column->type->id;
    if (!tf_type_is_float(id) && id != TF_TIMESTAMP && id != TF_DURATION)
        return tf_column_retain(column);
    assert(column->null_count == 0);
    tf_column *result = tf_column_trim(column, error);
    tf_buffer *validity = result ? tf_buffer_new(tf_bits_words(column->length), 8, error) : NULL;
    if (!validity)
        return tf_column_or_release(result, TF_MEMORY_ERROR);
    tf_status status = tf_pool_run(tf_simd_current() >= TF_SIMD_AVX2 ? mark_avx2 : mark_baseline,
                                   &(mark_job){result, tf_buffer_host(validity)},
                                   tf_pieces(column->length, BLOCK_ROWS), error);
    if (status == TF_OK)
        tf_column_set_validity(result, tf_buffer_retain(validity));
    tf_buffer_release(validity);
    return tf_column_or_release(result, status);
}
