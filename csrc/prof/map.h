/* A hash map of 64-bit words that a signal handler or an allocator may use: it never mallocs. */
#ifndef TF_PROF_MAP_H
#define TF_PROF_MAP_H

#include "base/compiler.h"

/* Neither is ever 0. */
typedef struct {
    uint64_t key, value;
} tf_map_entry;

/* Zero to begin with. */
typedef struct {
    tf_map_entry *entries;
    uint64_t capacity, count;
} tf_map;

TF_INLINE uint64_t tf_map_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* Both give 0 for a key that is absent. */
uint64_t tf_map_get(const tf_map *map, uint64_t key);
uint64_t tf_map_take(tf_map *map, uint64_t key);

/* The key must be absent. False if there is no memory for it. */
bool tf_map_put(tf_map *map, uint64_t key, uint64_t value);

void tf_map_clear(tf_map *map);

#endif
