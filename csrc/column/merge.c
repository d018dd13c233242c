#include "column/merge.h"

#include "base/lookout.h"
#include "column/concat.h"
#include "column/take.h"

static bool fit_together(const tf_column *mask, const tf_column *first, const tf_column *second) {
    if (mask->type->id != TF_BOOL || mask->null_count || !tf_type_equal(first->type, second->type))
        return false;
    int64_t n_true = tf_bits_count(tf_buffer_host(mask->values), mask->offset, mask->length);
    return (first->length == 1 || first->length == n_true) &&
           (second->length == 1 || second->length == mask->length - n_true);
}

/* Of each row, in the two laid end to end. */
static tf_status find_positions(const tf_column *mask, int64_t n_first, int64_t n_second,
                                int64_t *positions, tf_error *error) {
    const void *bits = tf_buffer_host(mask->values);
    int64_t next_first = 0, next_second = n_first;
    for (int64_t row = 0; row < mask->length; row++) {
        bool is_first = tf_bits_get(bits, mask->offset + row);
        positions[row] = is_first ? next_first : next_second;
        next_first += is_first & (n_first > 1);
        next_second += !is_first & (n_second > 1);
        if (tf_stretch_ends(row))
            TF_TRY(tf_lookout_check(error));
    }
    return TF_OK;
}

tf_column *tf_column_merge(const tf_column *mask, tf_column *first, tf_column *second,
                           tf_error *error) {
    if (!fit_together(mask, first, second)) {
        tf_error_set(error, TF_VALUE_ERROR, "the columns to merge do not fit their mask");
        return NULL;
    }
    tf_column *both = tf_column_concat(first->type, (tf_column *[]){first, second}, 2, error);
    tf_buffer *positions = both ? tf_buffer_new(mask->length, 8, error) : NULL;
    tf_column *merged = NULL;
    if (positions && find_positions(mask, first->length, second->length, tf_buffer_host(positions),
                                    error) == TF_OK)
        merged = tf_column_take(both, tf_buffer_host(positions), mask->length, error);
    tf_buffer_release(positions);
    tf_column_release(both);
    return merged;
}
