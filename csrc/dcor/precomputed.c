#include "dcor/precomputed.h"

#include "base/random.h"

static bool is_lacking(const tf_sample *matrix, int64_t point) {
    tf_rows all = {matrix->length, NULL};
    double distance = NAN;
    for (int64_t other = 0; isnan(distance) && other < all.count; other++)
        if (other != point)
            tf_axis_values(&matrix->axes[point], &all, other, 1, &distance);
    return isnan(distance);
}

tf_status tf_precomputed_rows(tf_rows *rows, const tf_sample *matrices, int count,
                              tf_error *error) {
    uint8_t *lacking = tf_alloc_zeroed(matrices->length, 1, error);
    if (!lacking)
        return TF_MEMORY_ERROR;
    for (const tf_sample *matrix = matrices; matrix < matrices + count; matrix++)
        for (int64_t point = 0; point < matrix->length; point++)
            lacking[point] |= is_lacking(matrix, point);
    tf_status status = tf_rows_except(rows, lacking, matrices->length, error);
    tf_free(lacking);
    return status;
}

static const tf_axis *axis_of(const tf_space *space, int64_t point) {
    return &space->given->axes[tf_rows_at(space->rows, point)];
}

/* Always from the same triangle, or tied statistics would differ by the matrix's asymmetry. */
double tf_precomputed_at(const tf_space *space, int64_t i, int64_t j) {
    bool ordered = tf_rows_at(space->rows, i) < tf_rows_at(space->rows, j);
    double distance = 0;
    tf_axis_values(axis_of(space, ordered ? i : j), space->rows, ordered ? j : i, 1, &distance);
    return distance < 0 ? 0 : distance;
}

static void read_tile(const tf_space *space, int64_t a, int64_t b, tf_tile *tile) {
    int rows = tf_space_held(space, a), columns = tf_space_held(space, b);
    if (rows < TF_BLOCK || columns < TF_BLOCK)
        memset(tile, 0, sizeof *tile);
    for (int i = 0; i < rows; i++)
        tf_axis_values(axis_of(space, a * TF_BLOCK + i), space->rows, b * TF_BLOCK, columns,
                       tile->rows[i].at);
}

void tf_precomputed_tile(const tf_space *space, int64_t a, int64_t b, tf_tile *tile) {
    read_tile(space, a, b, tile);
    for (int i = 0; space->permuted && i < tf_space_held(space, a); i++)
        for (int j = 0; j < tf_space_held(space, b); j++)
            tile->rows[i].at[j] = tf_precomputed_at(space, a * TF_BLOCK + i, b * TF_BLOCK + j);
    double factor = ldexp(1, space->spread.scale);
    for (int i = 0; i < TF_BLOCK; i++)
        for (int j = 0; j < TF_BLOCK; j++)
            tile->rows[i].at[j] *= tile->rows[i].at[j] < 0 ? 0 : factor;
}

enum { POLLED = 21 };

/* Of a few points, the one that has half of the others nearest; and how near that is. */
static int64_t find_centre(const tf_space *space, double *typical) {
    int64_t n = space->spread.n, count = tf_min(n, POLLED), polled[POLLED] = {0};
    tf_random random = {0};
    for (int64_t i = 0; i < count; i++)
        polled[i] = n > POLLED ? tf_random_below(&random, n) : i;
    int64_t centre = 0;
    *typical = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double distances[POLLED];
        for (int64_t j = 0; j < count; j++)
            distances[j] = tf_precomputed_at(space, polled[i], polled[j]);
        for (int64_t j = 0; j < count; j++) {
            int64_t within = 0;
            for (int64_t k = 0; k < count; k++)
                within += distances[k] <= distances[j];
            if (within > count / 2 && distances[j] < *typical) {
                *typical = distances[j];
                centre = polled[i];
            }
        }
    }
    return centre;
}

