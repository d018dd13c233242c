/*
 * Σ min(x) min(y), over the pairs of rows that share a side on both lines.
 *
 * The rows are laid out in x's order, and then sorted by their place on y's line, stably and
 * eight ways at a time, as when building a wavelet tree. A pair is counted by the split that
 * parts it, where running sums give both minima; pairs that are never parted meet in a leaf.
 * Every place holds one row, so a node's couples fill exactly the range of its places.
 */
#include "dcor/line.h"

#include "base/sum.h"
#include "dcor/kernels.h"

enum {
    TASK_SIZE = 1 << 14, /* a larger node is split by a task of its own, a level at a time */
    AHEAD = 24,          /* rows, when prefetching */
    LEVEL_COST = 2,
};

typedef struct {
    int64_t first, count; /* places on y's line, all on one side */
    int64_t low;          /* the first so many couples are on x's low side */
    double sum;           /* found by its task */
} node;

typedef struct {
    const tf_line *x, *y;
    const int64_t *order;
    const tf_dcor_kernels *kernels;
    tf_couple *from, *to;
    node halves[2], *nodes, *children;
    double diagonal[2], rows[2]; /* sums over each side of x */
} multiplication;

static int64_t partner(const multiplication *self, int64_t place) {
    int64_t row = self->x->rows[place];
    return self->order ? self->order[row] : row;
}

/* x's low side fills each half from the front. Its high side fills the rest, from the back. */
static void couple_side(void *context, int64_t side) {
    multiplication *self = context;
    const tf_line *x = self->x, *y = self->y;
    int64_t n = x->spread.n, half = n / 2, count = side ? n - half : half, step = side ? -1 : 1;
    int64_t next_low = side ? half - 1 : 0, next_high = side ? n - 1 : half;
    tf_sum diagonal = {0}, rows = {0};
    for (int64_t done = 0; done < count; done += AHEAD) {
        int64_t length = tf_min(AHEAD, count - done), start = side ? n - 1 - done : done;
        if (done % TF_STRETCH >= TF_STRETCH - AHEAD && tf_lookout_stops_task())
            return;
        int64_t places[AHEAD];
        for (int64_t i = 0; i < length; i++) {
            places[i] = y->places[partner(self, start + i * step)];
            __builtin_prefetch(&y->marks[places[i]]);
        }
        double sizes = 0, sums = 0;
        for (int64_t i = 0; i < length; i++) {
            tf_mark a = x->marks[start + i * step], b = y->marks[places[i]];
            int64_t high = -(int64_t)(places[i] >= half);
            self->from[(next_high & high) | (next_low & ~high)] =
                (tf_couple){a.size, b.size, places[i]};
            next_high += step & high;
            next_low += step & ~high;
            sizes += a.size * b.size;
            sums += a.sum * b.sum;
        }
        tf_sum_add(&diagonal, sizes);
        tf_sum_add(&rows, sums);
    }
    self->diagonal[side] = tf_sum_value(diagonal);
    self->rows[side] = tf_sum_value(rows);
    if (side == 0) {
        self->halves[0] = (node){0, half, next_low, 0};
        self->halves[1] = (node){half, n - half, next_high - half, 0};
    }
}

static double split(const tf_dcor_kernels *kernels, const node *parent, const tf_couple *from,
                    tf_couple *to, node children[TF_SPLIT_WAYS]) {
    int bits = tf_bit_length((uint64_t)tf_max(parent->count, TF_SPLIT_WAYS) - 1);
    int shift = bits - TF_SPLIT_BITS;
    tf_couple *ways[TF_SPLIT_WAYS];
    for (int64_t way = 0; way < TF_SPLIT_WAYS; way++) {
        int64_t start = tf_min(way << shift, parent->count);
        children[way].first = parent->first + start;
        children[way].count = tf_min(INT64_C(1) << shift, parent->count - start);
        ways[way] = to + children[way].first;
    }
    from += parent->first;
    double low = kernels->split(from, parent->low, parent->first, shift, ways);
    for (int way = 0; way < TF_SPLIT_WAYS; way++)
        children[way].low = ways[way] - (to + children[way].first);
    return low + kernels->split(from + parent->low, parent->count - parent->low, parent->first,
                                shift, ways);
}

static double solve(const tf_dcor_kernels *kernels, const node *parent, tf_couple *from,
                    tf_couple *to) {
    if (parent->count <= TF_LEAF_SIZE)
        return kernels->leaf(from + parent->first, parent->low) +
               kernels->leaf(from + parent->first + parent->low, parent->count - parent->low);
    node children[TF_SPLIT_WAYS];
    double parted = split(kernels, parent, from, to, children), rest = 0;
    for (int way = 0; way < TF_SPLIT_WAYS; way++)
        rest += solve(kernels, &children[way], to, from);
    return parted + rest;
}

static void split_node(void *context, int64_t index) {
    multiplication *self = context;
    node *parent = &self->nodes[index], *children = &self->children[index * TF_SPLIT_WAYS];
    parent->sum = split(self->kernels, parent, self->from, self->to, children);
}

static void solve_node(void *context, int64_t index) {
    multiplication *self = context;
    self->nodes[index].sum = solve(self->kernels, &self->nodes[index], self->from, self->to);
}

/* `levels` has room for the nodes of every level below the halves. */
static tf_status multiply(multiplication *self, int depth, node *levels, double *result,
                          tf_progress *progress, tf_error *error) {
    double n = (double)self->x->spread.n;
    TF_TRY(tf_progress_run(progress, couple_side, self, 2, LEVEL_COST * n, error));
    self->nodes = self->halves;
    self->children = levels;
    tf_sum pairs = {0};
    for (int64_t count = 2; depth >= 0; depth--, count *= TF_SPLIT_WAYS) {
        double cost = (depth ? 1 : 3) * LEVEL_COST * n / (double)count;
        TF_TRY(
            tf_progress_run(progress, depth ? split_node : solve_node, self, count, cost, error));
        for (int64_t i = 0; i < count; i++)
            tf_sum_add(&pairs, self->nodes[i].sum);
        tf_couple *emptied = self->from;
        self->from = self->to;
        self->to = emptied;
        self->nodes = self->children;
        self->children += depth ? count * TF_SPLIT_WAYS : 0;
    }
    double diagonal = self->x->spread.unbiased ? 0 : self->diagonal[0] + self->diagonal[1];
    *result = tf_spread_product(&self->x->spread, &self->y->spread,
                                2 * tf_sum_value(pairs) + diagonal, self->rows[0] + self->rows[1]);
    return TF_OK;
}

tf_status tf_line_product(const tf_line *x, const tf_line *y, const int64_t *order, double *product,
                          tf_progress *progress, tf_error *error) {
    *product = 0;
    if (x->spread.variance == 0 || y->spread.variance == 0)
        return TF_OK;
    int64_t n = x->spread.n, n_nodes = 0;
    int depth = 0;
    for (int64_t count = 2; n / count > TASK_SIZE; count *= TF_SPLIT_WAYS, depth++)
        n_nodes += count * TF_SPLIT_WAYS;
    int64_t bytes = 2 * n * (int64_t)sizeof(tf_couple) + n_nodes * (int64_t)sizeof(node);
    tf_buffer *buffer = tf_buffer_new(bytes, 1, error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    tf_couple *couples = tf_buffer_host(buffer);
    multiplication self = {x, y, order, tf_dcor_kernels_current(), couples, .to = couples + n};
    tf_status status = multiply(&self, depth, (node *)(couples + 2 * n), product, progress, error);
    tf_buffer_release(buffer);
    return status;
}
