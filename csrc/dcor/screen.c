#include "dcor/screen.h"

#include "dcor/sweep.h"

enum {
    LEAST_PERMUTATIONS = 16,
    BATCH_ROWS = 1 << 18, /* in all the permutations of a batch */
};

/* A matrix may take so many bytes for any gain; and so many for a threefold one. */
static const double SMALL_MATRIX = 32e6, LARGE_MATRIX = 256e6;

/*
 * Each term is rounded as two factors and in at most 24 sums and products, by 2**-24 each time.
 * By Cauchy and Schwarz the terms' sizes add up to no more than the product of the two norms.
 */
static const double MARGIN = 0x1p-19;

static double matrix_bytes(int64_t n) {
    return (double)n * (double)n * sizeof(float);
}

static double entry_cost(int64_t n) {
    return matrix_bytes(n) < SMALL_MATRIX ? 0.24 : 0.4;
}

/* Given distances take more memory than their copy does. */
bool tf_screen_pays(int64_t n, int64_t width, double exponent, int64_t permutations) {
    double gain = tf_space_cost(width, exponent) / entry_cost(n);
    double most = gain > 3 ? LARGE_MATRIX : gain > 1 ? SMALL_MATRIX : 0;
    return permutations >= LEAST_PERMUTATIONS && (width == 0 || matrix_bytes(n) <= most);
}

double tf_screen_cost(int64_t n) {
    return (double)n * (double)(n + TF_BLOCK) / 2 * entry_cost(n);
}

/* Entries are stored as shares of this, so that none overflows. */
static double norm_of(const tf_space *space) {
    return sqrt(space->squares);
}

/* Shares too small to matter become zero, as subnormal products are slow. */
static void read_shares(const tf_space *space, int64_t a, int64_t b,
                        float shares[TF_BLOCK][TF_BLOCK]) {
    tf_tile tile;
    tf_space_tile(space, a, b, &tile);
    double factor = space->squares > 0 ? 1 / norm_of(space) : 0;
    for (int i = 0; i < TF_BLOCK; i++) {
        for (int j = 0; j < TF_BLOCK; j++) {
            float share = (float)(tile.rows[i].at[j] * factor);
            shares[i][j] = fabsf(share) < 0x1p-60F ? 0 : share;
        }
    }
}

/* An odd number of cache lines, so that rows read together do not share a set of the cache. */
static int64_t stride_of(const tf_space *space) {
    return tf_space_blocks(space) * TF_BLOCK + 16;
}

static void store_band(void *context, int64_t a) {
    const tf_space *space = context;
    int64_t blocks = tf_space_blocks(space), stride = stride_of(space);
    float *matrix = tf_buffer_host(space->stored), shares[TF_BLOCK][TF_BLOCK];
    for (int64_t b = a; b < blocks; b++) {
        read_shares(space, a, b, shares);
        float *above = matrix + (a * stride + b) * TF_BLOCK,
              *below = matrix + (b * stride + a) * TF_BLOCK;
        for (int i = 0; i < TF_BLOCK; i++)
            memcpy(above + i * stride, shares[i], sizeof shares[i]);
        for (int j = 0; j < TF_BLOCK; j++)
            for (int i = 0; i < (a == b ? j : TF_BLOCK); i++)
                below[j * stride + i] = shares[i][j];
    }
}

static tf_status store(tf_space *space, tf_progress *progress, tf_error *error) {
    int64_t blocks = tf_space_blocks(space), side = blocks * TF_BLOCK;
    space->stored = tf_buffer_new(side * stride_of(space), sizeof(float), error);
    if (!space->stored)
        return TF_MEMORY_ERROR;
    double cost = TF_BLOCK * (double)side * (1 + tf_space_cost(space->width, space->exponent) / 2);
    return tf_progress_run(progress, store_band, space, blocks, cost, error);
}

typedef struct {
    tf_pairing spaces;
    tf_permutations permutations;
    double *products;
    int64_t side;    /* n, in whole blocks */
    int32_t *orders; /* [permutation][2][side]: each, and then its inverse */
    double *uppers;  /* [band][permutation] */
} batch;

static tf_status arrange(void *context, int64_t p, tf_progress *progress, tf_error *error) {
    const batch *self = context;
    int64_t n = self->spaces.still->spread.n, *order = NULL;
    tf_status status = tf_pairing_draw(&self->spaces, self->permutations, p, &order,
                                       &self->products[p], progress, error);
    int32_t *forward = self->orders + 2 * p * self->side, *backward = forward + self->side;
    for (int64_t i = 0; status == TF_OK && i < self->side; i++) {
        forward[i] = (int32_t)(i < n ? order[i] : i);
        backward[forward[i]] = (int32_t)i;
    }
    tf_free(order);
    return status;
}

