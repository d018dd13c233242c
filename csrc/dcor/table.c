/*
 * Many columns at once. Each is sorted once. Where its partner lacks rows, its line is built again
 * from that order, without them. What lines cannot do, spaces do, a few columns to a sweep.
 */
#include "dcor/dcor.h"

#include "dcor/study.h"

typedef struct {
    tf_ordering ordering; /* kept only if a partner may lack rows */
    tf_line line;
} sorted_column;

typedef struct {
    const tf_sample *table;
    const tf_dcor_options *options;
    bool gaps; /* in any column, or in the target */
    sorted_column *columns, target;
    double *correlations;
} survey;

static tf_sample column_of(const tf_sample *table, int64_t k) {
    return (tf_sample){table->name, table->length, 1, &table->axes[k]};
}

static double on_its_scale(const survey *self, double correlation) {
    return self->options->unbiased ? correlation : sqrt(correlation);
}

static tf_status sort_column(const survey *self, sorted_column *column, const tf_sample *sample,
                             tf_progress *progress, tf_error *error) {
    tf_rows rows = {sample->length, NULL};
    if (self->gaps)
        TF_TRY(tf_rows_complete(&rows, sample, 1, true, progress, error));
    tf_status status = tf_ordering_init(&column->ordering, sample->axes, &rows, progress, error);
    for (int64_t i = 0; status == TF_OK && rows.kept && i < rows.count; i++)
        column->ordering.items[i].row = rows.kept[column->ordering.items[i].row];
    tf_free(rows.kept);
    TF_TRY(status);
    TF_TRY(tf_line_init(&column->line, &column->ordering, sample->length, NULL,
                        self->options->unbiased, progress, error));
    if (!self->gaps) {
        tf_buffer_release(column->ordering.buffer);
        column->ordering = (tf_ordering){0};
    }
    return TF_OK;
}

static void release_column(sorted_column *column) {
    tf_buffer_release(column->ordering.buffer);
    tf_buffer_release(column->line.buffer);
}

/* Makes `line` the line of `column` on the rows that `partner` has, with a buffer of its own. */
static tf_status line_beside(const survey *self, tf_line *line, const sorted_column *column,
                             const sorted_column *partner, tf_progress *progress, tf_error *error) {
    int64_t length = self->table->length;
    if (partner->line.spread.n < length)
        return tf_line_init(line, &column->ordering, length, &partner->line,
                            self->options->unbiased, progress, error);
    *line = column->line;
    line->buffer = NULL;
    return TF_OK;
}

static tf_status correlate(const survey *self, const sorted_column *a, const sorted_column *b,
                           double *correlation, tf_progress *progress, tf_error *error) {
    tf_line x = {0}, y = {0};
    double product = 0;
    tf_status status = line_beside(self, &x, a, b, progress, error);
    if (status == TF_OK)
        status = line_beside(self, &y, b, a, progress, error);
    if (status == TF_OK)
        status = tf_line_product(&x, &y, NULL, &product, progress, error);
    bool enough = x.spread.n >= tf_estimator_least_rows(self->options->unbiased);
    *correlation =
        enough ? on_its_scale(self, tf_spread_correlation(&x.spread, &y.spread, product)) : NAN;
    tf_buffer_release(x.buffer);
    tf_buffer_release(y.buffer);
    return status;
}

static double sort_cost(const survey *self) {
    return (TF_ORDERING_COST + TF_LINE_COST) * (double)self->table->length;
}

static double pair_cost(const survey *self) {
    return (TF_LINE_PRODUCT_COST + (self->gaps ? 2 * TF_LINE_COST : 0)) *
           (double)self->table->length;
}

static tf_status screen_column(void *context, int64_t k, tf_progress *progress, tf_error *error) {
    const survey *self = context;
    tf_sample sample = column_of(self->table, k);
    sorted_column column = {0};
    tf_status status = sort_column(self, &column, &sample, progress, error);
    if (status == TF_OK)
        status = correlate(self, &self->target, &column, &self->correlations[k], progress, error);
    release_column(&column);
    return status;
}

static tf_status screen_on_lines(survey *self, const tf_sample *target, tf_progress *progress,
                                 tf_error *error) {
    int64_t width = self->table->width;
    double cost = sort_cost(self) + pair_cost(self);
    tf_progress_expect(progress, sort_cost(self) + cost * (double)width);
    tf_status status = sort_column(self, &self->target, target, progress, error);
    if (status == TF_OK)
        status = tf_progress_run_parts(progress, screen_column, self, width, cost, error);
    release_column(&self->target);
    return status;
}

/* It also fills the diagonal. */
static tf_status sort_nth(void *context, int64_t k, tf_progress *progress, tf_error *error) {
    const survey *self = context;
    tf_sample sample = column_of(self->table, k);
    TF_TRY(sort_column(self, &self->columns[k], &sample, progress, error));
    const tf_spread *spread = &self->columns[k].line.spread;
    self->correlations[k * self->table->width + k] =
        spread->n < tf_estimator_least_rows(spread->unbiased) ? NAN
                                                              : (double)(spread->variance > 0);
    return TF_OK;
}

