/*
 * Integers are summed exactly and floats with compensation. A variance takes a second pass, for
 * the squares about a centre near the mean, and corrects for the rest of the way to the mean
 * (Chan, Golub and LeVeque, "Algorithms for computing the sample variance", 1983).
 */
#include "relation/outcome.h"

#include "column/take.h"
#include "relation/fill.h"
#include "relation/moments.h"

#include <math.h>

enum { OUTCOME_COST = 3 }; /* of a group */

static uint64_t word_at(const tf_tally *tally, int64_t group) {
    assert(tally);
    return ((const uint64_t *)tf_buffer_host(tally->totals))[group];
}

static tf_wide integer_at(const tf_tally *tally, int64_t group) {
    return tally->kind == TF_TALLY_WIDE ? ((const tf_wide *)tf_buffer_host(tally->totals))[group]
                                        : (int64_t)word_at(tally, group);
}

static tf_sum sum_at(const tf_tally *tally, int64_t group) {
    return tf_sum_tidy(((const tf_sum *)tf_buffer_host(tally->totals))[group]);
}

static bool is_timed(const tf_type *type) {
    return type->id == TF_TIMESTAMP || type->id == TF_DURATION;
}

static const tf_type *type_of(const tf_outcome *self) {
    return self->reduction->column->type;
}

static uint64_t bias_of(const tf_outcome *self) {
    return tf_ordinal_bias(tf_storage_of(type_of(self)));
}

/* From squares about a centre to those about the mean. */
static double squares_at(const tf_outcome *self, int64_t group, const tf_moments *moments) {
    tf_word centre = self->squares->centres[group];
    double n = (double)moments->count, squares = tf_sum_value(sum_at(self->squares, group));
    if (!isfinite(squares))
        return squares;
    double excess =
        moments->is_real
            ? tf_real_excess(moments->real, n, centre.real)
            : (double)(moments->integer - ((tf_wide)centre.bits - bias_of(self)) * moments->count);
    return fmax(0, squares - excess * (excess / n));
}

TF_INLINE tf_moments moments_at(const tf_outcome *self, int64_t group) {
    if (self->moments)
        return tf_moments_load(self->moments, group);
    assert(self->values);
    tf_moments moments = {.is_real = self->values->kind == TF_TALLY_REALS};
    moments.count = self->counts ? (int64_t)word_at(self->counts, group) : 0;
    if (moments.is_real)
        moments.real = sum_at(self->values, group);
    else
        moments.integer = integer_at(self->values, group);
    if (self->squares && moments.count > 0)
        moments.squares = squares_at(self, group, &moments);
    return moments;
}

static tf_word sum_of(tf_outcome *self, const tf_moments *moments) {
    if (moments->is_real)
        return (tf_word){.real = tf_sum_value(moments->real)};
    tf_wide sum = moments->integer;
    if (tf_type_is_unsigned(type_of(self)->id) ? sum != (uint64_t)sum : sum != (int64_t)sum)
        self->overflowed = true;
    return (tf_word){(uint64_t)sum};
}

static tf_word mean_of(const tf_outcome *self, const tf_moments *moments) {
    if (moments->is_real)
        return (tf_word){.real = tf_real_mean(moments->real, (double)moments->count)};
    return is_timed(type_of(self))
               ? (tf_word){(uint64_t)tf_rounded_mean(moments->integer, moments->count)}
               : (tf_word){.real = tf_integer_mean(moments->integer, moments->count)};
}

static void give_statistics(void *context, tf_block block, tf_word *words, bool *valid) {
    tf_outcome *self = context;
    tf_reducer reducer = self->reduction->reducer;
    for (int64_t i = 0; i < block.count; i++) {
        tf_moments moments = moments_at(self, block.start + i);
        double freedom =
            (double)moments.count - (reducer >= TF_REDUCE_VAR ? self->reduction->argument : 0);
        valid[i] = reducer == TF_REDUCE_SUM || freedom > 0;
        if (!valid[i])
            words[i].bits = 0;
        else if (reducer == TF_REDUCE_SUM)
            words[i] = sum_of(self, &moments);
        else if (reducer == TF_REDUCE_MEAN)
            words[i] = mean_of(self, &moments);
        else if (reducer == TF_REDUCE_VAR)
            words[i].real = moments.squares / freedom;
        else
            words[i].real = sqrt(moments.squares / freedom);
    }
}

static tf_word extreme_of(const tf_outcome *self, int64_t group) {
    uint64_t ordinal = word_at(self->values, group);
    if (self->values->kind == TF_TALLY_LEAST)
        ordinal = ~ordinal - tf_tally_turn(type_of(self));
    return tf_type_is_float(type_of(self)->id) ? (tf_word){.real = tf_ordinal_to_real(ordinal)}
                                               : (tf_word){ordinal ^ bias_of(self)};
}

