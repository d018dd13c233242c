#include "relation/quantile.h"

#include "relation/fill.h"
#include "relation/select.h"

#include <math.h>

enum { SELECT_COST = 4 }; /* of a value */

typedef struct {
    const int64_t *offsets;
    uint64_t *items;
    const tf_type *type;
    double fraction;
    tf_word *found;
    int64_t n_groups, task_groups;
} job;

static double real_of(const tf_type *type, uint64_t ordinal) {
    return tf_type_is_float(type->id)    ? tf_ordinal_to_real(ordinal)
           : tf_type_is_signed(type->id) ? (double)(int64_t)(ordinal ^ TF_SIGN_BIT)
                                         : (double)ordinal;
}

static tf_word interpolate(const tf_type *type, uint64_t low, uint64_t high, double part) {
    if (!tf_type_is_numeric(type->id)) {
        tf_wide step = (tf_wide)(high - low) * (int64_t)(part * 0x1p62) + (INT64_C(1) << 61);
        return (tf_word){(low + (uint64_t)(step >> 62)) ^ TF_SIGN_BIT};
    }
    double a = real_of(type, low), b = real_of(type, high), gap = b - a;
    if (part == 0 || low == high)
        return (tf_word){.real = a};
    if (part == 0.5 || !isfinite(gap))
        return (tf_word){.real = a * (1 - part) + b * part};
    return (tf_word){.real = part < 0.5 ? a + gap * part : b - gap * (1 - part)};
}

static tf_word quantile_of(const job *self, uint64_t *words, int64_t count, tf_random *random) {
    double position = self->fraction * (double)(count - 1);
    int64_t rank = (int64_t)position;
    tf_select(words, count, rank, random);
    if (count > TF_STRETCH && tf_lookout_stops_task())
        return (tf_word){0};
    uint64_t next = words[count - 1], most = words[rank];
    for (int64_t i = rank + 1; i < count; i++) {
        next = words[i] < next ? words[i] : next;
        most = words[i] > most ? words[i] : most;
    }
    if (tf_type_is_float(self->type->id) && most == TF_NAN_ORDINAL)
        return (tf_word){.real = NAN};
    return interpolate(self->type, words[rank], next, position - (double)rank);
}

static void select_task(void *context, int64_t task) {
    const job *self = context;
    tf_random random = {0};
    int64_t end = tf_min(self->n_groups, (task + 1) * self->task_groups);
    for (int64_t group = task * self->task_groups; group < end; group++) {
        int64_t start = self->offsets[group], count = self->offsets[group + 1] - start;
        self->found[group] =
            count ? quantile_of(self, self->items + start, count, &random) : (tf_word){0};
    }
}

static const tf_type *result_type(const tf_type *type) {
    return type->id == TF_TIMESTAMP || type->id == TF_DURATION ? type : tf_type_plain(TF_FLOAT64);
}

static void give_found(void *context, tf_block block, tf_word *words, bool *valid) {
    const job *self = context;
    for (int64_t i = 0, group = block.start; i < block.count; i++, group++) {
        words[i] = self->found[group];
        valid[i] = self->offsets[group + 1] > self->offsets[group];
    }
}

tf_column *tf_members_quantile(const tf_members *members, const tf_type *type, double fraction,
                               tf_progress *progress, tf_error *error) {
    int64_t n_groups = members->offsets->size / 8 - 1;
    int64_t group_size = 1 + members->items->size / 8 / tf_max(1, n_groups);
    tf_buffer *found = tf_buffer_new(n_groups, 8, error);
    if (!found)
        return NULL;
    job self = {tf_buffer_host(members->offsets),
                tf_buffer_host(members->items),
                type,
                fraction,
                tf_buffer_host(found),
                n_groups,
                .task_groups = tf_pieces(TF_CHUNK, group_size)};
    double cost = SELECT_COST * (double)(self.task_groups * group_size);
    tf_status status = tf_progress_run(progress, select_task, &self,
                                       tf_pieces(n_groups, self.task_groups), cost, error);
    tf_column *result = status == TF_OK ? tf_column_fill(result_type(type), n_groups, give_found,
                                                         &self, 1, progress, error)
                                        : NULL;
    tf_buffer_release(found);
    return result;
}

tf_status tf_column_quantile(const tf_column *column, double fraction, tf_column **result,
                             tf_progress *progress, tf_error *error) {
    *result = NULL;
    int64_t count = column->length - column->null_count;
    double position = fraction * (double)(count - 1);
    tf_neighbours near = {.rank = (int64_t)position};
    TF_TRY(tf_select_neighbours(column, &near, progress, error));
    if (!near.found)
        return TF_OK;
    tf_word word = interpolate(column->type, near.at, near.next, position - (double)near.rank);
    if (near.any_nan)
        word.real = NAN;
    job self = {.offsets = (const int64_t[]){0, count}, .found = &word};
    *result = tf_column_fill(result_type(column->type), 1, give_found, &self, 1, progress, error);
    return *result ? TF_OK : error->status;
}
