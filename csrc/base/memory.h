/* All memory that is not Python's comes from here, so that tests can count and fail it. */
#ifndef TF_BASE_MEMORY_H
#define TF_BASE_MEMORY_H

#include "base/error.h"

#include <stdatomic.h>

/* `count` items of `size` bytes, uninitialised. On failure, NULL and a TF_MEMORY_ERROR. */
void *tf_alloc(int64_t count, int64_t size, tf_error *error);
void *tf_alloc_zeroed(int64_t count, int64_t size, tf_error *error);
/* Like realloc: on failure `memory` is left as it was. */
void *tf_realloc(void *memory, int64_t count, int64_t size, tf_error *error);
void tf_free(void *memory);

/*
 * For tests. The audit counts blocks from when it is started; the `fail_at`-th allocation after
 * that fails (counting from 1; 0 fails none). Stopping gives the number of allocations tried
 * and the number of blocks allocated less those freed.
 */
void tf_memory_audit_start(int64_t fail_at);
void tf_memory_audit_stop(int64_t *tried, int64_t *outstanding);

/* Reference counts of objects that any thread may hold. */
typedef _Atomic int64_t tf_refcount;

TF_INLINE void tf_refcount_increment(tf_refcount *count) {
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

/* True if that was the last reference. A sole owner skips the locked instruction. */
TF_INLINE bool tf_refcount_decrement(tf_refcount *count) {
    return atomic_load_explicit(count, memory_order_acquire) == 1 ||
           atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

#endif
