/*
 * Python's operators on terms.
 *
 * Nulls propagate, but & and | on booleans are three-valued. Types promote as in NumPy 2. Where
 * NumPy would wrap an integer, or give 0 for a zero divisor, these fault.
 */
#ifndef TF_VM_OPERATORS_H
#define TF_VM_OPERATORS_H

#include "vm/expression.h"

/* Adds an operation on the rows of the mask, which it may narrow. Fails on the wrong types. */
tf_status tf_emit_operator(tf_expression *e, tf_operation operation, const tf_term *operands,
                           tf_term *result, tf_error *error);

/* `a < b` for terms of one type. It is false outside the mask. */
tf_value tf_emit_less(tf_expression *e, tf_term a, tf_term b);

/* Fails if the right operand, at `at`, is why an operator faulted at `row`. Else it overflowed. */
tf_status tf_explain_operator(tf_operation operation, const tf_column *right, int64_t at,
                              int64_t row, tf_error *error);

#endif
