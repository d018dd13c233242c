#include "vm/prepared.h"

#include "vm/program.h"

/* All that a graph takes from a column. */
typedef struct {
    const tf_type *type;
    tf_operand_kind kind;
    bool has_nulls;
} signature;

/* One block: | this | signatures | sources | */
struct tf_prepared {
    tf_program *program;
    const tf_type *type; /* of the result */
    int32_t n_operands, n_inputs;
    int32_t *sources; /* the operand behind each input */
    signature signatures[];
};

static tf_status keep(const tf_calculation *work, tf_expression *e, tf_term term,
                      tf_prepared **prepared, tf_error *error) {
    size_t size = sizeof(tf_prepared) + (size_t)work->n_operands * sizeof(signature) +
                  (size_t)e->n_inputs * sizeof(int32_t);
    tf_prepared *self = tf_alloc(1, (int64_t)size, error);
    tf_program *program = self ? tf_expression_compile(e, term, error) : NULL;
    if (!program) {
        tf_free(self);
        return error->status;
    }
    *self = (tf_prepared){program, tf_type_retain(term.type), work->n_operands, e->n_inputs,
                          (int32_t *)(self->signatures + work->n_operands)};
    for (int32_t i = 0; i < work->n_operands; i++) {
        const tf_column *column = work->operands[i].column;
        self->signatures[i] = (signature){tf_type_retain(column->type), work->operands[i].kind,
                                          column->null_count > 0};
    }
    for (int32_t i = 0; i < e->n_inputs; i++)
        self->sources[i] = (int32_t)(e->sources[i] - work->operands);
    *prepared = self;
    return TF_OK;
}

tf_status tf_prepare(const tf_calculation *calculation, tf_prepared **prepared, tf_error *error) {
    *prepared = NULL;
    tf_expression e;
    tf_term term;
    tf_status status = tf_calculation_build(calculation, &e, &term, error);
    if (status == TF_OK && term.type && tf_term_is_computed(term))
        status = keep(calculation, &e, term, prepared, error);
    tf_expression_clear(&e);
    return status;
}

void tf_prepared_free(tf_prepared *prepared) {
    if (!prepared)
        return;
    for (int32_t i = 0; i < prepared->n_operands; i++)
        tf_type_release(prepared->signatures[i].type);
    tf_type_release(prepared->type);
    tf_program_free(prepared->program);
    tf_free(prepared);
}

static bool serves(const tf_prepared *self, const tf_calculation *work) {
    bool alike = work->n_operands == self->n_operands;
    for (int32_t i = 0; alike && i < work->n_operands; i++) {
        const tf_column *column = work->operands[i].column;
        signature wanted = self->signatures[i];
        alike = work->operands[i].kind == wanted.kind && tf_type_equal(column->type, wanted.type) &&
                (column->null_count > 0) == wanted.has_nulls &&
                (wanted.kind != TF_OPERAND_COLUMN || column->length == work->length);
    }
    return alike;
}

tf_status tf_prepared_calculate(const tf_prepared *prepared, const tf_calculation *calculation,
                                tf_column **result, tf_error *error) {
    if (!serves(prepared, calculation))
        return tf_calculate(calculation, result, error);
    *result = NULL;
    tf_column **inputs = (tf_column **)tf_alloc(prepared->n_inputs, sizeof *inputs, error);
    if (!inputs)
        return TF_MEMORY_ERROR;
    for (int32_t i = 0; i < prepared->n_inputs; i++)
        inputs[i] = calculation->operands[prepared->sources[i]].column;
    int64_t length = calculation->length, fault = length;
    tf_column *column =
        tf_expression_launch(prepared->program, inputs, prepared->type, length, &fault, error);
    tf_free((void *)inputs);
    if (!column)
        return error->status;
    if (fault < length) {
        tf_column_release(column);
        return tf_calculate(calculation, result, error);
    }
    *result = column;
    return TF_OK;
}
