#include "vm/object.h"

#include <math.h>

bool tf_object_has_nan(const tf_object *object) {
    if (object->family == TF_FAMILY_TUPLE)
        return object->container->has_nan;
    return object->family == TF_FAMILY_FLOAT && isnan(object->cell.f);
}

/* Whether it is, or is a tuple that may hold, something of an unknown family. */
static bool is_murky(const tf_object *object) {
    if (object->family == TF_FAMILY_TUPLE)
        return object->container->murky || object->container->live;
    return object->family == TF_FAMILY_UNKNOWN;
}

uint64_t tf_tuple_hash(const tf_container *tuple) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < tuple->count; i++)
        hash = tf_hash_word(hash + 1, tf_object_hash(&tuple->items[i]) >> 1);
    return hash;
}

bool tf_tuple_equal(const tf_container *a, const tf_container *b) {
    for (int64_t i = 0; a->count == b->count && i < a->count; i++)
        if (!tf_object_equal(&a->items[i], &b->items[i]))
            return false;
    return a->count == b->count;
}

int64_t tf_container_probe(const tf_container *container, tf_family family, tf_cell cell,
                           uint64_t hash) {
    tf_object key = {.cell = cell, .family = family};
    for (uint64_t at = hash;; at++) {
        tf_slot slot = container->slots[at & container->mask];
        if (slot.position && slot.check == hash >> 33 &&
            tf_object_equal(&key, &container->items[slot.position - 1]))
            return slot.position;
        if (!slot.passed)
            return 0;
    }
}

static void insert(const tf_container *container, tf_slot *slots, int64_t position) {
    const tf_object *item = &container->items[position];
    uint64_t hash = tf_object_hash(item);
    for (uint64_t at = hash;; at++) {
        tf_slot *slot = &slots[at & container->mask];
        if (!slot->position) {
            *slot = (tf_slot){(uint32_t)(hash >> 33), false, (uint32_t)position + 1};
            return;
        }
        if (slot->check == hash >> 33 &&
            tf_object_equal(item, &container->items[slot->position - 1]))
            return;
        slot->passed = true;
    }
}

bool tf_container_index(tf_container *container, bool hashed, tf_arena *arena) {
    for (int64_t i = 0; i < container->count; i++) {
        container->murky |= is_murky(&container->items[i]);
        container->has_nan |= tf_object_has_nan(&container->items[i]);
    }
    if (!hashed || container->murky || container->count == 0)
        return true;

    /* A small table is kept nearly empty, so that a probe seldom goes on to a second slot. */
    int spare = container->count < 1024 ? 3 : 1;
    int64_t n_slots = INT64_C(1) << (tf_bit_length((uint64_t)container->count) + spare);
    tf_slot *slots = tf_arena_alloc(arena, n_slots * (int64_t)sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0, (size_t)n_slots * sizeof *slots);
    container->slots = slots;
    container->mask = (uint64_t)n_slots - 1;
    for (int64_t i = 0; i < container->count; i++)
        if (!container->has_nan || !tf_object_has_nan(&container->items[i]))
            insert(container, slots, i);
    return true;
}
