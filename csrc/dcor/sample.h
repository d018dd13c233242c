/* What the statistics are given: n points of d numbers, read in place wherever they lie. */
#ifndef TF_DCOR_SAMPLE_H
#define TF_DCOR_SAMPLE_H

#include "base/progress.h"
#include "column/column.h"

/* One coordinate of every point. It borrows everything. */
typedef struct {
    const char *name;        /* of a frame's column, for messages; or NULL */
    tf_type_id type;         /* boolean, an integer, a float, or null */
    const char *values;      /* of row 0, with any alignment; a boolean is a byte */
    int64_t stride;          /* in bytes */
    const tf_column *column; /* if it came from one: for its nulls, and its packed booleans */
} tf_axis;

typedef struct {
    const char *name; /* "x", for messages */
    int64_t length, width;
    const tf_axis *axes; /* of a distance matrix, its rows or its columns */
} tf_sample;

/* The rows that take part. */
typedef struct {
    int64_t count;
    int64_t *kept; /* owned; NULL for all, in order */
} tf_rows;

TF_INLINE int64_t tf_rows_at(const tf_rows *rows, int64_t i) {
    return rows->kept ? rows->kept[i] : i;
}

/* False if the column holds neither numbers nor times, which count as numbers of their unit. */
bool tf_axis_from_column(tf_axis *axis, const tf_column *column, const char *name);

/*
 * A double would round a nanosecond timestamp, so values are sorted and subtracted as keys:
 * 64 bits that hold them exactly and ascend as they do.
 */
TF_INLINE bool tf_axis_is_long(const tf_axis *axis) {
    return axis->type == TF_INT64 || axis->type == TF_UINT64;
}

/* The value of a key whose axis is not long. */
TF_INLINE double tf_key_value(uint64_t key) {
    uint64_t bits = key ^ (((key >> 63) - 1) | UINT64_C(1) << 63);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* (a - b) * factor, a power of two up to 1, with one rounding. */
TF_INLINE double tf_key_difference(bool is_long, uint64_t a, uint64_t b, double factor) {
    if (is_long)
        return (a >= b ? (double)(a - b) : -(double)(b - a)) * factor;
    return tf_key_value(a) * factor - tf_key_value(b) * factor;
}

/* Both read [start, start + count) of `rows`. As a value, a null is NaN. */
void tf_axis_keys(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                  uint64_t *keys);
void tf_axis_values(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                    double *values);

/*
 * The rows in which no sample has a NaN or a null. Fails if there are others and `omit` is false,
 * and for any infinity. The samples have one length.
 */
tf_status tf_rows_complete(tf_rows *rows, const tf_sample *samples, int count, bool omit,
                           tf_progress *progress, tf_error *error);

/* The rows, of `length`, whose byte in `dropped` is zero. */
tf_status tf_rows_except(tf_rows *rows, const uint8_t *dropped, int64_t length, tf_error *error);

#endif
