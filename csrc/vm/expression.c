#include "vm/expression.h"

#include "vm/numbers.h"

enum { MOST_NODES_A_TERM = 96 };

static tf_value add_node(tf_expression *e, tf_node node) {
    assert(e->n_nodes < e->capacity);
    e->nodes[e->n_nodes] = node;
    return e->n_nodes++;
}

static tf_value add_leaf(tf_expression *e, tf_opcode op, int64_t immediate) {
    return add_node(e, (tf_node){.op = op, .immediate.scalar.i = immediate});
}

/* One block: | inputs | sources | types | input types | */
tf_status tf_expression_init(tf_expression *e, int32_t n_terms, tf_error *error) {
    *e = (tf_expression){0};
    e->inputs = (tf_column **)tf_alloc(n_terms, 3 * sizeof(void *) + sizeof(tf_type_id), error);
    TF_TRY(e->inputs ? tf_expression_reserve(e, error) : TF_MEMORY_ERROR);
    e->sources = (const tf_operand **)(e->inputs + n_terms);
    e->types = (const tf_type **)(e->sources + n_terms);
    e->input_types = (tf_type_id *)(e->types + n_terms);
    e->mask = add_leaf(e, TF_OP_CONST_BIT, 1);
    add_leaf(e, TF_OP_CONST_BIT, 0);
    return TF_OK;
}

void tf_expression_clear(tf_expression *e) {
    while (e->n_types > 0)
        tf_type_release(e->types[--e->n_types]);
    tf_free((void *)e->inputs);
    tf_free(e->nodes);
}

tf_status tf_expression_reserve(tf_expression *e, tf_error *error) {
    int32_t needed = e->n_nodes + MOST_NODES_A_TERM;
    if (needed <= e->capacity)
        return TF_OK;
    if (needed > TF_MOST_NODES)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "the expression is too large for one program; assign parts of it first, "
                       "so that each has at most %d instructions",
                       TF_MOST_NODES);
    int32_t capacity = (int32_t)tf_min(2 * (int64_t)needed, TF_MOST_NODES);
    tf_node *nodes = tf_realloc(e->nodes, capacity, sizeof *nodes, error);
    if (!nodes)
        return TF_MEMORY_ERROR;
    e->nodes = nodes;
    e->capacity = capacity;
    return TF_OK;
}

const tf_type *tf_expression_keep(tf_expression *e, const tf_type *type) {
    e->types[e->n_types++] = type;
    return type;
}

/* ---- Nodes ---- */

/* The CONST_, LOAD_ and STORE_ opcodes each come in the order bit, int, float, text. */
static tf_opcode for_type(tf_opcode for_bits, tf_type_id id) {
    int class = id == TF_BOOL ? 0 : tf_type_is_float(id) ? 2 : tf_type_has_data(id) ? 3 : 1;
    return (tf_opcode)(for_bits + class);
}

tf_value tf_emit3(tf_expression *e, tf_opcode op, tf_value a, tf_value b, tf_value c) {
    int count = (a != TF_NO_VALUE) + (b != TF_NO_VALUE) + (c != TF_NO_VALUE);
    return add_node(
        e, (tf_node){.op = op, .mask = e->mask, .n_arguments = count, .arguments = {a, b, c}});
}

tf_value tf_emit_int(tf_expression *e, int64_t value) {
    return add_leaf(e, TF_OP_CONST_INT, value);
}

tf_value tf_emit_float(tf_expression *e, double value) {
    return add_node(e, (tf_node){.op = TF_OP_CONST_FLOAT, .immediate.scalar.f = value});
}

tf_value tf_emit_text(tf_expression *e, const char *text) {
    return add_node(
        e, (tf_node){.op = TF_OP_CONST_TEXT, .immediate.text = {text, (int64_t)strlen(text)}});
}

tf_value tf_emit_and(tf_expression *e, tf_value a, tf_value b) {
    if (a == TF_ALL_ROWS || b == TF_NO_ROWS || a == b)
        return b;
    return b == TF_ALL_ROWS || a == TF_NO_ROWS ? a : tf_emit2(e, TF_OP_BIT_AND, a, b);
}

tf_value tf_emit_and_not(tf_expression *e, tf_value a, tf_value b) {
    if (a == TF_NO_ROWS || b == TF_ALL_ROWS || a == b)
        return TF_NO_ROWS;
    return b == TF_NO_ROWS ? a : tf_emit2(e, TF_OP_BIT_AND_NOT, a, b);
}

tf_value tf_emit_or(tf_expression *e, tf_value a, tf_value b) {
    if (a == TF_NO_ROWS || b == TF_ALL_ROWS || a == b)
        return b;
    return b == TF_NO_ROWS || a == TF_ALL_ROWS ? a : tf_emit2(e, TF_OP_BIT_OR, a, b);
}

