/* What one pass along each run gives. A result has a row for each of the column's. */
#ifndef TF_WINDOW_SCANS_H
#define TF_WINDOW_SCANS_H

#include "window/runs.h"

typedef enum {
    TF_PICK_SHIFT,    /* the value `distance` rows before, or null */
    TF_PICK_FORWARD,  /* the last value that is not null, at most `distance` rows before */
    TF_PICK_BACKWARD, /* the next, likewise */
    TF_PICK_LEAST,    /* the extreme so far, of a type with ordinals; a null stays null */
    TF_PICK_GREATEST,
} tf_picker;

/* For each row, one of its run's values. `distance` is within the column's length either way. */
tf_column *tf_runs_pick(const tf_runs *runs, tf_picker picker, int64_t distance,
                        tf_progress *progress, tf_error *error);

/* Running sums of int64, uint64, float64 or durations, in the same type. A null stays null. */
tf_column *tf_runs_cumsum(const tf_runs *runs, tf_progress *progress, tf_error *error);

typedef enum { TF_TIES_AVERAGE, TF_TIES_MIN, TF_TIES_MAX, TF_TIES_FIRST, TF_TIES_DENSE } tf_ties;

/*
 * Ranks from 1, of runs that are sorted with their nulls last; those stay null. They are float64
 * if they are averages or `relative`, which divides them by the greatest possible, and else int64.
 */
tf_column *tf_runs_rank(const tf_runs *runs, tf_ties ties, bool relative, tf_progress *progress,
                        tf_error *error);

#endif
