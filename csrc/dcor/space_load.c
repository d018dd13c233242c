/* Copies a sample's points into blocks, and finds a centre for them. */
#include "dcor/space.h"

#include "base/random.h"

enum { POLLED = 31 }; /* the centre need only be among the crowd */

tf_status tf_space_allocate(tf_space *space, int64_t n, int64_t width, double exponent,
                            tf_error *error) {
    *space = (tf_space){.spread.n = n,
                        .exponent = exponent,
                        .width = width,
                        .far = INFINITY,
                        .kernels = tf_dcor_kernels_current()};
    int64_t strips = tf_space_blocks(space) * (TF_STRIP_AXES + width);
    space->buffer = tf_buffer_new(strips + tf_pieces(width, TF_BLOCK), sizeof(tf_strip), error);
    if (!space->buffer)
        return TF_MEMORY_ERROR;
    space->strips = tf_buffer_host(space->buffer);
    space->centre = (double *)(space->strips + strips);
    return TF_OK;
}

void tf_space_release(tf_space *space) {
    tf_buffer_release(space->buffer);
    tf_buffer_release(space->stored);
}

typedef struct {
    tf_space *space;
    const tf_sample *sample;
    const tf_rows *rows;
    tf_rows polled;
    uint64_t *medians; /* a key for each axis */
} loader;

/* Long integers are centred as they are loaded, while that is still exact. */
static void find_median(void *context, int64_t k) {
    const loader *self = context;
    const tf_axis *axis = &self->sample->axes[k];
    uint64_t keys[POLLED], median = 0;
    int64_t count = self->polled.count;
    tf_axis_keys(axis, &self->polled, 0, count, keys);
    for (int64_t i = 0; i < count; i++) {
        int64_t below = 0;
        for (int64_t j = 0; j < count; j++)
            below += keys[j] < keys[i];
        median = below <= count / 2 && keys[i] > median ? keys[i] : median;
    }
    self->medians[k] = median;
    self->space->centre[k] = tf_axis_is_long(axis) ? 0 : tf_key_value(median);
}

/* For now a point's radius is its largest coordinate, whose square need not be in range. */
static void load_block(void *context, int64_t block) {
    const loader *self = context;
    const tf_space *space = self->space;
    tf_strip *strips = memset(tf_space_block(space, block), 0, TF_STRIP_AXES * sizeof(tf_strip));
    double *restrict radii = strips[TF_STRIP_RADIUS].at;
    int held = tf_space_held(space, block);
    for (int64_t k = 0; k < space->width; k++) {
        const tf_axis *axis = &self->sample->axes[k];
        double *values = strips[TF_STRIP_AXES + k].at, centre = space->centre[k];
        if (tf_axis_is_long(axis)) {
            uint64_t keys[TF_BLOCK];
            tf_axis_keys(axis, self->rows, block * TF_BLOCK, held, keys);
            for (int i = 0; i < held; i++)
                values[i] = tf_key_difference(true, keys[i], self->medians[k], 1);
        } else {
            tf_axis_values(axis, self->rows, block * TF_BLOCK, held, values);
        }
        for (int i = held; i < TF_BLOCK; i++)
            values[i] = centre;
        for (int i = 0; i < TF_BLOCK; i++)
            radii[i] = fabs(values[i] - centre) > radii[i] ? fabs(values[i] - centre) : radii[i];
    }
}

tf_status tf_space_load(tf_space *space, const tf_sample *sample, const tf_rows *rows,
                        double exponent, tf_progress *progress, tf_error *error) {
    int64_t n = rows->count, width = sample->width, polled[POLLED];
    TF_TRY(tf_space_allocate(space, n, width, exponent, error));
    tf_random random = {0};
    for (int64_t i = 0; i < tf_min(n, POLLED); i++)
        polled[i] = tf_rows_at(rows, n > POLLED ? tf_random_below(&random, n) : i);
    uint64_t *medians = tf_alloc(width, sizeof *medians, error);
    if (!medians)
        return TF_MEMORY_ERROR;
    loader self = {space, sample, rows, {tf_min(n, POLLED), polled}, medians};
    tf_status status = tf_progress_run(progress, find_median, &self, width, 500, error);
    if (status == TF_OK)
        status = tf_progress_run(progress, load_block, &self, tf_space_blocks(space),
                                 2.0 * TF_BLOCK * (double)width, error);
    tf_free(medians);
    return status;
}
