/*
 * The caller's dicts, sets, lists and tuples, as trees that any thread may read.
 *
 * A container is either a copy, or else *live*: a way to ask its owner, on the owner's thread.
 */
#ifndef TF_VM_OBJECT_H
#define TF_VM_OBJECT_H

#include "text/hash.h"
#include "vm/cell.h"

/* Objects can be equal only within a family, but for ints and floats. */
typedef enum {
    TF_FAMILY_UNKNOWN, /* it might equal anything */
    TF_FAMILY_NONE,
    TF_FAMILY_INT,
    TF_FAMILY_FLOAT,
    TF_FAMILY_TEXT,
    TF_FAMILY_DATE,
    TF_FAMILY_DATETIME,
    TF_FAMILY_TIMEDELTA,
    TF_FAMILY_TUPLE,
} tf_family;

typedef struct tf_container tf_container;

typedef struct tf_object {
    union {
        tf_cell cell;
        const tf_container *container;
    };
    int32_t kind; /* its exact type, as numbered by the caller */
    tf_family family;
} tf_object;

/* What these make goes in the arena. A row that they cannot answer for is handed back. */
typedef struct {
    /* Looks up the keys in `lanes`, of 64, and returns the lanes of `found` that it has set. */
    uint64_t (*find)(const tf_container *container, const tf_object *keys, uint64_t lanes,
                     tf_arena *arena, int64_t *found);
    const tf_object *(*item)(const tf_container *container, int64_t position, tf_arena *arena);
} tf_live_access;

typedef struct {
    uint32_t check : 31; /* the top of the hash */
    uint32_t passed : 1; /* whether an item that belongs here had to go further */
    uint32_t position;   /* 1 more than an item's; 0 in an empty slot */
} tf_slot;

struct tf_container {
    int64_t count;
    const tf_object *items;  /* a dict's keys */
    const tf_object *values; /* NULL but for a dict */
    const tf_slot *slots;    /* NULL if the items are searched in turn */
    uint64_t mask;
    bool murky;   /* an item is of an unknown family, so no search is sure */
    bool has_nan; /* which is found by identity alone */
    const tf_live_access *live;
    void *owner;
};

/* Notes what the items hold; and if `hashed`, gives them slots. False if the arena is full. */
bool tf_container_index(tf_container *container, bool hashed, tf_arena *arena);

/* Whether an object is, or is a tuple that holds, a NaN. */
bool tf_object_has_nan(const tf_object *object);

uint64_t tf_tuple_hash(const tf_container *tuple);
bool tf_tuple_equal(const tf_container *a, const tf_container *b);

/* Whether a float is exactly an int64, and which. */
TF_INLINE bool tf_float_is_int(double number, int64_t *integer) {
    *integer = number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
    return (double)*integer == number;
}

TF_INLINE uint64_t tf_object_hash(const tf_object *object) {
    if (object->family == TF_FAMILY_TEXT)
        return tf_text_hash(object->cell.text);
    if (object->family == TF_FAMILY_TUPLE)
        return tf_tuple_hash(object->container);
    int64_t integer = 0;
    bool whole = object->family == TF_FAMILY_FLOAT && tf_float_is_int(object->cell.f, &integer);
    return tf_hash_word(0, (uint64_t)(whole ? integer : object->cell.i));
}

TF_INLINE bool tf_object_equal(const tf_object *a, const tf_object *b) {
    if (TF_UNLIKELY(a->family != b->family)) {
        const tf_object *real = a->family == TF_FAMILY_FLOAT ? a : b, *other = real == a ? b : a;
        int64_t integer = 0;
        return real->family == TF_FAMILY_FLOAT && other->family == TF_FAMILY_INT &&
               tf_float_is_int(real->cell.f, &integer) && integer == other->cell.i;
    }
    if (a->family == TF_FAMILY_TEXT)
        return tf_text_equal(a->cell.text, b->cell.text);
    if (a->family == TF_FAMILY_TUPLE)
        return tf_tuple_equal(a->container, b->container);
    return a->family == TF_FAMILY_FLOAT ? a->cell.f == b->cell.f : a->cell.i == b->cell.i;
}

/* 1 more than the position of a key, or 0. The key comes in parts, which stay in registers. */
int64_t tf_container_probe(const tf_container *container, tf_family family, tf_cell cell,
                           uint64_t hash);

/* The same. Hits and misses come in no order, so the first slot settles both without a branch. */
TF_INLINE int64_t tf_container_find(const tf_container *container, tf_object key, uint64_t hash) {
    tf_slot slot = container->slots[hash & container->mask];
    int64_t alike = slot.check == hash >> 33, position = slot.position & -alike;
    const tf_object *item = &container->items[position - (position != 0)];
    int64_t equal = item->family == key.family;
    if (key.family == TF_FAMILY_TEXT)
        equal &= tf_text_equal(key.cell.text, equal ? item->cell.text : key.cell.text);
    else
        equal &= (key.family != TF_FAMILY_TUPLE) & (item->cell.i == key.cell.i);
    if (TF_UNLIKELY((alike | slot.passed) > (alike & equal)))
        return tf_container_probe(container, key.family, key.cell, hash);
    return position;
}

#endif
