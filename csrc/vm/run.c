/* The executor: rows are cut into tasks for the pool, and tasks into blocks for the kernels. */
#include "base/clock.h"
#include "base/pool.h"
#include "base/stream.h"
#include "vm/control.h"

enum {
    PREFETCH_ROWS = 1 << 17,  /* shorter columns are probably cached */
    STACK_SCRATCH = 32 << 10, /* most programs need no more, and so allocate nothing */
    ARENA_BUDGET = 256 << 20, /* for a block; rows that need more are handed back */
};

/* In seconds: how long a block may loop, and a run that may stop early goes on starting tasks. */
static const double BLOCK_PATIENCE = 0.25, RUN_PATIENCE = 0.1;

typedef struct {
    const tf_run *run;
    tf_kernel *const *kernels;
    double deadline;         /* 0 for none */
    _Atomic int64_t n_tasks; /* cut to the first that was not started in time */
    atomic_bool failed;
    tf_error *error;         /* written by the task that sets `failed` */
    tf_arena_spares *spares; /* NULL for a single task */
} execution;

bool tf_block_is_overdue(tf_block *block) {
    if (block->overdue)
        return true;
    double now = tf_clock_now();
    if (block->deadline == 0)
        block->deadline = now + BLOCK_PATIENCE;
    block->overdue = now > block->deadline;
    return block->overdue;
}

static void run_block(tf_block *block, tf_kernel *const *kernels, int64_t start, int n_rows) {
    const tf_run *run = block->run;
    const tf_program *program = run->program;
    block->start = start;
    block->n_rows = n_rows;
    block->n_words = (int)tf_bits_words(n_rows);
    block->deadline = 0;
    block->lonely_turns = 0;
    for (int w = 0; w < block->n_words; w++)
        block->live[w] = tf_bits_low(n_rows - 64 * w);
    tf_arena_reset(&block->arena);
    block->notes = NULL;

    int64_t next = start + TF_BLOCK_ROWS;
    bool more = run->end - run->start >= PREFETCH_ROWS && next + TF_BLOCK_ROWS <= run->end;
    for (block->next = program->n_constants; block->next < program->n_steps;) {
        int i = block->next++;
        const tf_step *step = &program->steps[i];
        block->ahead_lines = more ? step->ahead.lines_per_word : 0;
        if (block->ahead_lines) {
            const tf_column *input = run->inputs[step->ahead.input];
            block->ahead = (const char *)tf_column_values(input) + next * input->type->width +
                           (ptrdiff_t)step->ahead.part * block->ahead_lines * TF_BLOCK_ROWS;
        }
        kernels[step->node.op](block, step, &block->values[i]);
    }

    uint64_t *handed_back = run->handed_back + (start - run->start) / 64;
    for (int w = 0; w < block->n_words; w++)
        handed_back[w] = tf_bits_low(n_rows - 64 * w) & ~block->live[w];
}

static tf_status run_rows(const execution *shared, int64_t task, tf_error *error) {
    const tf_run *run = shared->run;
    const tf_program *program = run->program;
    int64_t start = run->start + task * program->task_rows;
    int64_t end = tf_min(start + program->task_rows, run->end);

    /* | up to 63 bytes to align | registers | a pointer for each step | */
    tf_block block = {.run = run, .task = task, .error = error, .arena.budget = ARENA_BUDGET};
    block.scratch_words = (int)tf_min(tf_bits_words(end - start), TF_BLOCK_WORDS);
    int64_t register_bytes = (int64_t)program->scratch_per_word * block.scratch_words;
    int64_t bytes = 64 + register_bytes + program->n_steps * (int64_t)sizeof(void *);
    char stack[STACK_SCRATCH];
    char *memory = bytes <= STACK_SCRATCH ? stack : tf_alloc(1, bytes, error);
    if (!memory)
        return TF_MEMORY_ERROR;
    block.scratch = memory + -(uintptr_t)memory % 64;
    block.values = (void **)(block.scratch + register_bytes);
    for (int i = 0; i < program->n_steps; i++)
        block.values[i] = i < program->n_constants ? program->constants + program->steps[i].home
                                                   : tf_block_home(&block, &program->steps[i]);

    if (shared->spares)
        tf_arena_take_spare(&block.arena, shared->spares);
    for (; start < end && block.status == TF_OK; start += TF_BLOCK_ROWS)
        run_block(&block, shared->kernels, start, (int)tf_min(TF_BLOCK_ROWS, end - start));
    if (run->end >= TF_TASK_ROWS) /* else no output is large enough to be streamed */
        tf_stream_finish();
    if (block.arena.starved)
        block.status = TF_FAIL(error, TF_MEMORY_ERROR, "cannot allocate a block's texts and lists");
    if (shared->spares)
        tf_arena_leave_spare(&block.arena, shared->spares);
    else
        tf_arena_clear(&block.arena);
    if (memory != stack)
        tf_free(memory);
    return block.status;
}

static void run_task(void *context, int64_t index) {
    execution *shared = context;
    if (shared->deadline != 0 && index > 0 && tf_clock_now() > shared->deadline) {
        int64_t count = shared->n_tasks;
        while (index < count && !atomic_compare_exchange_weak(&shared->n_tasks, &count, index))
            continue;
        return;
    }
    tf_error error;
    if (run_rows(shared, index, &error) != TF_OK && !atomic_exchange(&shared->failed, true))
        *shared->error = error;
}

static _Atomic int64_t n_runs;

int64_t tf_program_count_runs(void) {
    return n_runs;
}

tf_status tf_program_run(tf_run *run, tf_error *error) {
    static tf_kernel *const *const variants[TF_SIMD_COUNT] = {tf_kernels_baseline, tf_kernels_avx2,
                                                              tf_kernels_avx512};
    assert(run->start % 64 == 0);
    atomic_fetch_add_explicit(&n_runs, run->start == 0, memory_order_relaxed);
    const tf_program *program = run->program;
    int64_t n_tasks = tf_pieces(run->end - run->start, program->task_rows);
    execution shared = {run, variants[tf_simd_current()], .n_tasks = n_tasks, .error = error};
    shared.spares = n_tasks > 1 ? &(tf_arena_spares){{NULL}} : NULL;
    if (run->may_stop && n_tasks > 1)
        shared.deadline = tf_clock_now() + RUN_PATIENCE;
    for (int64_t i = 0; run->sinks && i < (int64_t)program->n_outputs * TF_RUN_TASKS; i++)
        tf_sink_rewind(&run->sinks[i]);

    tf_status status = TF_OK;
    if (run->serial)
        for (int64_t i = 0; i < n_tasks; i++)
            run_task(&shared, i);
    else
        status = tf_pool_run(run_task, &shared, n_tasks, error);
    if (shared.spares)
        tf_arena_spares_clear(shared.spares);
    if (status || shared.failed)
        return error->status;
    run->end = tf_min(run->end, run->start + shared.n_tasks * program->task_rows);
    for (int i = 0; run->sinks && i < program->n_outputs; i++)
        if (tf_sink_takes(program->outputs[i].type))
            TF_TRY(tf_sinks_drain(run->sinks + (ptrdiff_t)i * TF_RUN_TASKS, shared.n_tasks,
                                  run->outputs[i], run->start, error));
    return TF_OK;
}
