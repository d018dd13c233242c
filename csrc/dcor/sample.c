#include "dcor/sample.h"

#include <math.h>
#include <stdio.h>

#define SIGN (UINT64_C(1) << 63)

bool tf_axis_from_column(tf_axis *axis, const tf_column *column, const char *name) {
    tf_type_id type = column->type->id;
    if (type == TF_DATE || type == TF_TIMESTAMP || type == TF_DURATION)
        type = type == TF_DATE ? TF_INT32 : TF_INT64;
    if (type != TF_NULL && !tf_type_is_numeric(type))
        return false;
    int width = column->type->width;
    *axis = (tf_axis){name, type, width ? tf_column_values(column) : NULL, width, column};
    return true;
}

TF_INLINE double load(const char *place, tf_type_id type, int width) {
    union {
        uint64_t bits;
        int64_t integer;
        double float64;
        float float32;
    } cell = {0};
    memcpy(&cell, place, (size_t)width);
    int unused = 64 - 8 * width;
    if (tf_type_is_float(type))
        return type == TF_FLOAT64 ? cell.float64 : cell.float32;
    if (tf_type_is_signed(type))
        return (double)((int64_t)(cell.bits << unused) >> unused);
    return type == TF_BOOL ? cell.bits != 0 : (double)cell.bits;
}

TF_INLINE void load_all(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                        double *restrict values, tf_type_id type, int width) {
    if (!rows->kept && axis->stride == width)
        for (int64_t i = 0; i < count; i++)
            values[i] = load(axis->values + (start + i) * width, type, width);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] =
                load(axis->values + tf_rows_at(rows, start + i) * axis->stride, type, width);
}

static void load_any(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                     double *values) {
    switch (axis->type) {
    case TF_BOOL:
        load_all(axis, rows, start, count, values, TF_BOOL, 1);
        break;
    case TF_INT8:
        load_all(axis, rows, start, count, values, TF_INT8, 1);
        break;
    case TF_INT16:
        load_all(axis, rows, start, count, values, TF_INT16, 2);
        break;
    case TF_INT32:
        load_all(axis, rows, start, count, values, TF_INT32, 4);
        break;
    case TF_INT64:
        load_all(axis, rows, start, count, values, TF_INT64, 8);
        break;
    case TF_UINT8:
        load_all(axis, rows, start, count, values, TF_UINT8, 1);
        break;
    case TF_UINT16:
        load_all(axis, rows, start, count, values, TF_UINT16, 2);
        break;
    case TF_UINT32:
        load_all(axis, rows, start, count, values, TF_UINT32, 4);
        break;
    case TF_UINT64:
        load_all(axis, rows, start, count, values, TF_UINT64, 8);
        break;
    case TF_FLOAT32:
        load_all(axis, rows, start, count, values, TF_FLOAT32, 4);
        break;
    case TF_FLOAT64:
        load_all(axis, rows, start, count, values, TF_FLOAT64, 8);
        break;
    default:
        for (int64_t i = 0; i < count; i++)
            values[i] = NAN;
    }
}

void tf_axis_values(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                    double *values) {
    const tf_column *column = axis->column;
    if (column && axis->type == TF_BOOL)
        for (int64_t i = 0; i < count; i++)
            values[i] = tf_bits_get(tf_buffer_host(column->values),
                                    column->offset + tf_rows_at(rows, start + i));
    else
        load_any(axis, rows, start, count, values);
    for (int64_t i = 0; column && column->null_count > 0 && i < count; i++)
        values[i] = tf_column_is_valid(column, tf_rows_at(rows, start + i)) ? values[i] : NAN;
}

enum { RUN = 256 }; /* values read at a time */

void tf_axis_keys(const tf_axis *axis, const tf_rows *rows, int64_t start, int64_t count,
                  uint64_t *keys) {
    if (tf_axis_is_long(axis)) {
        for (int64_t i = 0; i < count; i++) {
            memcpy(&keys[i], axis->values + tf_rows_at(rows, start + i) * axis->stride, 8);
            keys[i] ^= axis->type == TF_INT64 ? SIGN : 0;
        }
        return;
    }
    for (int64_t done = 0; done < count; done += RUN) {
        double values[RUN];
        int64_t length = tf_min(RUN, count - done);
        tf_axis_values(axis, rows, start + done, length, values);
        for (int64_t i = 0; i < length; i++) {
            uint64_t bits = 0;
            memcpy(&bits, &values[i], sizeof bits);
            keys[done + i] = bits ^ (-(bits >> 63) | SIGN);
        }
    }
}

