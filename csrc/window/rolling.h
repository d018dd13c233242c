/* Reductions of the window that ends at each row. */
#ifndef TF_WINDOW_ROLLING_H
#define TF_WINDOW_ROLLING_H

#include "window/runs.h"

typedef enum {
    TF_ROLL_SUM,  /* of int64, uint64, float64 or durations, in the same type */
    TF_ROLL_MEAN, /* of those: float64, or a duration cut towards zero */
    TF_ROLL_VAR,  /* of int64, uint64 or float64: float64 */
    TF_ROLL_STD,
    TF_ROLL_MIN, /* of a type with ordinals */
    TF_ROLL_MAX,
} tf_roller;

typedef struct {
    tf_roller roller;
    int64_t size;  /* in rows, from 1 */
    int64_t least; /* a window with fewer values than this gives null; from 1 */
    int64_t ddof;  /* less than `least` */
} tf_window;

tf_column *tf_runs_roll(const tf_runs *runs, tf_window window, tf_progress *progress,
                        tf_error *error);

#endif
