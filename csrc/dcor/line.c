#include "dcor/line.h"

#include "base/sum.h"

enum {
    CHUNK = 2048,       /* rows of a task */
    RUN = 16,           /* points added up plainly, before a compensated step */
    IN_CACHE = 1 << 16, /* rows that need no prefetching */
};

typedef struct {
    const tf_axis *axis;
    const tf_rows *rows;
    tf_keyed *items;
} reader;

static void read_chunk(void *context, int64_t chunk) {
    const reader *self = context;
    uint64_t keys[CHUNK];
    int64_t start = chunk * CHUNK, length = tf_min(CHUNK, self->rows->count - start);
    tf_axis_keys(self->axis, self->rows, start, length, keys);
    for (int64_t i = 0; i < length; i++)
        self->items[start + i] = (tf_keyed){keys[i], start + i};
}

tf_status tf_ordering_init(tf_ordering *ordering, const tf_axis *axis, const tf_rows *rows,
                           tf_progress *progress, tf_error *error) {
    tf_buffer *buffer = tf_buffer_new(rows->count, sizeof(tf_keyed), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    *ordering = (tf_ordering){buffer, tf_buffer_host(buffer), rows->count, tf_axis_is_long(axis)};
    reader self = {axis, rows, ordering->items};
    TF_TRY(tf_progress_run(progress, read_chunk, &self, tf_pieces(rows->count, CHUNK), 2 * CHUNK,
                           error));
    return tf_sort(ordering->items, rows->count, progress, error);
}

typedef struct {
    tf_line *line;
    const tf_ordering *ordering;
    uint64_t median, least, most; /* keys; those beyond the last two are drawn in to them */
    double before, after;         /* the scale: a factor before subtracting, and one after */
    struct {
        tf_sum total, entries, rows;
    } sides[2];
} builder;

/*
 * Off the diagonal, the outermost point of a side is never the smaller of a pair. Drawing it in
 * to its neighbour changes nothing, and then no lone outlier can set the scale.
 */
static void choose_scale(builder *self) {
    const tf_keyed *items = self->ordering->items;
    tf_spread *spread = &self->line->spread;
    self->median = items[spread->n / 2].key;
    self->least = items[spread->unbiased].key;
    self->most = items[spread->n - 1 - spread->unbiased].key;
    bool is_long = self->ordering->is_long;
    bool overflows = isinf(tf_key_difference(is_long, self->most, self->least, 1));
    self->before = overflows ? 0.5 : 1;
    int exponent = 0;
    (void)frexp(tf_key_difference(is_long, self->most, self->least, self->before), &exponent);
    int scale = (int)tf_clamp(-exponent, -1000, 1000);
    self->after = ldexp(1, scale);
    spread->scale = scale - overflows - 1; /* the last for the 2 in -2 min */
}

/* Returns the sizes of the points, whose places it records. */
TF_INLINE void place_run(const builder *self, const tf_keyed *item, int64_t step, int64_t place,
                         int count, double *restrict sizes, bool is_long) {
    int64_t *restrict rows = self->line->rows, *restrict places = self->line->places;
    for (int i = 0; i < count; i++, item += step) {
        uint64_t key = item->key < self->least ? self->least : item->key;
        key = key > self->most ? self->most : key;
        sizes[i] = fabs(tf_key_difference(is_long, key, self->median, self->before)) * self->after;
        rows[place - i] = item->row;
        places[item->row] = place - i;
    }
}

/* From the median outwards, so that the sum of the smaller points is at hand. */
static void build_side(void *context, int64_t side) {
    builder *self = context;
    const builder local = *self;
    int64_t n = self->line->spread.n, first = side ? n / 2 : 0, step = side ? 1 : -1;
    const tf_keyed *item = self->ordering->items + n / 2 + side - 1;
    tf_mark *marks = self->line->marks + first;
    double diagonal = !self->line->spread.unbiased;
    tf_sum smaller = {0}, total = {0}, entries = {0}, rows = {0};
    for (int64_t left = side ? n - n / 2 : n / 2; left > 0; left -= RUN, item += step * RUN) {
        int count = (int)tf_min(RUN, left);
        if (left % TF_STRETCH >= TF_STRETCH - RUN && tf_lookout_stops_task())
            return;
        for (int i = RUN; n > IN_CACHE && i < tf_min(RUN, left - RUN) + RUN; i++)
            __builtin_prefetch(&self->line->places[item[i * step].row], 1);
        double sizes[RUN];
        if (self->ordering->is_long)
            place_run(&local, item, step, first + left - 1, count, sizes, true);
        else
            place_run(&local, item, step, first + left - 1, count, sizes, false);
        double before = tf_sum_value(smaller), larger = (double)left;
        double run_sizes = 0, run_total = 0, run_entries = 0, run_rows = 0;
        for (int i = 0; i < count; i++) {
            larger--;
            double own = (larger + diagonal) * sizes[i], sum = own + run_sizes + before;
            marks[left - 1 - i] = (tf_mark){sizes[i], sum};
            run_sizes += sizes[i];
            run_total += sum;
            run_entries += (own + larger * sizes[i]) * sizes[i];
            run_rows += sum * sum;
        }
        tf_sum_add(&smaller, run_sizes);
        tf_sum_add(&total, run_total);
        tf_sum_add(&entries, run_entries);
        tf_sum_add(&rows, run_rows);
    }
    self->sides[side].total = total;
    self->sides[side].entries = entries;
    self->sides[side].rows = rows;
}

static double both(tf_sum low, tf_sum high) {
    return tf_sum_value(low) + tf_sum_value(high);
}

static tf_status build(tf_line *line, const tf_ordering *ordering, int64_t length, bool unbiased,
                       tf_progress *progress, tf_error *error) {
    int64_t n = ordering->count;
    line->spread = (tf_spread){.n = n, .unbiased = unbiased};
    line->buffer = tf_buffer_new(3 * n + length, 8, error);
    if (!line->buffer)
        return TF_MEMORY_ERROR;
    TF_TRY(progress ? tf_buffer_touch(line->buffer, error) : TF_OK);
    line->marks = tf_buffer_host(line->buffer);
    line->rows = (int64_t *)(line->marks + n);
    line->places = line->rows + n;
    bool too_few = n < tf_estimator_least_rows(unbiased);
    if (n < length || too_few)
        memset(line->places, -1, (size_t)length * sizeof(int64_t));
    if (too_few)
        return TF_OK;

    builder self = {.line = line, .ordering = ordering};
    choose_scale(&self);
    TF_TRY(tf_progress_run(progress, build_side, &self, 2, TF_LINE_COST * (double)n / 2, error));
    line->spread.total = both(self.sides[0].total, self.sides[1].total);
    line->spread.variance = tf_spread_product(&line->spread, &line->spread,
                                              both(self.sides[0].entries, self.sides[1].entries),
                                              both(self.sides[0].rows, self.sides[1].rows));
    return TF_OK;
}

tf_status tf_line_init(tf_line *line, const tf_ordering *ordering, int64_t length,
                       const tf_line *within, bool unbiased, tf_progress *progress,
                       tf_error *error) {
    if (!within)
        return build(line, ordering, length, unbiased, progress, error);
    tf_buffer *buffer = tf_buffer_new(ordering->count, sizeof(tf_keyed), error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    tf_ordering shared = {buffer, tf_buffer_host(buffer), 0, ordering->is_long};
    tf_status status = TF_OK;
    for (int64_t i = 0; status == TF_OK && i < ordering->count; i++) {
        shared.items[shared.count] = ordering->items[i];
        shared.count += within->places[ordering->items[i].row] >= 0;
        if (tf_stretch_ends(i))
            status = tf_lookout_check(error);
    }
    if (status == TF_OK)
        status = build(line, &shared, length, unbiased, progress, error);
    tf_buffer_release(buffer);
    return status;
}
