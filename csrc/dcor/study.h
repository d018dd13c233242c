/* A few samples of the same rows, measured by whichever method suits them all. */
#ifndef TF_DCOR_STUDY_H
#define TF_DCOR_STUDY_H

#include "dcor/dcor.h"
#include "dcor/permute.h"
#include "dcor/sweep.h"

enum { TF_STUDY_MOST_SAMPLES = TF_SWEEP_MOST_MEASURED };

/* Set the first four members and zero the rest. Release it afterwards, even after a failure. */
typedef struct {
    const tf_sample *samples;
    int count;
    int kept; /* the first so many are multiplied with all that follow them */
    const tf_dcor_options *options;
    tf_rows rows;
    tf_line lines[TF_STUDY_MOST_SAMPLES];
    tf_space spaces[TF_STUDY_MOST_SAMPLES];
    tf_products products[TF_STUDY_MOST_SAMPLES];
} tf_study;

/* Fails for samples of different lengths, with no axes, or too short for the estimator. */
tf_status tf_study_check_shapes(const tf_sample *samples, int count, const tf_dcor_options *options,
                                tf_error *error);

tf_status tf_study_find_rows(tf_study *study, tf_progress *progress, tf_error *error);

/* Needs enough rows for the estimator. */
tf_status tf_study_measure(tf_study *study, tf_progress *progress, tf_error *error);

const tf_spread *tf_study_spread(const tf_study *study, int sample);

/* On the squared scale; a < b, and a is kept. */
double tf_study_correlation(const tf_study *study, int a, int b);

/*
 * The centred products of any two samples, or of one with itself, as in permute.h. Given `margin`,
 * they may be off by as much as is stored there.
 */
tf_status tf_study_permute(tf_study *study, int a, int b, tf_permutations permutations,
                           double *products, double *margin, tf_progress *progress,
                           tf_error *error);

/* Of measuring, and of one permutation. */
double tf_study_cost(const tf_study *study);
double tf_study_permute_cost(const tf_study *study, int a, int b);

void tf_study_release(tf_study *study);

#endif
