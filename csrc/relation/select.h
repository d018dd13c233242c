/* Finds the ordinal of a given rank without sorting. */
#ifndef TF_RELATION_SELECT_H
#define TF_RELATION_SELECT_H

#include "base/progress.h"
#include "base/random.h"
#include "relation/block.h"

/* Puts at `rank` what sorting would, with nothing less after it; unless its task is stopped. */
void tf_select(uint64_t *words, int64_t count, int64_t rank, tf_random *random);

typedef struct {
    int64_t rank; /* among the values that are not null */
    bool found, any_nan;
    uint64_t at, next; /* the ordinals of that rank and of the next, or the last again */
} tf_neighbours;

/* Finds nothing if the column is short, or if its sample misleads. */
tf_status tf_select_neighbours(const tf_column *column, tf_neighbours *neighbours,
                               tf_progress *progress, tf_error *error);

#endif
