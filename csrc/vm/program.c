/*
 * From drafts to program. Every row runs down the steps in order, so a value is live from its
 * step to its last user's, and one linear scan assigns the registers. One that a loop reads from
 * outside keeps its register for good.
 */
#include "vm/program.h"

#include "vm/draft.h"

enum { ALIGNMENT = 64 };

/* Bytes for 64 lanes. A bit register is given room for a whole block, which keeps all aligned. */
static int32_t word_size(char class) {
    size_t lane = tf_is_view(class) ? sizeof(tf_cell) : sizeof(tf_scalar);
    return (int32_t)(class == 'b' ? TF_BLOCK_WORDS * sizeof(uint64_t) : 64 * lane);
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

/* A text's bytes follow its word, with their slack. */
static int64_t constant_size(const tf_node *node) {
    int64_t bytes = node->op == TF_OP_CONST_TEXT ? node->immediate.text.size + TF_TEXT_SLACK : 0;
    return word_size(tf_info(node)->result) + tf_pieces(bytes, ALIGNMENT) * ALIGNMENT;
}

static void broadcast(const tf_node *node, void *word) {
    int fill = node->op == TF_OP_CONST_BIT && node->immediate.scalar.i ? 0xff : 0;
    memset(word, fill, (size_t)constant_size(node));
    if (node->op == TF_OP_CONST_TEXT) {
        tf_text text = node->immediate.text;
        char *copy = (char *)word + word_size('t');
        if (text.size)
            memcpy(copy, text.bytes, (size_t)text.size);
        for (int lane = 0; lane < 64; lane++)
            ((tf_text *)word)[lane] = (tf_text){copy, text.size};
    } else if (node->op == TF_OP_CONST_INT || node->op == TF_OP_CONST_FLOAT) {
        for (int lane = 0; lane < 64; lane++)
            ((uint64_t *)word)[lane] = node->immediate.scalar.u;
    }
}

static void add_constants(tf_program *program, tf_draft *drafts, int32_t count) {
    int64_t home = 0;
    for (tf_value at = 0; at < count; at++) {
        if (!is_live_constant(&drafts[at]))
            continue;
        add_step(program, drafts, at)->home = home;
        broadcast(&drafts[at].node, program->constants + home);
        home += constant_size(&drafts[at].node);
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

static int64_t take_register(allocator *registers, const tf_draft *draft) {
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

static void note_needs(tf_program *program, const tf_node *node) {
    const tf_opcode_info *info = tf_info(node);
    if (node->op == TF_OP_STORE_VALID)
        program->outputs[node->immediate.scalar.i].nullable = true;
    if (info->signature[0] == '*' && node->immediate.host->serial)
        program->serial = true;
    program->has_sinks |= info->effect == TF_STORES && tf_is_view(info->signature[0]);
    if (program->has_sinks || node->op == TF_OP_LOOP || tf_opcode_is_rowwise(node->op))
        program->task_rows = TF_SHORT_TASK_ROWS;
}

static void hoist(allocator *registers, tf_value loop) {
    tf_draft *drafts = registers->drafts;
    for (tf_value at = loop; drafts[at].node.op != TF_OP_REPEAT || drafts[at].loop != loop; at++)
        if (drafts[at].live && tf_node_is_hoisted(&drafts[at].node))
            add_step(registers->program, drafts, at)->home = take_register(registers, &drafts[at]);
}

static void add_instructions(tf_program *program, tf_draft *drafts, int32_t count) {
    allocator registers = {program, drafts, {TF_NONE, TF_NONE, TF_NONE, TF_NONE}};
    int depth = 0;
    for (tf_value at = 0; at < count; at++) {
        const tf_node *node = &drafts[at].node;
        if (drafts[at].last_user == TF_NONE || is_live_constant(&drafts[at]) ||
            (depth > 0 && tf_node_is_hoisted(node)))
            continue;
        if (node->op == TF_OP_LOOP && depth++ == 0)
            hoist(&registers, at);
        depth -= node->op == TF_OP_REPEAT;
        tf_step *step = add_step(program, drafts, at);
        note_needs(program, node);
        if (node->op == TF_OP_REPEAT) { /* each end of a loop is told where the other is */
            tf_value start = drafts[drafts[at].loop].renamed;
            step->node.immediate.scalar.i = start;
            program->steps[start].node.immediate.scalar.i = drafts[at].renamed;
        }

        /* The result is placed before the operands are freed: loops assume no overlap. */
        if (tf_info(node)->result)
            step->home = take_register(&registers, &drafts[at]);
        for (int k = 0; k <= node->n_arguments; k++)
            free_if_last(&registers, tf_node_operand(node, k), at);
        free_if_last(&registers, at, at);
    }
}

static bool loads_numbers(const tf_step *step) {
    return step->node.op == TF_OP_LOAD_INT || step->node.op == TF_OP_LOAD_FLOAT;
}

static bool loops_over_numbers(const tf_step *step) {
    const char *signature = tf_info(&step->node)->signature;
    return strcspn(signature, "if") < (size_t)step->node.n_arguments &&
           step->node.op < TF_OP_HOST_INT && tf_info(&step->node)->effect != TF_CARRIES;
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
            constant_bytes += constant_size(&drafts[at].node);
    }
    tf_program *program = NULL;
    int64_t head = (int64_t)(sizeof *program + (size_t)graph->n_outputs * sizeof *program->outputs);
    int64_t step_bytes = n_steps * (int64_t)sizeof(tf_step);
    program = tf_alloc(1, head + step_bytes + ALIGNMENT + constant_bytes, error);
    if (!program)
        return NULL;
    char *constants = (char *)program + head + step_bytes;
    *program = (tf_program){.n_outputs = graph->n_outputs,
                            .task_rows = TF_TASK_ROWS,
                            .steps = (tf_step *)((char *)program + head),
                            .constants = constants + -(uintptr_t)constants % ALIGNMENT};
    for (int i = 0; i < graph->n_outputs; i++) {
        program->outputs[i].type = tf_type_retain(graph->outputs[i]);
        program->outputs[i].nullable = false;
    }
    return program;
}

tf_program *tf_program_new(const tf_graph *graph, tf_error *error) {
    if (tf_graph_verify(graph, error) != TF_OK)
        return NULL;
    int32_t count = graph->n_nodes;
    tf_draft *drafts = tf_drafts_new(graph, error);
    if (!drafts)
        return NULL;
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
    for (int i = 0; program && i < program->n_outputs; i++)
        tf_type_release(program->outputs[i].type);
    tf_free(program);
}
