/* Operators on dates, timestamps and durations, which compute as int64 counts of one unit. */
#ifndef TF_VM_TIMES_H
#define TF_VM_TIMES_H

#include "vm/expression.h"
#include "vm/operators.h"

/* The type that the operation gives, or TF_NULL if it is not one on times. */
tf_type_id tf_time_result(tf_operation operation, const tf_type *a, const tf_type *b);

/* Turns two operands, of types `a` and `b`, into counts of the finer unit, and returns that. */
tf_unit tf_time_align(tf_expression *e, tf_operation operation, tf_term *x, const tf_type *a,
                      tf_term *y, const tf_type *b);

#endif
