/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood, 2014). Seeded results rest on it. */
#ifndef TF_BASE_RANDOM_H
#define TF_BASE_RANDOM_H

#include "base/compiler.h"

typedef struct {
    uint64_t state;
} tf_random;

TF_INLINE uint64_t tf_random_next(tf_random *random) {
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* One of a seed's many streams, so that each task can draw its own numbers on any thread. */
TF_INLINE tf_random tf_random_stream(uint64_t seed, int64_t stream) {
    tf_random random = {seed};
    random.state = tf_random_next(&random) + (uint64_t)stream;
    return (tf_random){tf_random_next(&random)};
}

/* From [0, bound), with a bias of at most bound / 2**64. */
TF_INLINE int64_t tf_random_below(tf_random *random, int64_t bound) {
    return (int64_t)((__uint128_t)tf_random_next(random) * (uint64_t)bound >> 64);
}

/*
 * Fisher and Yates' shuffle, a piece at a time: given a uniform permutation of [0, start) in
 * `order`, makes it one of [0, end).
 */
TF_INLINE void tf_random_permute(tf_random *random, int64_t *order, int64_t start, int64_t end) {
    tf_random local = *random;
    uint64_t bits = 0;
    for (int64_t i = start; i < end; i++) {
        /* Below 2**16, what one choice leaves of the bits serves for another. */
        bits = i % 2 && i > start && i < 1 << 16 ? bits : tf_random_next(&local);
        __uint128_t product = (__uint128_t)bits * (uint64_t)(i + 1);
        int64_t other = (int64_t)(product >> 64);
        bits = (uint64_t)product;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    *random = local;
}

#endif
