/*
 * Sorting, row sums and variances do not change under a permutation, so only the product of the
 * entries is found again. Of two spaces, the one with the cheaper distances moves, and each tile
 * of the other serves a batch of permutations. The moving one's entries are computed again from
 * permuted points, or gathered from a stored matrix where that is quicker.
 */
#include "dcor/permute.h"

#include "base/random.h"
#include "base/sum.h"
#include "dcor/matrix.h"
#include "dcor/sweep.h"

enum {
    SHUFFLE_COST = 2,        /* of one row */
    SHUFFLE_PIECE = 1 << 20, /* rows */
    BATCH_BYTES = 16 << 20,
    LARGEST_STORED = 256 << 20, /* bytes, unless the distances were given */
    MOST_GATHERED = 1024,       /* permutations in a batch */
};

static tf_status shuffle(int64_t *order, int64_t n, uint64_t seed, int64_t number,
                         tf_progress *progress, tf_error *error) {
    tf_random random = tf_random_stream(seed, number);
    for (int64_t start = 0; start < n; start += SHUFFLE_PIECE) {
        int64_t end = tf_min(start + SHUFFLE_PIECE, n);
        tf_random_permute(&random, order, start, end);
        TF_TRY(tf_progress_advance(progress, SHUFFLE_COST * (double)(end - start), error));
    }
    return TF_OK;
}

double tf_permute_lines_cost(int64_t n) {
    return 200 + (SHUFFLE_COST + TF_LINE_PRODUCT_COST) * (double)n;
}

typedef struct {
    const tf_line *x, *y;
    tf_permutations permutations;
    double *products;
} line_batch;

