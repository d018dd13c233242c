/*
 * Sorting, row sums and variances do not change under a permutation, so only the product of the
 * entries is found again. In spaces, each tile of the still one serves a batch of permutations.
 */
#include "dcor/permute.h"

#include "base/random.h"
#include "dcor/sweep.h"

enum {
    SHUFFLE_COST = 2,        /* of one row */
    SHUFFLE_PIECE = 1 << 20, /* rows */
    BATCH_BYTES = 16 << 20,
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
        shuffle(order, n, self->permutations.seed, self->permutations.numbers[p], progress, error);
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

tf_status tf_pairing_draw(const tf_pairing *spaces, tf_permutations permutations, int64_t p,
                          int64_t **order, double *product, tf_progress *progress,
                          tf_error *error) {
    int64_t n = spaces->still->spread.n;
    *order = tf_alloc(spaces->inverse ? 2 * n : n, sizeof **order, error);
    if (!*order)
        return TF_MEMORY_ERROR;
    int64_t *drawn = spaces->inverse ? *order + n : *order;
    TF_TRY(shuffle(drawn, n, permutations.seed, permutations.numbers[p], progress, error));
    for (int64_t i = 0; spaces->inverse && i < n; i++)
        (*order)[drawn[i]] = i;
    *product = tf_sweep_centre(spaces->still, spaces->moving, *order, 0);
    return TF_OK;
}

typedef struct {
    tf_pairing spaces;
    tf_permutations permutations;
    double *products;
    char *memory;
    int64_t size;                         /* of the memory for each copy */
    tf_space swept[TF_SWEEP_MOST_SPACES]; /* the still space, and then the permuted copies */
    tf_rows rows[TF_SWEEP_MOST_SPACES];   /* that each copy reads of a given matrix */
} space_batch;

static void copy_permuted(tf_space *copy, tf_rows *rows, void *memory, const tf_space *space,
                          const int64_t *order) {
    int64_t n = space->spread.n, blocks = tf_space_blocks(space);
    *copy = *space;
    copy->strips = memory;
    for (int64_t i = 0; i < blocks * TF_BLOCK; i++) {
        int64_t point = i < n ? order[i] : i;
        const tf_strip *from = tf_space_block(space, point / TF_BLOCK);
        tf_strip *to = tf_space_block(copy, i / TF_BLOCK);
        for (int64_t strip = 0; strip < TF_STRIP_AXES + space->width; strip++)
            to[strip].at[i % TF_BLOCK] = from[strip].at[point % TF_BLOCK];
    }
    if (space->given) {
        *rows = (tf_rows){n, (int64_t *)tf_space_block(copy, blocks)};
        for (int64_t i = 0; i < n; i++)
            rows->kept[i] = tf_rows_at(space->rows, order[i]);
        copy->rows = rows;
        copy->permuted = true;
    }
}

static tf_status arrange(void *context, int64_t p, tf_progress *progress, tf_error *error) {
    space_batch *self = context;
    int64_t *order = NULL;
    tf_status status = tf_pairing_draw(&self->spaces, self->permutations, p, &order,
                                       &self->products[p], progress, error);
    if (status == TF_OK)
        copy_permuted(&self->swept[1 + p], &self->rows[1 + p], self->memory + p * self->size,
                      self->spaces.moving, order);
    tf_free(order);
    return status;
}

static tf_status sweep_batch(space_batch *self, tf_progress *progress, tf_error *error) {
    int count = (int)self->permutations.count;
    TF_TRY(tf_progress_run_parts(progress, arrange, self, count, (double)self->size / 4, error));
    tf_products upper[TF_SWEEP_MOST_SPACES];
    TF_TRY(tf_sweep(self->swept, 1 + count, 1, upper, progress, error));
    for (int p = 0; p < count; p++)
        self->products[p] += 2 * upper[1 + p].with[0];
    return TF_OK;
}

tf_status tf_permute_spaces(tf_space *x, tf_space *y, tf_permutations permutations,
                            double *products, tf_progress *progress, tf_error *error) {
    space_batch self = {.spaces = tf_pairing_of(x, y)};
    self.swept[0] = *self.spaces.still;
    int64_t strips = TF_STRIP_AXES + tf_max(self.spaces.moving->width, 1);
    self.size = tf_space_blocks(x) * strips * (int64_t)sizeof(tf_strip);
    int64_t most = tf_min(TF_SWEEP_MOST_SPACES - 1, permutations.count);
    int64_t size = tf_clamp(BATCH_BYTES / self.size, 1, most);
    tf_buffer *buffer = tf_buffer_new(size, self.size, error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    self.memory = tf_buffer_host(buffer);
    tf_status status = TF_OK;
    for (int64_t done = 0; status == TF_OK && done < permutations.count; done += size) {
        self.permutations = tf_permutations_from(permutations, done, size);
        self.products = products + done;
        status = sweep_batch(&self, progress, error);
    }
    tf_buffer_release(buffer);
    return status;
}
