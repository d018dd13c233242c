#include "relation/moments.h"

tf_column *tf_moments_new(int64_t length, tf_error *error) {
    const tf_type *type = tf_type_carried("d:76,0,256", error);
    tf_column *column = type ? tf_column_new(type, length, error) : NULL;
    tf_type_release(type);
    if (!column)
        return NULL;
    assert(tf_moments_fit(column));
    column->values = tf_buffer_new(length, sizeof(tf_moments), error);
    return tf_column_or_release(column, column->values ? TF_OK : TF_MEMORY_ERROR);
}

/* Both means are measured from a point near the first, so that an offset costs no digits. */
static double distance_of_means(const tf_moments *a, const tf_moments *b) {
    double n = (double)a->count, m = (double)b->count;
    if (a->is_real) {
        double centre = tf_real_mean(a->real, n);
        return tf_real_excess(b->real, m, centre) / m - tf_real_excess(a->real, n, centre) / n;
    }
    tf_wide centre = tf_rounded_mean(a->integer, a->count);
    return (double)(b->integer - centre * b->count) / m -
           (double)(a->integer - centre * a->count) / n;
}

/* The squares follow Chan, Golub and LeVeque's pairwise formula. */
static tf_moments merge(tf_moments a, tf_moments b) {
    if (a.count <= 0 || b.count <= 0)
        return a.count > 0 ? a : b;
    double distance = distance_of_means(&a, &b), n = (double)a.count, m = (double)b.count;
    a.squares += b.squares + distance * distance * (n * m / (n + m));
    a.count += b.count;
    if (a.is_real) {
        tf_sum_merge(&a.real, b.real);
        a.real = tf_sum_tidy(a.real);
    } else {
        a.integer += b.integer;
    }
    return a;
}

tf_column *tf_moments_merge(const tf_groups *groups, const tf_column *moments, tf_error *error) {
    tf_column *merged = tf_moments_new(groups->count, error);
    if (!merged)
        return NULL;
    tf_status status = tf_lookout_zero(tf_buffer_host(merged->values), merged->values->size, error);
    int64_t spare[TF_BLOCK];
    for (int64_t start = 0; status == TF_OK && start < moments->length; start += TF_BLOCK) {
        tf_block block = tf_block_at(start, moments->length);
        const int64_t *ids = tf_groups_read(groups, block, spare);
        for (int64_t i = 0; i < block.count; i++) {
            tf_moments later = tf_moments_load(moments, start + i);
            tf_moments_store(merged, ids[i], merge(tf_moments_load(merged, ids[i]), later));
        }
        status = tf_lookout_glance(error);
    }
    return tf_column_or_release(merged, status);
}
