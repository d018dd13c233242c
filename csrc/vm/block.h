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
} tf_block;

/* `result` points at values[step]: a load may aim it at the column instead of copying. */
typedef void tf_kernel(tf_block *block, const tf_step *step, void **result);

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

TF_INLINE void tf_block_prefetch(const tf_block *block, int w) {
    for (int line = w * block->ahead_lines; line < (w + 1) * block->ahead_lines; line++)
        __builtin_prefetch(block->ahead + (ptrdiff_t)64 * line, 0, 2);
}

/* The lanes of word w that a step runs on. */
TF_INLINE uint64_t tf_block_lanes(const tf_block *block, const tf_step *step, int w) {
    return tf_block_mask(block, step)[w] & block->live[w];
}

/* Argument k, if it is a bit register. */
TF_INLINE const uint64_t *tf_block_bits(const tf_block *block, const tf_step *step, int k) {
    return block->values[step->node.arguments[k]];
}

/* Word w of argument k, if it is a number. An argument that the step lacks reads as its first. */
TF_INLINE const uint64_t *tf_block_numbers(const tf_block *block, const tf_step *step, int k,
                                           int w) {
    k = k < step->node.n_arguments ? k : 0;
    return (const uint64_t *)block->values[step->node.arguments[k]] +
           (ptrdiff_t)w * step->strides[k];
}

TF_INLINE const tf_text *tf_block_texts(const tf_block *block, const tf_step *step, int k, int w) {
    return (const tf_text *)block->values[step->node.arguments[k]] +
           (ptrdiff_t)w * step->strides[k];
}

/*
 * Lane j's bit, from a table. Compilers vectorise `word |= test ? tf_lane_bit(j) : 0` into a
 * compare and a masked OR, which is how portable loops make and use masks of single bits.
 */
extern const uint64_t tf_lane_bits[64];

TF_INLINE uint64_t tf_lane_bit_if(bool condition, int j) {
    return tf_lane_bits[j] & -(uint64_t)condition;
}

#endif
