#include "vm/calculation.h"

#include "vm/casts.h"
#include "vm/functions.h"
#include "vm/operators.h"

#include <inttypes.h>

static bool makes_scope(const tf_clause *clause) {
    return clause->operation == TF_IS_TRUE || clause->operation == TF_IS_NOT_TRUE;
}

static bool is_sound(const tf_calculation *work, int32_t at) {
    const tf_clause *clause = &work->clauses[at];
    if ((uint32_t)clause->operation >= TF_OPERATION_COUNT)
        return false;
    if (clause->scope != TF_NO_CLAUSE &&
        ((uint32_t)clause->scope >= (uint32_t)at || !makes_scope(&work->clauses[clause->scope])))
        return false;
    for (int k = 0; k < tf_operations[clause->operation].arity; k++)
        if ((uint32_t)clause->arguments[k] >= (uint32_t)at)
            return false;
    return clause->operation != TF_READ_OPERAND ||
           (uint32_t)clause->arguments[0] < (uint32_t)work->n_operands;
}

static tf_status verify(const tf_calculation *work, tf_error *error) {
    bool sound = work->n_clauses > 0 && work->length >= 0;
    for (int32_t at = 0; sound && at < work->n_clauses; at++)
        sound = is_sound(work, at);
    return sound ? TF_OK : TF_FAIL(error, TF_VALUE_ERROR, "malformed calculation");
}

static tf_status find_length(tf_calculation *work, tf_error *error) {
    const tf_column *first = NULL;
    for (int32_t i = 0; i < work->n_operands; i++) {
        const tf_column *column = work->operands[i].column;
        if (work->operands[i].kind != TF_OPERAND_COLUMN)
            continue;
        if (first && column->length != first->length)
            return TF_FAIL(error, TF_VALUE_ERROR,
                           "columns must have one length, not %" PRId64 " and %" PRId64,
                           first->length, column->length);
        first = column;
        work->length = column->length;
    }
    return TF_OK;
}

/* ---- Building and running ---- */

static tf_value rows_of(const tf_clause *clause, const tf_term *terms) {
    return clause->scope == TF_NO_CLAUSE ? TF_ALL_ROWS : terms[clause->scope].value;
}

/* The term is left without a type if the machine cannot move the values. */
static tf_status add_clause(tf_expression *e, const tf_calculation *work, tf_term *terms,
                            int32_t at, tf_error *error) {
    const tf_clause *clause = &work->clauses[at];
    tf_operation operation = (tf_operation)clause->operation;
    tf_term *term = &terms[at], operands[TF_MOST_OPERANDS] = {0};
    *term = (tf_term){0};
    TF_TRY(tf_expression_reserve(e, error));
    e->mask = rows_of(clause, terms);
    if (operation == TF_READ_OPERAND) {
        *term = tf_expression_read(e, &work->operands[clause->arguments[0]]);
        return TF_OK;
    }
    for (int k = 0; k < tf_operations[operation].arity; k++) {
        operands[k] = terms[clause->arguments[k]];
        bool is_moved = operation >= TF_FILL_NULL && (operation != TF_IF_ELSE || k > 0);
        if (is_moved && !tf_expression_holds(operands[k].type))
            return TF_OK;
    }
    TF_TRY(operation == TF_CAST  ? tf_emit_cast(e, operands[0], operands[1].type, term, error)
           : operation < TF_CEIL ? tf_emit_operator(e, operation, operands, term, error)
                                 : tf_emit_function(e, operation, operands, term, error));
    if (tf_term_is_scalar(*term))
        term->operand = NULL; /* a result has a type of its own, and is never weak */
    return TF_OK;
}

/* Adds the clauses up to `last`, and counts them: they are fewer if one is refused. */
static tf_status build_until(const tf_calculation *work, int32_t last, tf_expression *e,
                             tf_term *result, int32_t *n_added, tf_error *error) {
    *result = (tf_term){0};
    TF_TRY(tf_expression_init(e, last + 1, error));
    tf_term *terms = tf_alloc(last + 1, sizeof *terms, error);
    if (!terms)
        return TF_MEMORY_ERROR;
    tf_status status = TF_OK;
    bool fits = true;
    for (int32_t at = 0; status == TF_OK && fits && at <= last; at++) {
        status = add_clause(e, work, terms, at, error);
        fits = terms[at].type != NULL;
        *n_added += status == TF_OK;
    }
    if (status == TF_OK && fits) {
        e->mask = rows_of(&work->clauses[last], terms);
        *result = terms[last];
    }
    tf_free(terms);
    return status;
}

typedef struct {
    tf_column *column; /* NULL if the machine cannot move the values */
    int64_t fault;     /* the first row that failed, or the length */
    int32_t n_added;
} outcome;

/* Runs the clauses up to `last`, for the result of that one. */
static tf_status run_until(const tf_calculation *work, int32_t last, outcome *out,
                           tf_error *error) {
    *out = (outcome){.fault = work->length};
    tf_expression e;
    tf_term result;
    tf_status status = build_until(work, last, &e, &result, &out->n_added, error);
    if (result.type) {
        out->column = tf_expression_run(&e, result, work->length, &out->fault, error);
        status = out->column ? TF_OK : error->status;
    }
    tf_expression_clear(&e);
    return status;
}

