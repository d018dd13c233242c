/* Builds a small graph in C, from terms that know their column type and their nulls. */
#ifndef TF_VM_EXPRESSION_H
#define TF_VM_EXPRESSION_H

#include "column/column.h"
#include "vm/graph.h"

enum { TF_EXPRESSION_NODES = 48, TF_EXPRESSION_INPUTS = 2, TF_NO_VALUE = -1 };

typedef struct {
    tf_node nodes[TF_EXPRESSION_NODES];
    tf_column *inputs[TF_EXPRESSION_INPUTS];
    tf_type_id input_types[TF_EXPRESSION_INPUTS];
    int n_nodes, n_inputs;
    tf_value mask; /* the rows that new nodes run on */
} tf_expression;

/* Dates, timestamps and durations are in int registers, and a float32 is a rounded double. */
typedef struct {
    tf_type_id type;
    tf_value value, valid;
} tf_term;

void tf_expression_init(tf_expression *e);

/* Arguments that `op` does not take are TF_NO_VALUE. */
tf_value tf_expression_add(tf_expression *e, tf_opcode op, tf_value a, tf_value b, tf_value c);
tf_value tf_expression_int(tf_expression *e, int64_t value);
tf_value tf_expression_float(tf_expression *e, double value);

TF_INLINE tf_value tf_emit1(tf_expression *e, tf_opcode op, tf_value a) {
    return tf_expression_add(e, op, a, TF_NO_VALUE, TF_NO_VALUE);
}

TF_INLINE tf_value tf_emit2(tf_expression *e, tf_opcode op, tf_value a, tf_value b) {
    return tf_expression_add(e, op, a, b, TF_NO_VALUE);
}

TF_INLINE tf_value tf_emit_not(tf_expression *e, tf_value bit) {
    return tf_emit2(e, TF_OP_BIT_AND_NOT, TF_ALL_ROWS, bit);
}

/*
 * A borrowed column that is not nested or carried, or with `scalar` its first row. A column of
 * the null type has no values, and reads as zeros of type `if_null`.
 */
tf_term tf_expression_term(tf_expression *e, tf_column *column, bool scalar, tf_type_id if_null);

/* A numeric term's value as a `type` that is no narrower in kind. */
tf_value tf_expression_cast(tf_expression *e, tf_term term, tf_type_id type);

/* Computes a numeric term. `fault` is the first row handed back, or `length` if there is none. */
tf_column *tf_expression_evaluate(tf_expression *e, tf_term term, int64_t length, int64_t *fault,
                                  tf_error *error);

#endif