tf_value tf_emit_select(tf_expression *e, tf_type_id type, tf_value a, tf_value b,
                        tf_value condition) {
    if (condition == TF_ALL_ROWS || a == b)
        return a;
    if (condition == TF_NO_ROWS)
        return b;
    if (type == TF_BOOL) {
        tf_value from_a = tf_emit_and(e, a, condition);
        return tf_emit_or(e, from_a, tf_emit_and_not(e, b, condition));
    }
    tf_opcode op = tf_type_is_float(type)   ? TF_OP_SELECT_FLOAT
                   : tf_type_has_data(type) ? TF_OP_SELECT_TEXT
                                            : TF_OP_SELECT_INT;
    return tf_emit3(e, op, a, b, condition);
}

void tf_emit_require(tf_expression *e, tf_value bit) {
    add_node(e, (tf_node){.op = TF_OP_HAND_BACK, .mask = tf_emit_and_not(e, e->mask, bit)});
}

/* As INT_FIT takes it: the least value of a signed type, and the greatest of an unsigned one. */
static int64_t bound_of(tf_type_id type) {
    int bits = 8 * tf_type_plain(type)->width;
    return (int64_t)(tf_type_is_unsigned(type) ? tf_bits_low(bits) : ~tf_bits_low(bits - 1));
}

static bool is_narrow(tf_type_id type) {
    return (tf_type_is_integer(type) || type == TF_DATE) && tf_type_plain(type)->width < 8;
}

tf_value tf_emit_fit(tf_expression *e, tf_type_id type, tf_value value) {
    if (!is_narrow(type))
        return value;
    return tf_emit2(e, TF_OP_INT_FIT, value, tf_emit_int(e, bound_of(type)));
}

/* ---- Terms ---- */

static tf_value add_scalar(tf_expression *e, const tf_column *column) {
    tf_type_id id = column->type->id;
    if (id == TF_BOOL)
        return tf_bits_get(tf_buffer_host(column->values), column->offset) ? TF_ALL_ROWS
                                                                           : TF_NO_ROWS;
    tf_node node = {.op = for_type(TF_OP_CONST_BIT, id)};
    if (tf_type_has_data(id)) {
        const int64_t *offsets = tf_column_offsets(column);
        const char *bytes = tf_buffer_host(column->data);
        node.immediate.text = (tf_text){bytes + offsets[0], offsets[1] - offsets[0]};
    } else {
        node.immediate.scalar = tf_number_get(id, tf_column_values(column), 0);
    }
    return add_node(e, node);
}

tf_term tf_expression_read(tf_expression *e, const tf_operand *operand) {
    tf_column *column = operand->column;
    tf_type_id id = column->type->id;
    bool has_values = id != TF_NULL && tf_expression_holds(column->type);
    tf_term term = {column->type, TF_NO_VALUE, TF_ALL_ROWS, operand};
    if (operand->kind != TF_OPERAND_COLUMN || id == TF_NULL) {
        term.value = has_values ? add_scalar(e, column) : TF_NO_VALUE;
        term.valid = column->null_count || id == TF_NULL ? TF_NO_ROWS : TF_ALL_ROWS;
        return term;
    }
    int input = e->n_inputs++;
    e->inputs[input] = column;
    e->sources[input] = operand;
    e->input_types[input] = id;
    if (has_values)
        term.value = add_leaf(e, for_type(TF_OP_LOAD_BIT, id), input);
    if (column->null_count)
        term.valid = add_leaf(e, TF_OP_LOAD_VALID, input);
    return term;
}

tf_term tf_expression_assume(tf_expression *e, tf_term term, const tf_type *type) {
    if (term.type->id != TF_NULL || type->id == TF_NULL)
        return term;
    tf_node zero = {.op = for_type(TF_OP_CONST_BIT, type->id), .immediate.text = {NULL, 0}};
    return (tf_term){type, add_node(e, zero), TF_NO_ROWS, NULL};
}

tf_value tf_expression_widen(tf_expression *e, tf_term term, tf_type_id type) {
    tf_type_id from = term.type->id;
    tf_value value = term.value;
    if (from == type)
        return value;
    if (from == TF_BOOL) {
        tf_value one = tf_emit_int(e, 1);
        value = tf_emit_select(e, TF_INT64, one, tf_emit_int(e, 0), value);
    }
    if (!tf_type_is_float(type))
        return value;
    if (tf_opcodes[e->nodes[value].op].effect == TF_CONSTANT) {
        tf_scalar x = e->nodes[value].immediate.scalar;
        double wide = tf_type_is_float(from) ? x.f : from == TF_UINT64 ? (double)x.u : (double)x.i;
        return tf_emit_float(e, type == TF_FLOAT32 ? (float)wide : wide);
    }
    if (!tf_type_is_float(from))
        value = tf_emit1(e, from == TF_UINT64 ? TF_OP_UINT_TO_FLOAT : TF_OP_INT_TO_FLOAT, value);
    return type == TF_FLOAT32 ? tf_emit1(e, TF_OP_FLOAT_NARROW, value) : value;
}

