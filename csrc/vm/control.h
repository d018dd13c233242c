/*
 * Loops and their variables.
 *
 *     v = CARRY initial        m = CARRY rows
 *     LOOP if m                goes past REPEAT once m is empty
 *         ...
 *         ASSIGN v, next if some_rows
 *         ASSIGN m, rows_that_go_on
 *     REPEAT
 *
 * A row that has left m is idle, and its lanes of the variables keep their last values. Nothing
 * else that a loop computes outlasts one turn.
 */
#ifndef TF_VM_CONTROL_H
#define TF_VM_CONTROL_H

#include "vm/loops.h"

/* Whether the block has looped for too long. One of its rows may never finish. */
bool tf_block_is_overdue(tf_block *block);

/* A turn for a row or two takes longer than the interpreter would, so a long tail is left to it. */
enum { TF_LONELY_ROWS = 2, TF_MOST_LONELY_TURNS = 4096 };

TF_LOOP(loop) {
    int count = 0;
    for (int w = 0; w < block->n_words; w++)
        count += __builtin_popcountll(tf_block_lanes(block, step, w));
    block->lonely_turns = count <= TF_LONELY_ROWS ? block->lonely_turns + 1 : 0;
    if (count && TF_UNLIKELY(block->overdue || ++block->turns % 64 == 0) &&
        (block->lonely_turns > TF_MOST_LONELY_TURNS || tf_block_is_overdue(block))) {
        tf_loop_hand_back(block, step, result);
        block->lonely_turns = count = 0;
    }
    if (!count)
        block->next = (int)step->node.immediate.scalar.i + 1;
}

TF_LOOP(repeat) {
    block->next = (int)step->node.immediate.scalar.i;
}

/* `size` is that of a lane, in words of 8 bytes. */
TF_LOOP(carry, int size) {
    const uint64_t *from = block->values[step->node.arguments[0]];
    uint64_t *to = *result;
    for (ptrdiff_t w = 0; w < block->n_words; w++)
        memcpy(to + 64 * w * size, from + w * step->strides[0] * size, sizeof *to * 64 * size);
}

TF_LOOP(carry_bit) {
    memcpy(*result, tf_block_bits(block, step, 0), sizeof block->live);
}

TF_LOOP(assign_bit) {
    uint64_t *to = block->values[step->node.arguments[0]];
    const uint64_t *from = tf_block_bits(block, step, 1), *mask = tf_block_mask(block, step);
    for (int w = 0; w < TF_BLOCK_WORDS; w++)
        to[w] = (from[w] & mask[w]) | (to[w] & ~mask[w]);
}

TF_INLINE void tf_blend_all(uint64_t lanes, const uint64_t *restrict from, uint64_t *restrict to) {
    for (int j = 0; j < 64; j++) {
        uint64_t x = from[j], y = to[j];
        to[j] = lanes & tf_lane_bits[j] ? x : y;
    }
}

TF_LOOP(assign) {
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s);)
        if (s.lanes)
            tf_blend_all(s.lanes, s.b, (uint64_t *)s.a);
}

TF_INLINE const tf_cell *tf_block_cells(const tf_block *block, const tf_step *step, int k, int w) {
    return (const tf_cell *)block->values[step->node.arguments[k]] +
           (ptrdiff_t)w * step->strides[k];
}

TF_INLINE void tf_copy_cells(uint64_t lanes, const tf_cell *from, tf_cell *to) {
    while (lanes) {
        int j = tf_bits_pop(&lanes);
        to[j] = from[j];
    }
}

TF_LOOP(assign_view) {
    for (int w = 0; w < block->n_words; w++)
        tf_copy_cells(tf_block_lanes(block, step, w), tf_block_cells(block, step, 1, w),
                      (tf_cell *)tf_block_cells(block, step, 0, w));
}

TF_LOOP(select_view) {
    for (int w = 0; w < block->n_words; w++) {
        uint64_t lanes = tf_block_lanes(block, step, w), first = tf_block_bits(block, step, 2)[w];
        tf_cell *out = (tf_cell *)*result + (ptrdiff_t)64 * w;
        tf_copy_cells(lanes & first, tf_block_cells(block, step, 0, w), out);
        tf_copy_cells(lanes & ~first, tf_block_cells(block, step, 1, w), out);
    }
}

#endif
