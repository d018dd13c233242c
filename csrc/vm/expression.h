/* Builds a graph in C, from terms that know their column type and their nulls, and runs it. */
#ifndef TF_VM_EXPRESSION_H
#define TF_VM_EXPRESSION_H

#include "vm/operation.h"
#include "vm/program.h"

enum { TF_NO_VALUE = -1, TF_NO_ROWS = 1 /* node 1 is the CONST_BIT 0 */ };

typedef struct {
    tf_node *nodes;
    int32_t n_nodes, capacity;
    tf_column **inputs;         /* borrowed */
    const tf_operand **sources; /* of the inputs */
    tf_type_id *input_types;
    const tf_type **types; /* those made for terms, which the expression owns */
    int32_t n_inputs, n_types;
    tf_value mask; /* the rows that new nodes run on */
} tf_expression;

/*
 * Dates, timestamps and durations are in int registers, and a float32 is a rounded double. `value`
 * means something only where `valid` is set, and both only in the rows that they were made for.
 */
typedef struct {
    const tf_type *type;
    tf_value value; /* TF_NO_VALUE for the null type, and for those that no register holds */
    tf_value valid;
    const tf_operand *operand; /* if the term is that and nothing more; else NULL */
} tf_term;

/* For up to `n_terms` operands and operations. Clear it afterwards, on failure too. */
tf_status tf_expression_init(tf_expression *e, int32_t n_terms, tf_error *error);
void tf_expression_clear(tf_expression *e);

/* Makes room for the nodes of one more operand or operation, so that adding them cannot fail. */
tf_status tf_expression_reserve(tf_expression *e, tf_error *error);

/* Takes over a new type, at most one for each operation, and returns it. NULL is passed on. */
const tf_type *tf_expression_keep(tf_expression *e, const tf_type *type);

/* ---- Nodes ---- */

/* Arguments that `op` does not take are TF_NO_VALUE. */
tf_value tf_emit3(tf_expression *e, tf_opcode op, tf_value a, tf_value b, tf_value c);
tf_value tf_emit_int(tf_expression *e, int64_t value);
tf_value tf_emit_float(tf_expression *e, double value);
tf_value tf_emit_text(tf_expression *e, const char *text);

TF_INLINE tf_value tf_emit1(tf_expression *e, tf_opcode op, tf_value a) {
    return tf_emit3(e, op, a, TF_NO_VALUE, TF_NO_VALUE);
}

TF_INLINE tf_value tf_emit2(tf_expression *e, tf_opcode op, tf_value a, tf_value b) {
    return tf_emit3(e, op, a, b, TF_NO_VALUE);
}

/* These fold constant masks, so a column without nulls costs nothing for them. */
tf_value tf_emit_and(tf_expression *e, tf_value a, tf_value b);
tf_value tf_emit_and_not(tf_expression *e, tf_value a, tf_value b);
tf_value tf_emit_or(tf_expression *e, tf_value a, tf_value b);

TF_INLINE tf_value tf_emit_not(tf_expression *e, tf_value bit) {
    return tf_emit_and_not(e, TF_ALL_ROWS, bit);
}

/* `a if condition else b`, for values of `type`. */
tf_value tf_emit_select(tf_expression *e, tf_type_id type, tf_value a, tf_value b,
                        tf_value condition);

/* Faults on the rows of the mask where `bit` is not set. */
void tf_emit_require(tf_expression *e, tf_value bit);

/* Narrow integers compute in 64 bits. This faults unless the result fits its type. */
tf_value tf_emit_fit(tf_expression *e, tf_type_id type, tf_value value);

/* ---- Terms ---- */

/* Whether registers hold the values of a type. */
TF_INLINE bool tf_expression_holds(const tf_type *type) {
    return type->id < TF_CARRIED;
}

TF_INLINE bool tf_term_is_scalar(tf_term term) {
    return term.operand && term.operand->kind != TF_OPERAND_COLUMN;
}

TF_INLINE bool tf_term_is_weak(tf_term term) {
    return term.operand && term.operand->kind >= TF_OPERAND_WEAK;
}

/* Whether its values must be stored, as they are neither a column's nor all null. */
TF_INLINE bool tf_term_is_computed(tf_term term) {
    return term.value != TF_NO_VALUE && (!term.operand || tf_term_is_scalar(term));
}

/* The operand must outlive the expression. */
tf_term tf_expression_read(tf_expression *e, const tf_operand *operand);

/* The null type has no values to contradict any other, so a term of it may be taken as `type`. */
tf_term tf_expression_assume(tf_expression *e, tf_term term, const tf_type *type);

/* A numeric term's value as a `type` that is no narrower in kind. */
tf_value tf_expression_widen(tf_expression *e, tf_term term, tf_type_id type);

/* Whether any node may hand a row back. */
bool tf_expression_may_fault(const tf_expression *e);

/* Adds the nodes that write a term with a value to output 0, for the rows of the mask. */
tf_status tf_expression_store(tf_expression *e, tf_term term, tf_error *error);

/*
 * Computes a term for the rows of the mask; what the others hold is left open. `fault` is the
 * first row handed back, or `length` if there is none, and only then is the result of any use.
 */
tf_column *tf_expression_run(tf_expression *e, tf_term term, int64_t length, int64_t *fault,
                             tf_error *error);

/* The two halves of that, for a computed term of `type`. The caller frees the program. */
tf_program *tf_expression_compile(tf_expression *e, tf_term term, tf_error *error);
tf_column *tf_expression_launch(const tf_program *program, tf_column *const *inputs,
                                const tf_type *type, int64_t length, int64_t *fault,
                                tf_error *error);

#endif
