/*
 * From graph to program. Every row runs down the steps in order, so a value is live from its
 * step to its last user's, and one linear scan assigns the registers.
 */
#include "vm/program.h"

#include "vm/draft.h"

enum { ALIGNMENT = 64 };

/* Bytes for 64 lanes. A bit register is given room for a whole block, which keeps all aligned. */
static int32_t word_size(char class) {
    size_t lane = class == 't' ? sizeof(tf_text) : sizeof(tf_scalar);
    return (int32_t)(class == 'b' ? TF_BLOCK_WORDS * sizeof(uint64_t) : 64 * lane);
}

/* A node reads its arguments, then its mask. */
static tf_value operand(const tf_node *node, int k) {
    return k < node->n_arguments ? node->arguments[k] : node->mask;
}

static void use(tf_draft *used, tf_value user) {
    if (used->n_users++ == 0)
        used->last_user = user;
}

static void find_users(tf_draft *drafts, int32_t count) {
    for (tf_value at = 0; at < count; at++) {
        drafts[at].n_users = 0;
        drafts[at].last_user = TF_NONE;
    }
    use(&drafts[TF_ALL_ROWS], count);
    for (tf_value at = count - 1; at > TF_ALL_ROWS; at--) {
        tf_draft *draft = &drafts[at];
        tf_effect effect = tf_info(&draft->node)->effect;
        if (draft->n_users == 0 && effect != TF_FAULTS && effect != TF_STORES)
            continue;
        if (draft->n_users == 0)
            draft->last_user = at;
        for (int k = 0; k <= draft->node.n_arguments; k++)
            use(&drafts[operand(&draft->node, k)], at);
        if (draft->onto != TF_NONE)
            use(&drafts[draft->onto], at);
    }
}

static bool is_live_constant(const tf_draft *draft) {
    return draft->last_user != TF_NONE && tf_info(&draft->node)->effect == TF_CONSTANT;
}

static tf_step *add_step(tf_program *program, tf_draft *drafts, tf_value at) {
    drafts[at].renamed = program->n_steps++;
    tf_step *step = &program->steps[drafts[at].renamed];
    *step = (tf_step){.node = drafts[at].node, .blends = drafts[at].onto != TF_NONE};
    step->node.mask = drafts[step->node.mask].renamed;
    for (int k = 0; k < step->node.n_arguments; k++) {
        step->node.arguments[k] = drafts[step->node.arguments[k]].renamed;
        bool is_wide = step->node.arguments[k] >= program->n_constants &&
                       tf_info(&program->steps[step->node.arguments[k]].node)->result != 'b';
        step->strides[k] = is_wide ? 64 : 0;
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

static void add_constants(tf_program *program, tf_draft *drafts, int32_t count) {
    int32_t home = 0;
    for (tf_value at = 0; at < count; at++) {
        if (!is_live_constant(&drafts[at]))
            continue;
        add_step(program, drafts, at)->home = home;
        broadcast(&drafts[at].node, program->constants + home);
        home += word_size(tf_info(&drafts[at].node)->result);
    }
    program->n_constants = program->n_steps;
}

/*
 * Each class has its own registers, though ints and floats are the same size: an int left in an
 * idle lane would read as a subnormal float, on which some processors are very slow.
 */
typedef struct {
    tf_program *program;
    tf_draft *drafts;
    tf_value free[4]; /* for each class, the last value whose register was given up */
} allocator;

static tf_value *free_list(allocator *registers, char class) {
    return &registers->free[class == 'b' ? 0 : class == 'i' ? 1 : class == 'f' ? 2 : 3];
}

static int32_t take_register(allocator *registers, const tf_draft *draft) {
    tf_program *program = registers->program;
    char class = tf_info(&draft->node)->result;
    tf_value *list = free_list(registers, class), previous = draft->onto;
    if (previous == TF_NONE && *list != TF_NONE) {
        previous = *list;
        *list = registers->drafts[previous].next_free;
    }
    if (previous != TF_NONE)
        return program->steps[registers->drafts[previous].renamed].home;
    program->scratch_per_word += word_size(class);
    return program->scratch_per_word - word_size(class);
}

static void free_if_last(allocator *registers, tf_value value, tf_value user) {
    tf_draft *draft = &registers->drafts[value];
    const tf_opcode_info *info = tf_info(&draft->node);
    if (draft->last_user != user || info->effect == TF_CONSTANT || !info->result)
        return;
    tf_value *list = free_list(registers, info->result);
    draft->last_user = TF_NONE; /* a node may read it twice */
    draft->next_free = *list;
    *list = value;
}

static void add_instructions(tf_program *program, tf_draft *drafts, int32_t count) {
    allocator registers = {program, drafts, {TF_NONE, TF_NONE, TF_NONE, TF_NONE}};
    for (tf_value at = 0; at < count; at++) {
        const tf_node *node = &drafts[at].node;
        if (drafts[at].last_user == TF_NONE || is_live_constant(&drafts[at]))
            continue;
        tf_step *step = add_step(program, drafts, at);
        if (node->op == TF_OP_STORE_VALID)
            program->outputs[node->immediate.scalar.i].nullable = true;
        if (tf_info(node)->signature[0] == '*' && node->immediate.host->serial)
            program->serial = true;

        /* The result is placed before the operands are freed: loops assume no overlap. */
        if (tf_info(node)->result)
            step->home = take_register(&registers, &drafts[at]);
        for (int k = 0; k <= node->n_arguments; k++)
            free_if_last(&registers, operand(node, k), at);
        free_if_last(&registers, at, at);
    }
}

static bool loads_numbers(const tf_step *step) {
    return step->node.op == TF_OP_LOAD_INT || step->node.op == TF_OP_LOAD_FLOAT;
}

static bool loops_over_numbers(const tf_step *step) {
    const char *signature = tf_info(&step->node)->signature;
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
        tf_type_id type = graph->inputs[input];
        /* 64 values fill as many lines as one has bytes. */
        int lines = type > TF_DATE ? 8 : tf_type_plain(type)->width, parts = 1;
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
static tf_program *allocate(const tf_graph *graph, const tf_draft *drafts, tf_error *error) {
    int64_t n_steps = 0, constant_bytes = 0;
    for (tf_value at = 0; at < graph->n_nodes; at++) {
        n_steps += drafts[at].last_user != TF_NONE;
        if (is_live_constant(&drafts[at]))
            constant_bytes += word_size(tf_info(&drafts[at].node)->result);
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
    int32_t count = graph->n_nodes;
    tf_draft *drafts = tf_alloc(count, sizeof *drafts, error);
    if (!drafts)
        return NULL;
    for (tf_value at = 0; at < count; at++)
        drafts[at] = (tf_draft){.node = graph->nodes[at], .onto = TF_NONE};
    find_users(drafts, count);
    tf_draft_fuse(drafts, count);
    find_users(drafts, count);
    tf_program *program = allocate(graph, drafts, error);
    if (program) {
        add_constants(program, drafts, count);
        add_instructions(program, drafts, count);
        share_prefetching(program, graph);
    }
    tf_free(drafts);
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
