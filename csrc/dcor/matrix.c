#include "dcor/matrix.h"

#include "base/limits.h"
#include "dcor/space.h"

#include <stdatomic.h>

static tf_status allocate(tf_buffer **matrix, int64_t n, tf_error *error) {
    double bytes = (double)n * (double)n * sizeof(double);
    if (!tf_limits_allow(bytes))
        return TF_FAIL(error, TF_MEMORY_ERROR,
                       "a distance matrix of %lld points takes %.1f GB, and %.1f GB of memory is "
                       "available; given the points, dcor and its kin need no matrix",
                       (long long)n, bytes / 1e9, (double)tf_limits_memory() / 1e9);
    *matrix = tf_buffer_new(n * n, sizeof(double), error);
    return *matrix ? TF_OK : TF_MEMORY_ERROR;
}

typedef struct {
    const tf_space *space;
    double *matrix;
} writer;

static void write_band(void *context, int64_t a) {
    const writer *self = context;
    const tf_space *space = self->space;
    int64_t n = space->spread.n;
    for (int64_t b = a; b < tf_space_blocks(space); b++) {
        tf_tile tile;
        tf_space_tile(space, a, b, &tile);
        int rows = tf_space_held(space, a), columns = tf_space_held(space, b);
        double *above = self->matrix + (a * n + b) * TF_BLOCK;
        double *below = self->matrix + (b * n + a) * TF_BLOCK;
        for (int i = 0; i < rows; i++)
            memcpy(above + i * n, tile.rows[i].at, (size_t)columns * sizeof(double));
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < (a == b ? j : rows); i++)
                below[j * n + i] = tile.rows[i].at[j];
    }
}

static tf_status write_space(tf_buffer *matrix, const tf_space *space, tf_progress *progress,
                             tf_error *error) {
    writer self = {space, tf_buffer_host(matrix)};
    int64_t blocks = tf_space_blocks(space);
    double cost =
        TF_BLOCK * (double)space->spread.n * (1 + tf_space_cost(space->width, space->exponent) / 2);
    tf_progress_expect(progress, cost * (double)blocks);
    return tf_progress_run(progress, write_band, &self, blocks, cost, error);
}

/* Whether loading rounded an integer, or a squared difference might leave a double's range. */
static bool is_delicate(const tf_space *space, const tf_sample *sample) {
    bool delicate = false;
    for (int64_t block = 0; block < tf_space_blocks(space); block++) {
        for (int64_t k = 0; k < space->width; k++) {
            const double *values = tf_space_block(space, block)[TF_STRIP_AXES + k].at;
            double most = tf_axis_is_long(&sample->axes[k]) ? 0x1p53 : 0x1p480;
            for (int i = 0; i < TF_BLOCK; i++)
                delicate |=
                    fabs(values[i]) >= most || (values[i] != 0 && fabs(values[i]) < 0x1p-450);
        }
    }
    return delicate;
}

typedef struct {
    const tf_sample *sample;
    int64_t n;
    double exponent;
    uint64_t *keys; /* [axis][point] */
    double *matrix;
    atomic_bool overflowed;
} delicate_writer;

static double difference(const delicate_writer *self, int64_t k, int64_t i, int64_t j) {
    const uint64_t *keys = self->keys + k * self->n;
    return fabs(tf_key_difference(tf_axis_is_long(&self->sample->axes[k]), keys[i], keys[j], 1));
}

static void write_delicate_row(void *context, int64_t i) {
    delicate_writer *self = context;
    for (int64_t j = 0; j < self->n; j++) {
        double largest = 0, squares = 0;
        for (int64_t k = 0; k < self->sample->width; k++) {
            double along = difference(self, k, i, j);
            largest = along > largest ? along : largest; /* fmax here crashes GCC 12 on Arm */
        }
        for (int64_t k = 0; largest > 0 && k < self->sample->width; k++) {
            double share = difference(self, k, i, j) / largest;
            squares += share * share;
        }
        double distance = largest * sqrt(squares);
        distance = self->exponent == 1 ? distance : pow(distance, self->exponent);
        if (!isfinite(distance))
            self->overflowed = true;
        self->matrix[i * self->n + j] = distance;
    }
}

static tf_status write_delicate(tf_buffer *matrix, const tf_sample *sample, const tf_rows *rows,
                                double exponent, tf_progress *progress, tf_error *error) {
    int64_t n = rows->count;
    uint64_t *keys = tf_alloc(n * sample->width, sizeof *keys, error);
    if (!keys)
        return TF_MEMORY_ERROR;
    for (int64_t k = 0; k < sample->width; k++)
        tf_axis_keys(&sample->axes[k], rows, 0, n, keys + k * n);
    delicate_writer self = {sample, n, exponent, keys, tf_buffer_host(matrix), false};
    double cost = 6 * (double)n * (double)(sample->width + 1);
    tf_progress_expect(progress, cost * (double)n);
    tf_status status = tf_progress_run(progress, write_delicate_row, &self, n, cost, error);
    tf_free(keys);
    if (status == TF_OK && self.overflowed)
        return TF_FAIL(error, TF_OVERFLOW_ERROR, "a distance in %s is too large for a float",
                       sample->name);
    return status;
}

tf_status tf_matrix_of_distances(tf_buffer **matrix, const tf_sample *sample, const tf_rows *rows,
                                 double exponent, tf_progress *progress, tf_error *error) {
    TF_TRY(allocate(matrix, rows->count, error));
    if (rows->count == 0)
        return TF_OK;
    tf_space space = {0};
    tf_status status = tf_space_load(&space, sample, rows, exponent, progress, error);
    if (status == TF_OK)
        status = is_delicate(&space, sample)
                     ? write_delicate(*matrix, sample, rows, exponent, progress, error)
                     : write_space(*matrix, &space, progress, error);
    tf_space_release(&space);
    return status;
}