/* Pairs are counted along the rows of the lower triangle, and stored in the upper. */
static tf_status correlate_nth(void *context, int64_t pair, tf_progress *progress,
                               tf_error *error) {
    const survey *self = context;
    int64_t b = (int64_t)((1 + sqrt(1 + 8 * (double)pair)) / 2), a = pair - b * (b - 1) / 2;
    return correlate(self, &self->columns[a], &self->columns[b],
                     &self->correlations[a * self->table->width + b], progress, error);
}

static tf_status pair_on_lines(survey *self, tf_progress *progress, tf_error *error) {
    int64_t width = self->table->width, pairs = width * (width - 1) / 2;
    self->columns = tf_alloc_zeroed(width, sizeof *self->columns, error);
    if (!self->columns)
        return TF_MEMORY_ERROR;
    tf_progress_expect(progress, sort_cost(self) * (double)width + pair_cost(self) * (double)pairs);
    tf_status status =
        tf_progress_run_parts(progress, sort_nth, self, width, sort_cost(self), error);
    if (status == TF_OK)
        status =
            tf_progress_run_parts(progress, correlate_nth, self, pairs, pair_cost(self), error);
    for (int64_t k = 0; k < width; k++)
        release_column(&self->columns[k]);
    tf_free(self->columns);
    return status;
}

/* Of the first sample with each of the others. */
static tf_status study_batch(const survey *self, const tf_sample *samples, int count,
                             double *correlations, tf_progress *progress, tf_error *error) {
    tf_study study = {samples, count, 1, .options = self->options};
    tf_status status = tf_study_find_rows(&study, progress, error);
    bool enough = study.rows.count >= tf_estimator_least_rows(self->options->unbiased);
    if (status == TF_OK && enough)
        status = tf_study_measure(&study, progress, error);
    for (int s = 1; status == TF_OK && s < count; s++)
        correlations[s - 1] = enough ? on_its_scale(self, tf_study_correlation(&study, 0, s)) : NAN;
    tf_study_release(&study);
    return status;
}

/* Columns from `first` on. Whole ones share a sweep; one with gaps has rows of its own. */
static tf_status screen_in_spaces(const survey *self, tf_sample target, int64_t first,
                                  const bool *whole, double *correlations, tf_progress *progress,
                                  tf_error *error) {
    tf_sample samples[TF_STUDY_MOST_SAMPLES] = {target};
    for (int64_t k = first; k < self->table->width; first = k) {
        int count = 1;
        do
            samples[count++] = column_of(self->table, k++);
        while (count < TF_STUDY_MOST_SAMPLES && k < self->table->width && whole[first] && whole[k]);
        TF_TRY(study_batch(self, samples, count, correlations + first, progress, error));
    }
    return TF_OK;
}

static tf_status has_gaps(const tf_sample *sample, bool omit, bool *gaps, tf_progress *progress,
                          tf_error *error) {
    tf_rows rows = {0};
    TF_TRY(tf_rows_complete(&rows, sample, 1, omit, progress, error));
    *gaps |= rows.count < sample->length;
    tf_free(rows.kept);
    return TF_OK;
}

static tf_status survey_spaces(const survey *self, const tf_sample *target, tf_progress *progress,
                               tf_error *error) {
    const tf_sample *table = self->table;
    bool *whole = tf_alloc(table->width, sizeof *whole, error);
    if (!whole)
        return TF_MEMORY_ERROR;
    tf_status status = TF_OK;
    double cost = 0, exponent = self->options->exponent;
    for (int64_t k = 0; status == TF_OK && k < table->width; k++) {
        tf_sample column = column_of(table, k);
        bool gaps = false;
        status = has_gaps(&column, true, &gaps, progress, error);
        whole[k] = !gaps;
        double share = whole[k] ? 1.0 / (TF_STUDY_MOST_SAMPLES - 1) : 1;
        cost += (target ? 1 : (double)(k + 1)) *
                (tf_sweep_cost(table->length, 1, exponent) +
                 share * tf_sweep_cost(table->length, target ? target->width : 1, exponent));
    }
    tf_progress_expect(progress, cost);
    for (int64_t k = 0; status == TF_OK && k < (target ? 1 : table->width); k++)
        status = screen_in_spaces(self, target ? *target : column_of(table, k), k, whole,
                                  self->correlations + k * table->width, progress, error);
    tf_free(whole);
    return status;
}

tf_status tf_dcor_table(const tf_sample *table, const tf_sample *target,
                        const tf_dcor_options *options, double *correlations, tf_progress *progress,
                        tf_error *error) {
    tf_sample both[] = {*table, target ? *target : *table};
    TF_TRY(tf_study_check_shapes(both, 2, options, error));
    survey self = {table, options, .correlations = correlations};
    for (int s = 0; s < (target ? 2 : 1); s++)
        TF_TRY(has_gaps(&both[s], options->omit, &self.gaps, progress, error));

    if (options->exponent != 1 || (target && target->width > 1))
        TF_TRY(survey_spaces(&self, target, progress, error));
    else if (target)
        TF_TRY(screen_on_lines(&self, target, progress, error));
    else
        TF_TRY(pair_on_lines(&self, progress, error));
    for (int64_t a = 0; !target && a < table->width; a++)
        for (int64_t b = 0; b < a; b++)
            correlations[a * table->width + b] = correlations[b * table->width + a];
    return TF_OK;
}
