/* A calculation's program, kept. On a small batch, building one takes as long as running it. */
#ifndef TF_VM_PREPARED_H
#define TF_VM_PREPARED_H

#include "vm/calculation.h"

/* It never changes, so any number of threads may use it. */
typedef struct tf_prepared tf_prepared;

/* Stores NULL if the result takes no program, as when it is an operand. Else the caller frees it.
 */
tf_status tf_prepare(const tf_calculation *calculation, tf_prepared **prepared, tf_error *error);

/* Accepts NULL. */
void tf_prepared_free(tf_prepared *prepared);

/*
 * As tf_calculate, for the clauses and the scalars that were prepared, with any columns. It builds
 * anew if those differ in a type or in having nulls, and to find the cause of a fault.
 */
tf_status tf_prepared_calculate(const tf_prepared *prepared, const tf_calculation *calculation,
                                tf_column **result, tf_error *error);

#endif
