/*
 * From graph to program. Every row runs down the steps in order, so a value is live from its
 * step to its last user's, and one linear scan assigns the registers.
 */
#include "vm/program.h"

enum { ALIGNMENT = 64, NONE = -1 };

typedef struct {
    tf_value last_user; /* NONE for a dead node */
    tf_value step;
    tf_value next_free; /* links the nodes whose registers are free again */
} node_use;

static const tf_opcode_info *info(const tf_node *node) {
    return &tf_opcodes[node->op];
}

/* Bytes for 64 lanes. A bit register is given room for a whole block, which keeps all aligned. */
static int32_t word_size(char class) {
    return class == 'b'   ? TF_BLOCK_WORDS * sizeof(uint64_t)
           : class == 't' ? 64 * sizeof(tf_text)
                          : 64 * sizeof(tf_scalar);
}

/* A node reads its arguments, then its mask. */
static tf_value operand(const tf_node *node, int k) {
    return k < node->n_arguments ? node->arguments[k] : node->mask;
}

static void find_last_users(const tf_graph *graph, node_use *uses) {
    for (tf_value at = 0; at < graph->n_nodes; at++)
        uses[at] = (node_use){NONE, NONE, NONE};
    for (tf_value at = graph->n_nodes - 1; at >= 0; at--) {
        const tf_node *node = &graph->nodes[at];
        bool acts = info(node)->effect == TF_FAULTS || info(node)->effect == TF_STORES;
        if (uses[at].last_user == NONE && acts)
            uses[at].last_user = at;
        for (int k = 0; uses[at].last_user != NONE && k <= node->n_arguments; k++)
            if (uses[operand(node, k)].last_user == NONE)
                uses[operand(node, k)].last_user = at;
    }
}

static tf_step *add_step(tf_program *program, const tf_graph *graph, node_use *uses, tf_value at) {
    uses[at].step = program->n_steps++;
    tf_step *step = &program->steps[uses[at].step];
    *step = (tf_step){.node = graph->nodes[at]};
    step->node.mask = uses[step->node.mask].step;
    for (int k = 0; k < step->node.n_arguments; k++) {
        step->node.arguments[k] = uses[step->node.arguments[k]].step;
        step->strides[k] = step->node.arguments[k] < program->n_constants ? 0 : 64;
    }
    return step;
}

static void broadcast(const tf_node *node, void *word) {
    if (node->op == TF_OP_CONST_BIT)
        memset(word, node->immediate.scalar.i ? 0xff : 0, (size_t)word_size('b'));
    else if (node->op == TF_OP_CONST_TEXT)
        for (int lane = 0; lane < 64; lane++)
            ((tf_text *)word)[lane] = node->immediate.text;
    else
        for (int lane = 0; lane < 64; lane++)
            ((uint64_t *)word)[lane] = node->immediate.scalar.u;
}

static void add_constants(tf_program *program, const tf_graph *graph, node_use *uses) {
    int32_t home = 0;
    for (tf_value at = 0; at < graph->n_nodes; at++) {
        const tf_node *node = &graph->nodes[at];
        if (uses[at].last_user == NONE || info(node)->effect != TF_CONSTANT)
            continue;
        add_step(program, graph, uses, at)->home = home;
        broadcast(node, program->constants + home);
        home += word_size(info(node)->result);
    }
    program->n_constants = program->n_steps;
}

/*
 * Each class has its own registers, though ints and floats are the same size: an int left in an
 * idle lane would read as a subnormal float, on which some processors are very slow.
 */
static tf_value *free_list(tf_value lists[4], char class) {
    return &lists[class == 'b' ? 0 : class == 'i' ? 1 : class == 'f' ? 2 : 3];
}

static void add_instructions(tf_program *program, const tf_graph *graph, node_use *uses) {
    tf_value lists[4] = {NONE, NONE, NONE, NONE};
    for (tf_value at = 0; at < graph->n_nodes; at++) {
        const tf_node *node = &graph->nodes[at];
        if (uses[at].last_user == NONE || info(node)->effect == TF_CONSTANT)
            continue;
        tf_step *step = add_step(program, graph, uses, at);
        if (node->op == TF_OP_STORE_VALID)
            program->outputs[node->immediate.scalar.i].nullable = true;
        if (info(node)->signature[0] == '*' && node->immediate.host->serial)
            program->serial = true;

        /* The result is placed before the operands are freed: loops assume no overlap. */
        tf_value *list = free_list(lists, info(node)->result);
        if (info(node)->result && *list != NONE) {
            step->home = program->steps[uses[*list].step].home;
            *list = uses[*list].next_free;
        } else if (info(node)->result) {
            step->home = program->scratch_per_word;
            program->scratch_per_word += word_size(info(node)->result);
        }
        for (int k = -1; k <= node->n_arguments; k++) {
            tf_value value = k < 0 ? at : operand(node, k);
            char class = info(&graph->nodes[value])->result;
            if (uses[value].last_user != at || uses[value].step < program->n_constants || !class)
                continue;
            list = free_list(lists, class);
            uses[value] = (node_use){NONE, uses[value].step, *list};
            *list = value;
        }
    }
}