typedef struct {
    const tf_space *space;
    double tolerance, typical; /* matrices made by way of a Gram matrix are not quite symmetric */
    double *longest;           /* in each band */
} checker;

/* Not if either is NaN. */
TF_INLINE bool is_distance(const checker *self, double one, double other, bool diagonal) {
    double slack = self->tolerance * self->typical + self->tolerance * fabs(one);
    return (one >= -slack) & (other >= -slack) & (one < INFINITY) &
           (fabs(diagonal ? one : one - other) <= slack);
}

static tf_status refuse(const tf_space *space, int64_t i, int64_t j, double one, double other,
                        tf_error *error) {
    const char *name = space->given->name;
    long long row = tf_rows_at(space->rows, i), column = tf_rows_at(space->rows, j);
    if (isnan(one) || isnan(other))
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "%s has NaN or a null between points %lld and %lld; nan_policy=\"omit\" "
                       "leaves out a point only if all its distances are missing",
                       name, row, column);
    if (one < 0 || other < 0 || isinf(one) || isinf(other))
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "%s has %g between points %lld and %lld; distances are finite and not "
                       "negative",
                       name, one < 0 || isinf(one) ? one : other, row, column);
    if (i == j)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "%s has %g on its diagonal, in row %lld; a distance matrix has zeros there, "
                       "so if that is rounding, fill it with zeros",
                       name, one, row);
    return TF_FAIL(error, TF_VALUE_ERROR,
                   "%s is not symmetric: between points %lld and %lld it has both %.12g and %.12g; "
                   "if that is rounding, pass (d + d.T) / 2",
                   name, row, column, one, other);
}

static tf_status check_band(void *context, int64_t a, tf_progress *progress, tf_error *error) {
    (void)progress;
    const checker *self = context;
    const tf_space *space = self->space;
    double longest = 0;
    for (int64_t b = a; b < tf_space_blocks(space); b++) {
        tf_tile tile, mirror;
        read_tile(space, a, b, &tile);
        read_tile(space, b, a, &mirror);
        for (int i = 0; i < TF_BLOCK; i++) {
            for (int j = 0; j < TF_BLOCK; j++) {
                double one = tile.rows[i].at[j], other = mirror.rows[j].at[i];
                if (TF_UNLIKELY(!is_distance(self, one, other, a == b && i == j)))
                    return refuse(space, a * TF_BLOCK + i, b * TF_BLOCK + j, one, other, error);
                longest = one > longest ? one : longest;
            }
        }
    }
    self->longest[a] = longest;
    return TF_OK;
}

tf_status tf_precomputed_load(tf_space *space, const tf_sample *matrix, const tf_rows *rows,
                              double exponent, double *longest, tf_progress *progress,
                              tf_error *error) {
    TF_TRY(tf_space_allocate(space, rows->count, 0, exponent, error));
    space->given = matrix;
    space->rows = rows;
    int64_t blocks = tf_space_blocks(space);
    checker self = {space, matrix->axes->type == TF_FLOAT32 ? 1e-5 : 1e-10, 0,
                    tf_alloc(blocks, sizeof(double), error)};
    if (!self.longest)
        return TF_MEMORY_ERROR;
    int64_t centre = find_centre(space, &self.typical);
    tf_status status = tf_progress_run_parts(progress, check_band, &self, blocks,
                                             2.0 * TF_BLOCK * (double)rows->count, error);
    *longest = 0;
    for (int64_t a = 0; status == TF_OK && a < blocks; a++)
        *longest = fmax(*longest, self.longest[a]);
    tf_free(self.longest);
    memset(space->strips, 0, (size_t)blocks * TF_STRIP_AXES * sizeof(tf_strip));
    for (int64_t i = 0; status == TF_OK && i < rows->count; i++)
        *tf_space_at(space, i, TF_STRIP_RADIUS) =
            i == centre ? 0 : tf_precomputed_at(space, centre, i);
    return status;
}