/* ---- Running ---- */

tf_status tf_expression_store(tf_expression *e, tf_term term, tf_error *error) {
    TF_TRY(tf_expression_reserve(e, error));
    tf_type_id id = term.type->id;
    tf_value value = term.value, rows = tf_emit_and(e, e->mask, term.valid);
    const tf_node *last = &e->nodes[e->n_nodes - 1];
    if (value == e->n_nodes - 1 && last->op == TF_OP_INT_FIT && last->mask == rows &&
        is_narrow(id) && e->nodes[last->arguments[1]].immediate.scalar.i == bound_of(id)) {
        value = last->arguments[0]; /* the store checks the same */
        e->n_nodes--;
    }
    e->mask = rows;
    tf_emit1(e, for_type(TF_OP_STORE_BIT, id), value);
    if (rows != TF_ALL_ROWS)
        tf_emit1(e, TF_OP_STORE_VALID, TF_NO_VALUE);
    return TF_OK;
}

bool tf_expression_may_fault(const tf_expression *e) {
    for (tf_value at = 0; at < e->n_nodes; at++)
        if (tf_opcodes[e->nodes[at].op].effect == TF_FAULTS)
            return true;
    return false;
}

/* Numbers take one run. Texts take one for each set of sinks, and end at the first fault. */
static tf_status run_program(tf_run run, int64_t length, int64_t *fault, tf_error *error) {
    const tf_program *program = run.program;
    int64_t wave = length;
    if (program->has_sinks) {
        wave = tf_min(length, (int64_t)TF_RUN_TASKS * program->task_rows);
        run.sinks = tf_sinks_new(TF_RUN_TASKS, wave, error);
        TF_TRY(run.sinks ? TF_OK : TF_MEMORY_ERROR);
    }
    run.handed_back = tf_alloc(tf_bits_words(wave), sizeof *run.handed_back, error);
    tf_status status = run.handed_back ? TF_OK : TF_MEMORY_ERROR;
    for (*fault = 0; status == TF_OK && *fault == run.end && run.end < length;) {
        run.start = run.end;
        run.end = tf_min(run.start + wave, length);
        status = tf_program_run(&run, error);
        if (status == TF_OK)
            *fault = run.start + tf_bits_find(run.handed_back, 0, run.end - run.start);
    }
    tf_free(run.handed_back);
    if (run.sinks)
        tf_sinks_free(run.sinks, TF_RUN_TASKS);
    return status;
}

/* Without a type for its output, a program only looks for faults. */
static tf_program *new_program(const tf_expression *e, const tf_type *type, tf_error *error) {
    tf_graph graph = {e->nodes, e->n_nodes, e->input_types, e->n_inputs, &type, type != NULL, 0};
    return tf_program_new(&graph, error);
}

tf_program *tf_expression_compile(tf_expression *e, tf_term term, tf_error *error) {
    if (tf_expression_store(e, term, error) != TF_OK)
        return NULL;
    /* Sinks know only of strings, whose layout binaries share. */
    return new_program(e, term.type->id == TF_BINARY ? tf_type_plain(TF_STRING) : term.type, error);
}

tf_column *tf_expression_launch(const tf_program *program, tf_column *const *inputs,
                                const tf_type *type, int64_t length, int64_t *fault,
                                tf_error *error) {
    tf_column *result = tf_program_new_output(program, 0, length, error);
    if (!result)
        return NULL;
    tf_run run = {.program = program, .inputs = inputs, .outputs = &result};
    result = tf_column_or_release(result, run_program(run, length, fault, error));
    if (result) {
        tf_program_seal_output(result);
        result->type = type;
    }
    return result;
}

static tf_status find_fault(const tf_expression *e, int64_t length, int64_t *fault,
                            tf_error *error) {
    if (!tf_expression_may_fault(e))
        return TF_OK;
    tf_program *program = new_program(e, NULL, error);
    tf_run run = {.program = program, .inputs = e->inputs};
    tf_status status = program ? run_program(run, length, fault, error) : error->status;
    tf_program_free(program);
    return status;
}

tf_column *tf_expression_run(tf_expression *e, tf_term term, int64_t length, int64_t *fault,
                             tf_error *error) {
    *fault = length;
    if (tf_term_is_computed(term)) {
        tf_program *program = tf_expression_compile(e, term, error);
        tf_column *result =
            program ? tf_expression_launch(program, e->inputs, term.type, length, fault, error)
                    : NULL;
        tf_program_free(program);
        return result;
    }
    tf_column *result = term.operand && !tf_term_is_scalar(term)
                            ? tf_column_retain(term.operand->column)
                            : tf_column_nulls(term.type, length, error);
    return result ? tf_column_or_release(result, find_fault(e, length, fault, error)) : NULL;
}