/* ---- Faults ---- */

static bool reads_scalar(const tf_calculation *work, int32_t at) {
    const tf_clause *clause = &work->clauses[at];
    return clause->operation == TF_READ_OPERAND &&
           work->operands[clause->arguments[0]].kind != TF_OPERAND_COLUMN;
}

/* Always fails, for a result that does not fit its type. */
static tf_status explain_result(tf_operation operation, const tf_type *type, int64_t row,
                                tf_error *error) {
    bool chooses = operation == TF_CLIP || operation == TF_FILL_NULL || operation == TF_IF_ELSE;
    if (chooses && tf_type_is_float(type->id))
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "'%s' would round the integer at row %" PRId64
                       " to a float; give it integers only, or multiply by 1.0 to allow that",
                       tf_operations[operation].symbol, row);
    if (type->id == TF_BOOL || tf_type_has_data(type->id))
        return TF_FAIL(error, TF_OVERFLOW_ERROR, "'%s' cannot hold the value at row %" PRId64,
                       tf_operations[operation].symbol, row);
    return TF_FAIL(error, TF_OVERFLOW_ERROR, "'%s' overflows %s at row %" PRId64 "; %s",
                   tf_operations[operation].symbol, tf_type_name(type->id), row,
                   tf_type_is_numeric(type->id) ? "use a wider type or a float"
                                                : "cast() to a coarser unit");
}

/* Always fails, for a clause that is the first to fault, with `failed` as its outcome. */
static tf_status explain(const tf_calculation *work, const tf_clause *clause, outcome failed,
                         tf_error *error) {
    tf_operation operation = (tf_operation)clause->operation;
    const tf_type *type = failed.column->type;
    if (tf_operations[operation].arity == 2) {
        outcome cause;
        int32_t argument = clause->arguments[operation != TF_CAST];
        /* A scalar in every row could be eight times the size of the column that it meets. */
        if (operation != TF_CAST && reads_scalar(work, argument)) {
            const tf_column *scalar = work->operands[work->clauses[argument].arguments[0]].column;
            TF_TRY(tf_explain_operator(operation, scalar, 0, failed.fault, error));
            return explain_result(operation, type, failed.fault, error);
        }
        TF_TRY(run_until(work, argument, &cause, error));
        assert(cause.column);
        tf_status status =
            operation == TF_CAST
                ? tf_explain_cast(cause.column, failed.fault, type, error)
                : tf_explain_operator(operation, cause.column, failed.fault, failed.fault, error);
        tf_column_release(cause.column);
        TF_TRY(status);
    }
    return explain_result(operation, type, failed.fault, error);
}

/* A program says which rows failed and not where, so this bisects. It takes over `failed`. */
static tf_status diagnose(const tf_calculation *work, outcome failed, tf_error *error) {
    tf_status status = TF_OK;
    int32_t good = -1, bad = failed.n_added - 1;
    while (status == TF_OK && good + 1 < bad) {
        int32_t middle = (good + bad) / 2;
        while (middle > good && reads_scalar(work, middle)) /* which cannot fault */
            middle--;
        if (middle == good) {
            good = (good + bad) / 2;
            continue;
        }
        outcome tried;
        status = run_until(work, middle, &tried, error);
        bool faults = status == TF_OK && tried.fault < work->length;
        tf_column_release(faults ? failed.column : tried.column);
        failed = faults ? tried : failed;
        *(faults ? &bad : &good) = middle;
    }
    if (status == TF_OK)
        status = explain(work, &work->clauses[bad], failed, error);
    tf_column_release(failed.column);
    return status;
}

/* Fails with `error`, which came after `n_added` clauses, unless a row fails in one of those. */
static tf_status refuse(const tf_calculation *work, int32_t n_added, tf_error *error) {
    if (error->status == TF_MEMORY_ERROR || error->status == TF_STOPPED || n_added == 0)
        return error->status;
    outcome earlier;
    TF_TRY(run_until(work, n_added - 1, &earlier, error));
    if (earlier.fault < work->length)
        return diagnose(work, earlier, error);
    tf_column_release(earlier.column);
    return error->status;
}

tf_status tf_calculate(const tf_calculation *calculation, tf_column **result, tf_error *error) {
    *result = NULL;
    tf_calculation work = *calculation;
    TF_TRY(verify(&work, error));
    TF_TRY(find_length(&work, error));
    outcome whole;
    if (run_until(&work, work.n_clauses - 1, &whole, error) != TF_OK)
        return refuse(&work, whole.n_added, error);
    if (whole.fault < work.length)
        return diagnose(&work, whole, error);
    *result = whole.column;
    return TF_OK;
}

tf_status tf_calculation_build(const tf_calculation *calculation, tf_expression *e, tf_term *result,
                               tf_error *error) {
    *e = (tf_expression){0};
    TF_TRY(verify(calculation, error));
    return build_until(calculation, calculation->n_clauses - 1, e, result, &(int32_t){0}, error);
}
