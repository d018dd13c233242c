/* The statistics of a study, and the permutation test. */
#include "dcor/dcor.h"

#include "dcor/matrix.h"
#include "dcor/study.h"

enum { X, Y, Z };

/* Correlations that are equal in exact arithmetic differ by less than this. */
static const double TIE = 1e-12;

/* 1 - r² no larger than this is rounding: z accounts for the whole sample. */
static const double NOTHING_LEFT = 1e-14;

enum { ROUND = 4096 }; /* permutations at a time */

typedef struct {
    int a, b;
    double weight;
} term;

/*
 * The statistic, on the squared scale, as a weighted sum of correlations. The partial one
 * correlates x and y after each loses its projection on z (Székely and Rizzo, 2014), which
 * multiplies out into four terms. A permutation moves the second sample of each.
 */
typedef struct {
    int count; /* 0 if x or y is constant */
    term terms[4];
    double observed;
} statistic;

static statistic statistic_of(const tf_study *study) {
    if (tf_study_spread(study, X)->variance == 0 || tf_study_spread(study, Y)->variance == 0)
        return (statistic){0};
    double xy = tf_study_correlation(study, X, Y);
    if (study->count == 2 || tf_study_spread(study, Z)->variance == 0)
        return (statistic){1, {{X, Y, 1}}, xy};
    double xz = tf_study_correlation(study, X, Z), yz = tf_study_correlation(study, Y, Z);
    double x_left = (1 - xz) * (1 + xz), y_left = (1 - yz) * (1 + yz);
    if (x_left <= NOTHING_LEFT || y_left <= NOTHING_LEFT)
        return (statistic){0};
    double scale = 1 / sqrt(x_left * y_left);
    return (statistic){
        4,
        {{X, Y, scale}, {X, Z, -yz * scale}, {Z, Y, -xz * scale}, {Z, Z, xz * yz * scale}},
        tf_correlation_settle((xy - xz * yz) * scale)};
}

typedef struct {
    int64_t numbers[ROUND];
    double products[ROUND], statistics[ROUND];
} workspace;

/* Given `margin`, they may be off by as much as is added to it. */
static tf_status permuted_statistics(tf_study *study, const statistic *recipe,
                                     tf_permutations round, workspace *work, double *margin,
                                     tf_progress *progress, tf_error *error) {
    memset(work->statistics, 0, (size_t)round.count * sizeof(double));
    for (const term *part = recipe->terms; part < recipe->terms + recipe->count; part++) {
        double slack = 0;
        TF_TRY(tf_study_permute(study, part->a, part->b, round, work->products,
                                margin ? &slack : NULL, progress, error));
        double weight = part->weight / sqrt(tf_study_spread(study, part->a)->variance) /
                        sqrt(tf_study_spread(study, part->b)->variance);
        for (int64_t p = 0; p < round.count; p++)
            work->statistics[p] += weight * work->products[p];
        if (margin)
            *margin += fabs(weight) * slack;
    }
    return TF_OK;
}

/* Those that a quick look leaves in doubt are computed in full. */
static tf_status count_round(tf_study *study, const statistic *recipe, int64_t first,
                             workspace *work, int64_t *as_large, tf_progress *progress,
                             tf_error *error) {
    const tf_dcor_options *options = study->options;
    tf_permutations round = {options->seed, tf_min(ROUND, options->permutations - first),
                             work->numbers};
    for (int64_t p = 0; p < round.count; p++)
        work->numbers[p] = first + p;
    double bar = recipe->observed - TIE, margin = 0;
    TF_TRY(permuted_statistics(study, recipe, round, work, &margin, progress, error));
    tf_permutations doubtful = {options->seed, 0, work->numbers};
    for (int64_t p = 0; p < round.count; p++) {
        if (work->statistics[p] >= bar + margin)
            ++*as_large;
        else if (work->statistics[p] >= bar - margin)
            work->numbers[doubtful.count++] = first + p;
    }
    if (doubtful.count > 0)
        TF_TRY(permuted_statistics(study, recipe, doubtful, work, NULL, progress, error));
    for (int64_t p = 0; p < doubtful.count; p++)
        *as_large += work->statistics[p] >= bar;
    return TF_OK;
}