static tf_word value_of(const tf_outcome *self, int64_t group) {
    switch (self->reduction->reducer) {
    case TF_REDUCE_SIZE:
    case TF_REDUCE_COUNT:
        return (tf_word){word_at(self->counts, group)};
    case TF_REDUCE_ANY:
        return (tf_word){word_at(self->values, group)};
    case TF_REDUCE_ALL:
        return (tf_word){~word_at(self->values, group)};
    default:
        return extreme_of(self, group);
    }
}

static void give_values(void *context, tf_block block, tf_word *words, bool *valid) {
    const tf_outcome *self = context;
    for (int64_t i = 0, group = block.start; i < block.count; i++, group++) {
        valid[i] = !self->values || !self->counts || word_at(self->counts, group) > 0;
        words[i] = valid[i] ? value_of(self, group) : (tf_word){0};
    }
}

static void give_centres(void *context, tf_block block, tf_word *words, bool *valid) {
    const tf_outcome *self = context;
    for (int64_t i = 0, group = block.start; i < block.count; i++, group++) {
        int64_t count = (int64_t)word_at(self->counts, group);
        valid[i] = count > 0;
        if (count == 0)
            words[i].bits = 0;
        else if (self->values->kind == TF_TALLY_REALS)
            words[i].real = tf_real_mean(sum_at(self->values, group), (double)count);
        else
            words[i].bits =
                (uint64_t)tf_rounded_mean(integer_at(self->values, group), count) ^ bias_of(self);
    }
}

tf_column *tf_outcome_centres(tf_outcome *outcome, int64_t n_groups, tf_progress *progress,
                              tf_error *error) {
    return tf_column_fill(tf_type_plain(TF_UINT64), n_groups, give_centres, outcome, OUTCOME_COST,
                          progress, error);
}

static void give_rows(void *context, tf_block block, tf_word *words, bool *valid) {
    const tf_tally *tally = context;
    for (int64_t i = 0; i < block.count; i++) {
        uint64_t total = word_at(tally, block.start + i);
        words[i].bits = tally->kind == TF_TALLY_FIRST ? ~total : total - 1;
        valid[i] = total != 0;
    }
}

static tf_column *take_rows(const tf_tally *tally, int64_t n_groups, tf_progress *progress,
                            tf_error *error) {
    tf_column *rows = tf_column_fill(tf_type_plain(TF_INT64), n_groups, give_rows, (void *)tally, 1,
                                     progress, error);
    tf_column *taken =
        rows ? tf_column_take_or_null(tally->column, tf_column_values(rows), n_groups, error)
             : NULL;
    tf_column_release(rows);
    return taken;
}

static tf_column *list_moments(const tf_outcome *self, int64_t n_groups, tf_error *error) {
    tf_column *column = tf_moments_new(n_groups, error);
    for (int64_t group = 0; column && group < n_groups; group++) {
        tf_moments_store(column, group, moments_at(self, group));
        if (tf_stretch_ends(group))
            column = tf_column_or_release(column, tf_lookout_check(error));
    }
    return column;
}

static const tf_type *result_type(const tf_reduction *reduction) {
    tf_reducer reducer = reduction->reducer;
    if (reducer == TF_REDUCE_SIZE || reducer == TF_REDUCE_COUNT)
        return tf_type_plain(TF_INT64);
    if (reducer == TF_REDUCE_ANY || reducer == TF_REDUCE_ALL)
        return tf_type_plain(TF_BOOL);
    const tf_type *type = reduction->column->type;
    if (reducer == TF_REDUCE_MIN || reducer == TF_REDUCE_MAX || is_timed(type))
        return type;
    if (reducer != TF_REDUCE_SUM || tf_type_is_float(type->id))
        return tf_type_plain(TF_FLOAT64);
    return tf_type_plain(tf_type_is_unsigned(type->id) ? TF_UINT64 : TF_INT64);
}

tf_column *tf_outcome_column(tf_outcome *outcome, int64_t n_groups, tf_progress *progress,
                             tf_error *error) {
    if (outcome->values && outcome->values->kind >= TF_TALLY_FIRST)
        return take_rows(outcome->values, n_groups, progress, error);
    tf_reducer reducer = outcome->reduction->reducer;
    if (reducer == TF_REDUCE_SUMS || reducer == TF_REDUCE_SQUARES)
        return list_moments(outcome, n_groups, error);
    const tf_type *type = result_type(outcome->reduction);
    tf_filler *give = tf_reducer_has_moments(reducer) ? give_statistics : give_values;
    tf_column *column =
        tf_column_fill(type, n_groups, give, outcome, OUTCOME_COST, progress, error);
    if (!column || !outcome->overflowed)
        return column;
    return tf_column_or_release(
        column, TF_FAIL(error, TF_OVERFLOW_ERROR, "the sum of %s overflows %s; %s first",
                        outcome->reduction->subject, tf_type_name(type->id),
                        is_timed(type) ? "cast it to a coarser unit" : "multiply it by 1.0"));
}