static bool loads_numbers(const tf_step *step) {
    return step->node.op == TF_OP_LOAD_INT || step->node.op == TF_OP_LOAD_FLOAT;
}

static bool loops_over_numbers(const tf_step *step) {
    const char *signature = info(&step->node)->signature;
    return strcspn(signature, "if") < (size_t)step->node.n_arguments && signature[0] != '*';
}

/*
 * A block is read, computed on and written in turn, so left alone the memory bus would idle
 * through the computing. Instead the steps that loop over numbers share out the prefetching of
 * the next block's inputs, a line or two for each word, which is too little to stall them.
 */
static void share_prefetching(tf_program *program, const tf_graph *graph) {
    tf_step *first = program->steps + program->n_constants,
            *end = program->steps + program->n_steps;
    int n_loads = 0, n_loops = 0;
    for (const tf_step *step = first; step < end; step++) {
        n_loads += loads_numbers(step);
        n_loops += loops_over_numbers(step);
    }
    tf_step *next = first;
    for (const tf_step *load = first; load < end; load++) {
        if (!loads_numbers(load))
            continue;
        int32_t input = (int32_t)load->node.immediate.scalar.i;
        int lines =
                (graph->inputs[input] > TF_DATE ? 8 : tf_type_plain(graph->inputs[input])->width),
            parts = 1; /* 64 rows are `width` lines */
        while (2 * parts <= lines && 2 * parts * n_loads <= n_loops)
            parts *= 2;
        for (int part = 0; part < parts && next < end; next++) {
            if (!loops_over_numbers(next))
                continue;
            next->ahead.input = input;
            next->ahead.part = (uint8_t)part++;
            next->ahead.lines_per_word = (uint8_t)(lines / parts);
        }
    }
}

/* One block: | program | outputs | steps | up to 63 bytes to align | constants | */
static tf_program *allocate(const tf_graph *graph, const node_use *uses, tf_error *error) {
    int64_t n_steps = 0, constant_bytes = 0;
    for (tf_value at = 0; at < graph->n_nodes; at++) {
        n_steps += uses[at].last_user != NONE;
        if (uses[at].last_user != NONE && info(&graph->nodes[at])->effect == TF_CONSTANT)
            constant_bytes += word_size(info(&graph->nodes[at])->result);
    }
    tf_program *program = NULL;
    int64_t head = (int64_t)(sizeof *program + (size_t)graph->n_outputs * sizeof *program->outputs);
    int64_t step_bytes = n_steps * (int64_t)sizeof(tf_step);
    program = tf_alloc(1, head + step_bytes + ALIGNMENT + constant_bytes, error);
    if (!program)
        return NULL;
    char *constants = (char *)program + head + step_bytes;
    *program = (tf_program){.n_outputs = graph->n_outputs,
                            .steps = (tf_step *)((char *)program + head),
                            .constants = constants + -(uintptr_t)constants % ALIGNMENT};
    for (int i = 0; i < graph->n_outputs; i++) {
        program->outputs[i].type = graph->outputs[i];
        program->outputs[i].nullable = false;
    }
    return program;
}

tf_program *tf_program_new(const tf_graph *graph, tf_error *error) {
    if (tf_graph_verify(graph, error) != TF_OK)
        return NULL;
    node_use *uses = tf_alloc(graph->n_nodes, sizeof *uses, error);
    if (!uses)
        return NULL;
    find_last_users(graph, uses);
    uses[TF_ALL_ROWS].last_user = graph->n_nodes;
    tf_program *program = allocate(graph, uses, error);
    if (program) {
        add_constants(program, graph, uses);
        add_instructions(program, graph, uses);
        share_prefetching(program, graph);
    }
    tf_free(uses);
    return program;
}

void tf_program_free(tf_program *program) {
    tf_free(program);
}

tf_column *tf_program_new_output(const tf_program *program, int index, int64_t length,
                                 tf_error *error) {
    const tf_type *type = tf_type_plain(program->outputs[index].type);
    bool nullable = program->outputs[index].nullable;
    tf_column *column = tf_column_new(type, length, error);
    if (!column)
        return NULL;
    column->values = type->width ? tf_buffer_new(length, type->width, error)
                                 : tf_buffer_new(tf_bits_words(length), 8, error);
    if (column->values && nullable)
        column->validity = tf_buffer_new(tf_bits_words(length), 8, error);
    if (column->values && (column->validity || !nullable))
        return column;
    tf_column_release(column);
    return NULL;
}

void tf_program_seal_output(tf_column *output) {
    tf_buffer *validity = output->validity;
    output->validity = NULL;
    tf_column_set_validity(output, validity);
}
