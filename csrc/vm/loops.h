/*
 * The shapes of the machine's loops, each written once and inlined with its operator.
 *
 * A loop decides word by word: no lanes, skip; a few, visit those; more, run all 64 in vector
 * registers and ignore the idle ones. So a rare branch costs little, and a common one is SIMD.
 */
#ifndef TF_VM_LOOPS_H
#define TF_VM_LOOPS_H

#include "vm/block.h"

#define TF_LOOP(name, ...)                                                     \
    TF_INLINE void tf_loop_##name(tf_block *block __attribute__((unused)),     \
                                  const tf_step *step __attribute__((unused)), \
                                  void **result __attribute__((unused)), ##__VA_ARGS__)

typedef bool tf_operator(tf_scalar a, tf_scalar b, tf_scalar *out);
typedef bool tf_predicate(tf_scalar a, tf_scalar b);

TF_INLINE bool tf_lanes_are_many(uint64_t lanes) {
    return __builtin_popcountll(lanes) > 6;
}

/* Lane j of `second(first(a, b), c)`, or without a second of `first(a, b)`. */
TF_INLINE bool tf_apply(tf_operator *first, tf_operator *second, uint64_t a, uint64_t b, uint64_t c,
                        tf_scalar *out) {
    bool done = first((tf_scalar){a}, (tf_scalar){b}, out);
    return second ? second(*out, (tf_scalar){c}, out) && done : done;
}

/* Runs on every lane, but writes only those of `written`. Returns the lanes that failed. */
TF_INLINE uint64_t tf_apply_all(tf_operator *first, tf_operator *second, const uint64_t *restrict a,
                                const uint64_t *restrict b, const uint64_t *restrict c,
                                uint64_t *restrict out, const uint64_t *written) {
    uint64_t failed = 0;
    for (int j = 0; j < 64; j++) {
        tf_scalar value = {0};
        failed |= tf_lane_bit_if(!tf_apply(first, second, a[j], b[j], c[j], &value), j);
        uint64_t kept = written ? out[j] : 0;
        out[j] = !written || *written & tf_lane_bits[j] ? value.u : kept;
    }
    return failed;
}

/* `quick`, if there is one, runs on whole words, and `full` on the lanes that it leaves. */
TF_LOOP(lanes, tf_operator *quick, tf_operator *full, tf_operator *second) {
    void *numbers = *result;
    bool blends = step->blends;
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s);) {
        uint64_t *out = tf_walk_word(&s, numbers), lanes = s.lanes;
        if (quick && tf_lanes_are_many(lanes))
            lanes &= blends ? tf_apply_all(quick, second, s.a, s.b, s.c, out, &s.lanes)
                            : tf_apply_all(quick, second, s.a, s.b, s.c, out, NULL);
        while (lanes) {
            int j = tf_bits_pop(&lanes);
            tf_scalar value = {0};
            if (TF_UNLIKELY(!tf_apply(full, second, s.a[j], s.b[j], s.c[j], &value)))
                block->live[s.w] &= ~tf_lane_bits[j];
            out[j] = value.u;
        }
    }
}

TF_LOOP(vector, tf_operator *operate) {
    tf_loop_lanes(block, step, result, operate, operate, NULL);
}

TF_LOOP(scalar, tf_operator *operate) {
    tf_loop_lanes(block, step, result, NULL, operate, NULL);
}

TF_LOOP(quick, tf_operator *quick, tf_operator *full) {
    tf_loop_lanes(block, step, result, quick, full, NULL);
}

TF_LOOP(chain, tf_operator *first, tf_operator *second) {
    tf_loop_lanes(block, step, result, first, first, second);
}

TF_LOOP(libm, double (*function)(double)) {
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s);) {
        uint64_t *out = tf_walk_word(&s, *result);
        while (s.lanes) {
            int j = tf_bits_pop(&s.lanes);
            tf_scalar x = {s.a[j]}, y = {.f = function(x.f)};
            out[j] = y.u;
            if (TF_UNLIKELY(!tf_libm_accepts(y.f, x.f, x.f)))
                block->live[s.w] &= ~tf_lane_bits[j];
        }
    }
}

