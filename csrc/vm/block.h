/* The state of one thread running a program over one block, as its kernels see it. */
#ifndef TF_VM_BLOCK_H
#define TF_VM_BLOCK_H

#include "base/cpu.h"
#include "vm/program.h"

/*
 * Row `start + 64 * w + j` is lane j of word w. A bit register is `n_words` words; any other is
 * 64 values for each. Lanes that are idle, or past the last row, hold anything.
 */
typedef struct {
    const tf_run *run;
    int64_t start;
    int n_rows, n_words;
    uint64_t live[TF_BLOCK_WORDS]; /* the rows that exist and have not been handed back */
    void **values;                 /* the register of each step */
    const char *ahead;             /* what this step prefetches, `ahead_lines` for each word */
    int ahead_lines;
    char *scratch;
    int scratch_words; /* how many words each register in the scratch has room for */
    int next;          /* the step to run next */
    int64_t task;
    tf_status status; /* a failure that is no row's fault, with its `error` */
    tf_error *error;
    uint32_t turns;   /* of all loops */
    int lonely_turns; /* the latest, for few rows each */
    double deadline;  /* 0 until the clock is first read */
    bool overdue;     /* then the task's remaining loops all hand their rows back */
    tf_arena arena;
    struct tf_text_notes *notes; /* in the arena, or NULL: see rowwise/strings/notes.h */
} tf_block;

/* `result` points at values[step]: a load may aim it at the column instead of copying. */
typedef void tf_kernel(tf_block *block, const tf_step *step, void **result);

#define TF_KERNEL_DECLARE(name, ...) tf_kernel tf_run_##name;
TF_ROWWISE_OPCODES(TF_KERNEL_DECLARE)
#undef TF_KERNEL_DECLARE

/* A kernel for each opcode, in each SIMD variant. */
extern tf_kernel *const tf_kernels_baseline[TF_OPCODE_COUNT];
extern tf_kernel *const tf_kernels_avx2[TF_OPCODE_COUNT];
extern tf_kernel *const tf_kernels_avx512[TF_OPCODE_COUNT];

TF_INLINE void *tf_block_home(const tf_block *block, const tf_step *step) {
    return block->scratch + (ptrdiff_t)step->home * block->scratch_words;
}

TF_INLINE const uint64_t *tf_block_mask(const tf_block *block, const tf_step *step) {
    return block->values[step->node.mask];
}

/* The lanes of word w that a step runs on. */
TF_INLINE uint64_t tf_block_lanes(const tf_block *block, const tf_step *step, int w) {
    return tf_block_mask(block, step)[w] & block->live[w];
}

/* Argument k, if it is a bit register. */
TF_INLINE const uint64_t *tf_block_bits(const tf_block *block, const tf_step *step, int k) {
    return block->values[step->node.arguments[k]];
}

/* A step's walk over the words of its numbers, held in locals so that stores cannot alias it. */
typedef struct {
    int w, n_words;
    uint64_t lanes;
    const uint64_t *a, *b, *c; /* an argument that the step lacks reads as its first */
    ptrdiff_t a_stride, b_stride, c_stride;
    const uint64_t *mask, *live;
    const char *ahead;
    int ahead_lines;
} tf_walk;

TF_INLINE tf_walk tf_walk_start(const tf_block *block, const tf_step *step) {
    int second = step->node.n_arguments > 1, third = step->node.n_arguments > 2 ? 2 : 0;
    return (tf_walk){.w = -1,
                     .n_words = block->n_words,
                     .a = block->values[step->node.arguments[0]],
                     .b = block->values[step->node.arguments[second]],
                     .c = block->values[step->node.arguments[third]],
                     .a_stride = step->strides[0],
                     .b_stride = step->strides[second],
                     .c_stride = step->strides[third],
                     .mask = tf_block_mask(block, step),
                     .live = block->live,
                     .ahead = block->ahead,
                     .ahead_lines = block->ahead_lines};
}

/* Moves to the next word, if there is one, and does that word's share of the prefetching. */
TF_INLINE bool tf_walk_next(tf_walk *walk) {
    if (++walk->w == walk->n_words)
        return false;
    if (walk->w > 0) {
        walk->a += walk->a_stride;
        walk->b += walk->b_stride;
        walk->c += walk->c_stride;
    }
    walk->lanes = walk->mask[walk->w] & walk->live[walk->w];
    for (int line = 0; line < walk->ahead_lines; line++, walk->ahead += 64)
        __builtin_prefetch(walk->ahead, 0, 2);
    return true;
}

/* The walk's word of a register of numbers. */
TF_INLINE uint64_t *tf_walk_word(const tf_walk *walk, void *numbers) {
    return (uint64_t *)numbers + (ptrdiff_t)64 * walk->w;
}

TF_INLINE uint64_t tf_lane_bit_if(bool condition, int j) {
    return tf_lane_bits[j] & -(uint64_t)condition;
}

#endif
