/* Linear probing, at most half full. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "prof/map.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 1024 };

static uint64_t home(const tf_map *map, uint64_t key) {
    return tf_map_mix(0, key) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static uint64_t find(const tf_map *map, uint64_t key) {
    uint64_t slot = home(map, key);
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return slot;
}

uint64_t tf_map_get(const tf_map *map, uint64_t key) {
    return map->count ? map->entries[find(map, key)].value : 0;
}

uint64_t tf_map_take(tf_map *map, uint64_t key) {
    if (!map->count)
        return 0;
    uint64_t hole = find(map, key), value = map->entries[hole].value, mask = map->capacity - 1;
    if (!value)
        return 0;
    /* Later entries of the run move back into the hole, unless that is before their home. */
    for (uint64_t slot = (hole + 1) & mask; map->entries[slot].key; slot = (slot + 1) & mask) {
        if (((slot - home(map, map->entries[slot].key)) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole] = (tf_map_entry){0};
    map->count--;
    return value;
}

static bool grow(tf_map *map) {
    tf_map grown = {NULL, map->capacity ? 2 * map->capacity : FIRST_CAPACITY, map->count};
    grown.entries = mmap(NULL, grown.capacity * sizeof(tf_map_entry), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown.entries == MAP_FAILED)
        return false;
    for (uint64_t slot = 0; slot < map->capacity; slot++)
        if (map->entries[slot].key)
            grown.entries[find(&grown, map->entries[slot].key)] = map->entries[slot];
    tf_map_clear(map);
    *map = grown;
    return true;
}

bool tf_map_put(tf_map *map, uint64_t key, uint64_t value) {
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    map->entries[find(map, key)] = (tf_map_entry){key, value};
    map->count++;
    return true;
}

void tf_map_clear(tf_map *map) {
    if (map->entries)
        munmap(map->entries, map->capacity * sizeof(tf_map_entry));
    *map = (tf_map){0};
}