TF_LOOP(test, tf_predicate *test) {
    uint64_t *bits = *result;
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s);) {
        uint64_t passed = 0;
        if (tf_lanes_are_many(s.lanes)) {
            for (int j = 0; j < 64; j++)
                passed |= tf_lane_bit_if(test((tf_scalar){s.a[j]}, (tf_scalar){s.b[j]}), j);
        } else {
            for (uint64_t rest = s.lanes; rest;) {
                int j = tf_bits_pop(&rest);
                passed |= tf_lane_bit_if(test((tf_scalar){s.a[j]}, (tf_scalar){s.b[j]}), j);
            }
        }
        bits[s.w] = passed & s.lanes;
    }
}

TF_INLINE void tf_select_all(uint64_t first, const uint64_t *restrict a, const uint64_t *restrict b,
                             uint64_t *restrict out) {
    for (int j = 0; j < 64; j++) {
        uint64_t x = a[j], y = b[j];
        out[j] = first & tf_lane_bits[j] ? x : y;
    }
}

TF_LOOP(select) {
    const uint64_t *conditions = tf_block_bits(block, step, 2);
    void *numbers = *result;
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s);)
        if (s.lanes)
            tf_select_all(conditions[s.w], s.a, s.b, tf_walk_word(&s, numbers));
}

/* ---- Masks ---- */

TF_INLINE uint64_t tf_logic_and(uint64_t a, uint64_t b) {
    return a & b;
}

TF_INLINE uint64_t tf_logic_and_not(uint64_t a, uint64_t b) {
    return a & ~b;
}

TF_INLINE uint64_t tf_logic_or(uint64_t a, uint64_t b) {
    return a | b;
}

TF_INLINE uint64_t tf_logic_xor(uint64_t a, uint64_t b) {
    return a ^ b;
}

/* Bit registers always have room for a whole block, so the count is a constant. */
TF_LOOP(logic, uint64_t (*combine)(uint64_t, uint64_t)) {
    const uint64_t *a = tf_block_bits(block, step, 0), *b = tf_block_bits(block, step, 1);
    uint64_t out[TF_BLOCK_WORDS];
    for (int w = 0; w < TF_BLOCK_WORDS; w++)
        out[w] = combine(a[w], b[w]);
    memcpy(*result, out, sizeof out);
}

TF_LOOP(hand_back) {
    for (int w = 0; w < block->n_words; w++)
        block->live[w] &= ~tf_block_mask(block, step)[w];
}

/* ---- Hosts see only the lanes that run, packed together. ---- */

TF_LOOP(host) {
    tf_scalar packed[TF_MOST_ARGUMENTS + 1][TF_BLOCK_ROWS + TF_HOST_GAP];
    tf_scalar *results = packed[TF_MOST_ARGUMENTS];
    uint16_t rows[TF_BLOCK_ROWS];
    int count = 0;
    for (int w = 0; w < block->n_words; w++)
        for (uint64_t lanes = tf_block_lanes(block, step, w); lanes;)
            rows[count++] = (uint16_t)(64 * w + tf_bits_pop(&lanes));
    if (count == 0)
        return;

    tf_scalar *arguments[TF_MOST_ARGUMENTS] = {0};
    for (int k = 0; k < step->node.n_arguments; k++) {
        const uint64_t *values = block->values[step->node.arguments[k]];
        bool constant = step->strides[k] == 0;
        for (int i = 0; i < count; i++)
            packed[k][i].u = values[constant ? 0 : rows[i]];
        arguments[k] = packed[k];
    }
    uint64_t failed[TF_BLOCK_WORDS] = {0};
    const tf_host *host = step->node.immediate.host;
    host->call(host, count, arguments, results, failed);
    for (int i = 0; i < count; i++)
        ((uint64_t *)*result)[rows[i]] = results[i].u;
    for (int w = 0; w < TF_BLOCK_WORDS; w++)
        while (failed[w])
            tf_bits_set(block->live, rows[64 * w + tf_bits_pop(&failed[w])], false);
}

/* Constants have no code. */
TF_LOOP(none) {}

#endif
