/* The executor: rows are cut into tasks for the pool, and tasks into blocks for the kernels. */
#include "base/pool.h"
#include "base/stream.h"
#include "vm/block.h"

enum {
    PREFETCH_ROWS = 1 << 17,  /* shorter columns are probably cached */
    STACK_SCRATCH = 32 << 10, /* most programs need no more, and so allocate nothing */
};

#define EIGHT_BITS(from)                                                             \
    1ULL << (from), 2ULL << (from), 4ULL << (from), 8ULL << (from), 16ULL << (from), \
        32ULL << (from), 64ULL << (from), 128ULL << (from)
_Alignas(64) const uint64_t tf_lane_bits[64] = {EIGHT_BITS(0),  EIGHT_BITS(8),  EIGHT_BITS(16),
                                                EIGHT_BITS(24), EIGHT_BITS(32), EIGHT_BITS(40),
                                                EIGHT_BITS(48), EIGHT_BITS(56)};

typedef struct {
    const tf_run *run;
    tf_kernel *const *kernels;
    atomic_bool failed;
    tf_error *error; /* written by the task that sets `failed` */
} execution;

static void run_block(tf_block *block, tf_kernel *const *kernels, int64_t start, int n_rows) {
    const tf_run *run = block->run;
    const tf_program *program = run->program;
    block->start = start;
    block->n_rows = n_rows;
    block->n_words = (int)tf_bits_words(n_rows);
    for (int w = 0; w < block->n_words; w++)
        block->live[w] = tf_bits_low(n_rows - 64 * w);

    int64_t next = start + TF_BLOCK_ROWS;
    bool more = run->end - run->start >= PREFETCH_ROWS && next + TF_BLOCK_ROWS <= run->end;
    for (int i = program->n_constants; i < program->n_steps; i++) {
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

static void run_task(void *context, int64_t index) {
    execution *shared = context;
    const tf_program *program = shared->run->program;
    int64_t start = shared->run->start + index * TF_TASK_ROWS;
    int64_t end = tf_min(start + TF_TASK_ROWS, shared->run->end);

    /* | up to 63 bytes to align | registers | a pointer for each step | */
    tf_block block = {.run = shared->run};
    block.scratch_words = (int)tf_min(tf_bits_words(end - start), TF_BLOCK_WORDS);
    int64_t register_bytes = (int64_t)program->scratch_per_word * block.scratch_words;
    int64_t bytes = 64 + register_bytes + program->n_steps * (int64_t)sizeof(void *);
    char stack[STACK_SCRATCH];
    tf_error error;
    char *memory = bytes <= STACK_SCRATCH ? stack : tf_alloc(1, bytes, &error);
    if (!memory) {
        if (!atomic_exchange(&shared->failed, true))
            *shared->error = error;
        return;
    }
    block.scratch = memory + -(uintptr_t)memory % 64;
    block.values = (void **)(block.scratch + register_bytes);
    for (int i = 0; i < program->n_steps; i++)
        block.values[i] = i < program->n_constants ? program->constants + program->steps[i].home
                                                   : tf_block_home(&block, &program->steps[i]);

    for (; start < end; start += TF_BLOCK_ROWS)
        run_block(&block, shared->kernels, start, (int)tf_min(TF_BLOCK_ROWS, end - start));
    if (shared->run->end >= TF_TASK_ROWS) /* else no output is large enough to be streamed */
        tf_stream_finish();
    if (memory != stack)
        tf_free(memory);
}

tf_status tf_program_run(const tf_run *run, tf_error *error) {
    static tf_kernel *const *const variants[TF_SIMD_COUNT] = {tf_kernels_baseline, tf_kernels_avx2,
                                                              tf_kernels_avx512};
    assert(run->start % 64 == 0);
    execution shared = {.run = run, .kernels = variants[tf_simd_current()], .error = error};
    int64_t n_tasks = (run->end - run->start + TF_TASK_ROWS - 1) / TF_TASK_ROWS;
    if (run->program->serial)
        for (int64_t i = 0; i < n_tasks; i++)
            run_task(&shared, i);
    else
        tf_pool_run(run_task, &shared, n_tasks);
    return shared.failed ? error->status : TF_OK;
}