/* value * 2 ** (whole * exponent), where neither the power nor its logarithm need be a double. */
static double unscale(double value, double whole, double exponent) {
    double logarithm = whole * exponent, rounded = round(logarithm);
    return ldexp(value * exp2(fma(whole, exponent, -rounded)), (int)rounded);
}

static double covariance_of(const tf_study *study) {
    const tf_spread *x = tf_study_spread(study, X), *y = tf_study_spread(study, Y);
    double n = (double)x->n, scale = -(x->scale + y->scale), exponent = study->options->exponent;
    double product = tf_study_correlation(study, X, Y) == 0 ? 0 : study->products[Y].with[X];
    if (x->unbiased)
        return unscale(product / (n * (n - 3)), scale, exponent);
    return unscale(sqrt(product) / n, scale / 2, exponent);
}

static void expect_cost(const tf_study *study, tf_progress *progress) {
    double cost = tf_study_permute_cost(study, X, Y);
    if (study->count > Z)
        cost += tf_study_permute_cost(study, X, Z) + tf_study_permute_cost(study, Z, Y) +
                tf_study_permute_cost(study, Z, Z);
    tf_progress_expect(progress,
                       tf_study_cost(study) + cost * (double)study->options->permutations);
}

static tf_status conduct(tf_study *study, tf_dcor_result *result, tf_progress *progress,
                         tf_error *error) {
    const tf_dcor_options *options = study->options;
    TF_TRY(tf_study_find_rows(study, progress, error));
    long long n = study->rows.count, least = tf_estimator_least_rows(options->unbiased);
    if (n < least)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "this statistic needs at least %lld rows, but only %lld of %lld have no "
                       "missing value",
                       least, n, (long long)study->samples->length);
    expect_cost(study, progress);
    TF_TRY(tf_study_measure(study, progress, error));
    statistic recipe = statistic_of(study);
    *result = (tf_dcor_result){
        .rows = n,
        .correlation = options->unbiased ? recipe.observed : sqrt(recipe.observed),
        .covariance = study->count == 2 ? covariance_of(study) : NAN,
        .constant = recipe.count == 0,
        .as_large = recipe.count == 0 ? options->permutations : 0,
    };
    if (result->constant || options->permutations == 0)
        return TF_OK;
    workspace *work = tf_alloc(1, sizeof *work, error);
    tf_status status = work ? TF_OK : TF_MEMORY_ERROR;
    for (int64_t first = 0; status == TF_OK && first < options->permutations; first += ROUND)
        status = count_round(study, &recipe, first, work, &result->as_large, progress, error);
    tf_free(work);
    return status;
}

tf_status tf_dcor(const tf_sample *samples, int count, const tf_dcor_options *options,
                  tf_dcor_result *result, tf_progress *progress, tf_error *error) {
    assert(count == 2 || (count == 3 && options->unbiased));
    TF_TRY(tf_study_check_shapes(samples, count, options, error));
    tf_study study = {samples, count, count - 1, .options = options};
    tf_status status = conduct(&study, result, progress, error);
    tf_study_release(&study);
    return status;
}

tf_status tf_dcor_distances(const tf_sample *sample, const tf_dcor_options *options,
                            tf_buffer **matrix, tf_progress *progress, tf_error *error) {
    if (sample->width == 0 && sample->length > 0)
        return TF_FAIL(error, TF_VALUE_ERROR, "%s has no columns", sample->name);
    tf_rows rows = {0};
    TF_TRY(tf_rows_complete(&rows, sample, 1, options->omit, progress, error));
    tf_status status =
        tf_matrix_of_distances(matrix, sample, &rows, options->exponent, progress, error);
    tf_free(rows.kept);
    return status;
}