static tf_status permute_line(void *context, int64_t p, tf_progress *progress, tf_error *error) {
    const line_batch *self = context;
    int64_t n = self->x->spread.n;
    tf_buffer *buffer = tf_buffer_new(n, sizeof(int64_t), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    int64_t *order = tf_buffer_host(buffer);
    tf_status status =
        shuffle(order, n, self->permutations.seed, self->permutations.first + p, progress, error);
    if (status == TF_OK)
        status = tf_line_product(self->x, self->y, order, &self->products[p], progress, error);
    tf_buffer_release(buffer);
    return status;
}

tf_status tf_permute_lines(const tf_line *x, const tf_line *y, tf_permutations permutations,
                           double *products, tf_progress *progress, tf_error *error) {
    line_batch self = {x, y, permutations, products};
    return tf_progress_run_parts(progress, permute_line, &self, permutations.count,
                                 tf_permute_lines_cost(x->spread.n), error);
}

/* Of one entry, by the cache that the matrix fits in. */
static double gather_cost(int64_t n) {
    double bytes = (double)n * (double)n * sizeof(double);
    return bytes < 16e6 ? 0.75 : 1.5;
}

static bool worth_storing(int64_t n, int64_t width, double exponent) {
    return width == 0 || ((double)n * (double)n * sizeof(double) <= LARGEST_STORED &&
                          gather_cost(n) < tf_space_cost(width, exponent));
}

double tf_permute_spaces_cost(int64_t n, int64_t x_width, int64_t y_width, double exponent) {
    int64_t width = tf_min(x_width, y_width);
    if (worth_storing(n, width, exponent))
        return (double)n * (double)(n + TF_BLOCK) / 2 * gather_cost(n);
    return tf_sweep_cost(n, width, exponent);
}

typedef struct {
    const tf_space *still, *moving;
    bool inverse; /* x moves, by the inverse of each permutation */
    tf_permutations permutations;
    double *products;
    int64_t padded; /* n, in whole blocks */
    int64_t size;   /* the bytes of one permutation's arrangement */
    char *arranged; /* [permutation]: an order as int32, or the strips of the permuted points */
    double *uppers; /* [permutation][band], when gathering */
} space_batch;

static void copy_points(const tf_space *space, const int64_t *order, tf_strip *strips) {
    int64_t per_block = TF_STRIP_AXES + space->width, n = space->spread.n;
    for (int64_t i = 0; i < tf_space_blocks(space) * TF_BLOCK; i++) {
        const double *from = tf_space_at(space, i < n ? order[i] : i, 0);
        double *to = &strips[i / TF_BLOCK * per_block].at[i % TF_BLOCK];
        for (int64_t strip = 0; strip < per_block; strip++)
            to[strip * TF_BLOCK] = from[strip * TF_BLOCK];
    }
}

/* Draws a permutation, and stores all of its product but the entries off the diagonal. */
static tf_status arrange(void *context, int64_t p, tf_progress *progress, tf_error *error) {
    const space_batch *self = context;
    int64_t n = self->moving->spread.n, *drawn = tf_alloc(2 * n, sizeof *drawn, error);
    if (!drawn)
        return TF_MEMORY_ERROR;
    tf_status status =
        shuffle(drawn, n, self->permutations.seed, self->permutations.first + p, progress, error);
    if (status == TF_OK) {
        int64_t *order = self->inverse ? drawn + n : drawn;
        for (int64_t i = 0; self->inverse && i < n; i++)
            order[drawn[i]] = i;
        self->products[p] = tf_sweep_centre(self->still, self->moving, order, 0);
        void *arranged = self->arranged + p * self->size;
        if (self->moving->stored)
            for (int64_t i = 0; i < self->padded; i++)
                ((int32_t *)arranged)[i] = i < n ? (int32_t)order[i] : 0;
        else
            copy_points(self->moving, order, arranged);
    }
    tf_free(drawn);
    return status;
}

static tf_status sweep_batch(space_batch *self, tf_progress *progress, tf_error *error) {
    int count = (int)self->permutations.count;
    tf_space spaces[TF_SWEEP_MOST_SPACES] = {*self->still};
    for (int p = 0; p < count; p++) {
        spaces[1 + p] = *self->moving;
        spaces[1 + p].strips = (tf_strip *)(self->arranged + p * self->size);
    }
    tf_products upper[TF_SWEEP_MOST_SPACES];
    TF_TRY(tf_sweep(spaces, 1 + count, 1, upper, progress, error));
    for (int p = 0; p < count; p++)
        self->products[p] += 2 * upper[1 + p].with[0];
    return TF_OK;
}

/* Gathers go a whole row at a time, so that the row is read into the cache once. */
static tf_status gather_band(void *context, int64_t a, tf_progress *progress, tf_error *error) {
    const space_batch *self = context;
    const tf_space *still = self->still;
    int64_t n = still->spread.n, blocks = tf_space_blocks(still), strips = blocks - a;
    tf_buffer *buffer = tf_buffer_new(strips, sizeof(tf_tile), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    tf_strip *band = tf_buffer_host(buffer);
    for (int64_t s = 0; s < strips; s++) {
        tf_tile tile;
        tf_space_tile(still, a, a + s, &tile);
        for (int i = 0; i < TF_BLOCK; i++)
            band[i * strips + s] = tile.rows[i];
    }
    const double *matrix = tf_buffer_host(self->moving->stored);
    double cost = (double)(strips * TF_BLOCK * TF_BLOCK) * gather_cost(n);
    int held = tf_space_held(still, a);
    int64_t ahead =
        strips * TF_BLOCK > n / 8 ? n / 8 / strips : 0; /* unless most lines go unread */
    tf_status status = TF_OK;
    for (int64_t p = 0; status == TF_OK && p < self->permutations.count; p++) {
        const int32_t *order = (const int32_t *)(self->arranged + p * self->size) + a * TF_BLOCK;
        tf_sum upper = {0};
        for (int i = 0; i < held; i++) {
            const double *row = matrix + order[i] * n, *next = matrix + order[(i + 1) % held] * n;
            tf_sum_add(&upper, still->kernels->gathered_dot(band + i * strips, strips, row, order,
                                                            next, ahead));
        }
        self->uppers[p * blocks + a] = tf_sum_value(upper);
        status = tf_progress_advance(progress, cost, error);
    }
    tf_buffer_release(buffer);
    return status;
}

static tf_status gather_batch(space_batch *self, tf_progress *progress, tf_error *error) {
    int64_t n = self->still->spread.n, blocks = tf_space_blocks(self->still);
    double cost =
        (double)(self->permutations.count * (n + TF_BLOCK)) * TF_BLOCK / 2 * gather_cost(n);
    TF_TRY(tf_progress_run_parts(progress, gather_band, self, blocks, cost, error));
    for (int64_t p = 0; p < self->permutations.count; p++) {
        tf_sum upper = {0};
        for (int64_t a = 0; a < blocks; a++)
            tf_sum_add(&upper, self->uppers[p * blocks + a]);
        self->products[p] += 2 * tf_sum_value(upper);
    }
    return TF_OK;
}

tf_status tf_permute_spaces(tf_space *x, tf_space *y, tf_permutations permutations,
                            double *products, tf_progress *progress, tf_error *error) {
    if (x->spread.variance == 0 || y->spread.variance == 0) {
        memset(products, 0, (size_t)permutations.count * sizeof *products);
        return TF_OK;
    }
    tf_space *moving = x->width < y->width ? x : y;
    int64_t n = x->spread.n, blocks = tf_space_blocks(x), padded = blocks * TF_BLOCK;
    if (!moving->stored && worth_storing(n, moving->width, moving->exponent))
        TF_TRY(tf_matrix_of_space(&moving->stored, moving, progress, error));
    space_batch self = {moving == x ? y : x, moving, moving == x, permutations, .padded = padded};
    self.size = padded * (moving->stored ? 4 : 8 * (TF_STRIP_AXES + moving->width));
    int64_t most = moving->stored ? MOST_GATHERED : TF_SWEEP_MOST_SPACES - 1;
    int64_t batch = tf_clamp(BATCH_BYTES / self.size, 1, tf_min(most, permutations.count));
    tf_buffer *buffer = tf_buffer_new(batch, self.size + 8 * blocks, error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    self.arranged = tf_buffer_host(buffer);
    self.uppers = (double *)(self.arranged + batch * self.size);

    tf_status status = TF_OK;
    for (int64_t done = 0; status == TF_OK && done < permutations.count; done += batch) {
        self.permutations.first = permutations.first + done;
        self.permutations.count = tf_min(batch, permutations.count - done);
        self.products = products + done;
        status = tf_progress_run_parts(progress, arrange, &self, self.permutations.count,
                                       6 * (double)n + (double)self.size / 8, error);
        if (status == TF_OK)
            status = (moving->stored ? gather_batch : sweep_batch)(&self, progress, error);
    }
    tf_buffer_release(buffer);
    return status;
}