/* The still entries above the diagonal in block a's rows, as [group of rows][column]. */
static void fill_band(const batch *self, int64_t a, tf_group *band) {
    for (int64_t b = a; b < self->side / TF_BLOCK; b++) {
        float shares[TF_BLOCK][TF_BLOCK];
        read_shares(self->spaces.still, a, b, shares);
        for (int i = 0; i < TF_BLOCK; i++)
            for (int j = 0; j < TF_BLOCK; j++)
                band[i / TF_GROUP * self->side + b * TF_BLOCK + j].at[i % TF_GROUP] = shares[i][j];
    }
}

/* Columns up to `first` are not above the diagonal, so that one's zeros stand for them all. */
static double cross_group(const batch *self, int64_t p, int64_t first, const tf_group *columns) {
    const tf_space *moving = self->spaces.moving;
    const float *matrix = tf_buffer_host(moving->stored), *rows[2 * TF_GROUP];
    const int32_t *order = self->orders + 2 * p * self->side;
    const int32_t *next = p + 1 < self->permutations.count ? order + 2 * self->side : self->orders;
    for (int r = 0; r < TF_GROUP; r++) {
        rows[r] = matrix + order[first + r] * stride_of(moving);
        rows[TF_GROUP + r] = matrix + next[first + r] * stride_of(moving);
    }
    return moving->kernels->crossed_dot(rows, self->side, columns, order + self->side,
                                        (int32_t)first);
}

static tf_status cross_band(void *context, int64_t a, tf_progress *progress, tf_error *error) {
    (void)progress;
    const batch *self = context;
    tf_buffer *buffer = tf_buffer_new(self->side, TF_BLOCK * sizeof(float), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    tf_group *band = tf_buffer_host(buffer);
    fill_band(self, a, band);
    int64_t count = self->permutations.count;
    double *uppers = memset(self->uppers + a * count, 0, (size_t)count * sizeof(double));
    for (int row = 0; row < tf_space_held(self->spaces.still, a); row += TF_GROUP)
        for (int64_t p = 0; p < count; p++)
            uppers[p] +=
                cross_group(self, p, a * TF_BLOCK + row, band + row / TF_GROUP * self->side);
    tf_buffer_release(buffer);
    return TF_OK;
}

static tf_status screen_batch(batch *self, double unit, tf_progress *progress, tf_error *error) {
    int64_t blocks = self->side / TF_BLOCK, count = self->permutations.count;
    TF_TRY(tf_progress_run_parts(progress, arrange, self, count, 8 * (double)self->side, error));
    double cost = tf_screen_cost(self->side) * (double)count / (double)blocks;
    TF_TRY(tf_progress_run_parts(progress, cross_band, self, blocks, cost, error));
    for (int64_t a = 0; a < blocks; a++)
        for (int64_t p = 0; p < count; p++)
            self->products[p] += 2 * unit * self->uppers[a * count + p];
    return TF_OK;
}

tf_status tf_screen(tf_space *x, tf_space *y, tf_permutations permutations, double *products,
                    double *margin, tf_progress *progress, tf_error *error) {
    batch self = {tf_pairing_of(x, y), .side = tf_space_blocks(x) * TF_BLOCK};
    if (!self.spaces.moving->stored)
        TF_TRY(store(self.spaces.moving, progress, error));
    /* Each batch computes the still distances again, so costly ones get larger batches. */
    double still_cost = tf_space_cost(self.spaces.still->width, x->exponent);
    int64_t rows = BATCH_ROWS * tf_clamp((int64_t)still_cost, 1, 16);
    int64_t size = tf_clamp(rows / self.side, 1, permutations.count);
    tf_buffer *buffer = tf_buffer_new(size, 8 * (self.side + self.side / TF_BLOCK), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    self.orders = tf_buffer_host(buffer);
    self.uppers = (double *)(self.orders + 2 * size * self.side);
    double unit = norm_of(x) * norm_of(y);
    *margin = MARGIN * unit;
    tf_status status = TF_OK;
    for (int64_t done = 0; status == TF_OK && done < permutations.count; done += size) {
        self.permutations = tf_permutations_from(permutations, done, size);
        self.products = products + done;
        status = screen_batch(&self, unit, progress, error);
    }
    tf_buffer_release(buffer);
    return status;
}