enum { MISSING = 1, INFINITE = 2 };

typedef struct {
    const tf_sample *samples;
    int count;
    tf_rows all;
    uint8_t *flaws; /* of each row */
} inspection;

static void inspect_run(void *context, int64_t run) {
    const inspection *self = context;
    int64_t start = run * RUN, length = tf_min(RUN, self->all.count - start);
    for (const tf_sample *sample = self->samples; sample < self->samples + self->count; sample++) {
        for (const tf_axis *axis = sample->axes; axis < sample->axes + sample->width; axis++) {
            if (!tf_type_is_float(axis->type) && !(axis->column && axis->column->null_count))
                continue;
            double values[RUN];
            tf_axis_values(axis, &self->all, start, length, values);
            for (int64_t i = 0; i < length; i++)
                if (TF_UNLIKELY(!isfinite(values[i])))
                    self->flaws[start + i] |= isnan(values[i]) ? MISSING : INFINITE;
        }
    }
}

/* Names the first value of `row` that is infinite, or else missing. */
static tf_status refuse_row(const inspection *self, int64_t row, tf_error *error) {
    bool infinite = self->flaws[row] & INFINITE;
    const char *remedy = infinite ? "distances need finite values, so clip() it or make it null"
                                  : "pass nan_policy=\"omit\" to leave such rows out";
    for (const tf_sample *sample = self->samples; sample < self->samples + self->count; sample++) {
        for (int64_t k = 0; k < sample->width; k++) {
            const tf_axis *axis = &sample->axes[k];
            double value = 0;
            tf_axis_values(axis, &self->all, row, 1, &value);
            if (infinite ? !isinf(value) : !isnan(value))
                continue;
            char column[128] = "";
            if (axis->name)
                (void)snprintf(column, sizeof column, ", column '%.100s'", axis->name);
            else if (sample->width > 1)
                (void)snprintf(column, sizeof column, ", column %lld", (long long)k);
            bool null = axis->column && !tf_column_is_valid(axis->column, row);
            const char *flaw = infinite ? (value > 0 ? "inf" : "-inf") : (null ? "a null" : "NaN");
            return TF_FAIL(error, TF_VALUE_ERROR, "%s has %s in row %lld%s; %s", sample->name, flaw,
                           (long long)row, column, remedy);
        }
    }
    return TF_FAIL(error, TF_VALUE_ERROR, "row %lld changed while it was read", (long long)row);
}

static tf_status inspect(inspection *self, bool omit, tf_rows *rows, tf_progress *progress,
                         tf_error *error) {
    int64_t width = 0, length = self->all.count;
    for (int i = 0; i < self->count; i++)
        width += self->samples[i].width;
    double cost = (double)(tf_min(RUN, length) * width);
    TF_TRY(tf_progress_run(progress, inspect_run, self, tf_pieces(length, RUN), cost, error));
    uint8_t any = 0, refused = omit ? INFINITE : INFINITE | MISSING;
    for (int64_t row = 0; row < length; row++)
        any |= self->flaws[row];
    for (int64_t row = 0; any & refused && row < length; row++)
        if (self->flaws[row] & refused)
            return refuse_row(self, row, error);
    return any ? tf_rows_except(rows, self->flaws, length, error) : TF_OK;
}

tf_status tf_rows_complete(tf_rows *rows, const tf_sample *samples, int count, bool omit,
                           tf_progress *progress, tf_error *error) {
    *rows = (tf_rows){samples->length, NULL};
    inspection self = {samples, count, *rows, tf_alloc_zeroed(rows->count, 1, error)};
    if (!self.flaws)
        return TF_MEMORY_ERROR;
    tf_status status = inspect(&self, omit, rows, progress, error);
    tf_free(self.flaws);
    return status;
}

tf_status tf_rows_except(tf_rows *rows, const uint8_t *dropped, int64_t length, tf_error *error) {
    int64_t *kept = tf_alloc(length, sizeof *kept, error), count = 0;
    if (!kept)
        return TF_MEMORY_ERROR;
    for (int64_t row = 0; row < length; row++) {
        kept[count] = row;
        count += !dropped[row];
    }
    *rows = (tf_rows){count, kept};
    return TF_OK;
}
