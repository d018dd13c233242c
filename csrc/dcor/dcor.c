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

/*
 * The statistic, on the squared scale, as a weighted sum of correlations. The partial one
 * correlates x and y after each loses its projection on z (Székely and Rizzo, 2014), which
 * multiplies out into four terms. A permutation moves the second sample of each.
 */
typedef struct {
    int count; /* 0 if x or y is constant */
    struct {
        int a, b;
        double weight;
    } terms[4];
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

/* `memory` has room for two rounds. */
static tf_status count_as_large(tf_study *study, const statistic *recipe, double *memory,
                                int64_t *as_large, tf_progress *progress, tf_error *error) {
    int64_t total = study->options->permutations;
    double *products = memory, *permuted = memory + tf_min(ROUND, total);
    for (tf_permutations round = {study->options->seed, 0, 0}; round.first < total;
         round.first += round.count) {
        round.count = tf_min(ROUND, total - round.first);
        memset(permuted, 0, (size_t)round.count * sizeof *permuted);
        for (int t = 0; t < recipe->count; t++) {
            int a = recipe->terms[t].a, b = recipe->terms[t].b;
            TF_TRY(tf_study_permute(study, a, b, round, products, progress, error));
            for (int64_t p = 0; p < round.count; p++)
                permuted[p] += recipe->terms[t].weight *
                               tf_spread_correlation(tf_study_spread(study, a),
                                                     tf_study_spread(study, b), products[p]);
        }
        for (int64_t p = 0; p < round.count; p++)
            *as_large += permuted[p] >= recipe->observed - TIE;
    }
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
    double *memory = tf_alloc(2 * tf_min(ROUND, options->permutations), sizeof *memory, error);
    if (!memory)
        return TF_MEMORY_ERROR;
    tf_status status = count_as_large(study, &recipe, memory, &result->as_large, progress, error);
    tf_free(memory);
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
