#include "prof/ledger.h"

#include "base/random.h"
#include "prof/map.h"

#include <pthread.h>

enum { LONGEST_PREFIX = 64 }; /* of a block, before the object in it */

uint8_t tf_ledger_filter[TF_LEDGER_FILTER];

static struct {
    tf_locator *locate;
    bool exact;
    tf_map blocks; /* their weights, by address */
    tf_random random;
    const void *last_block;
    tf_ref last_node, redirected;
    pthread_t redirector;
} ledger;

void tf_ledger_start(tf_locator *locate, bool exact) {
    ledger.locate = locate;
    ledger.exact = exact;
    ledger.random.state = (uint64_t)tf_clock(CLOCK_MONOTONIC);
}

void tf_ledger_stop(void) {
    tf_map_clear(&ledger.blocks);
    memset(tf_ledger_filter, 0, sizeof tf_ledger_filter);
    ledger.last_block = NULL;
    ledger.redirected = 0;
}

tf_ref tf_ledger_here(tf_access access) {
    return ledger.locate(access);
}

int64_t tf_ledger_first_countdown(void) {
    return ledger.exact ? 0 : TF_LEDGER_LARGE / 2;
}

int64_t tf_ledger_weigh(size_t size, int64_t *countdown) {
    if (ledger.exact || size >= TF_LEDGER_LARGE) {
        *countdown = ledger.exact ? 0 : *countdown + (int64_t)size;
        return (int64_t)size;
    }
    int64_t weight = 0;
    if (*countdown >= 0)
        return 0;
    if (!tf_spool_lock()) {
        *countdown = TF_LEDGER_LARGE;
        return 0;
    }
    /* Uneven, so as not to fall in step with a loop. */
    for (; *countdown < 0; weight += TF_LEDGER_LARGE)
        *countdown += TF_LEDGER_LARGE / 2 + tf_random_below(&ledger.random, TF_LEDGER_LARGE);
    tf_spool_unlock();
    return weight;
}

/* A count that has reached its limit stays there. */
static int64_t take(const void *block) {
    int64_t weight = (int64_t)tf_map_take(&ledger.blocks, (uintptr_t)block);
    *tf_ledger_slot(block) -= weight && *tf_ledger_slot(block) < UINT8_MAX;
    return weight;
}

int64_t tf_ledger_remove(const void *block, size_t size) {
    int64_t weight = 0;
    if (block && *tf_ledger_slot(block) && tf_spool_lock()) {
        weight = take(block);
        tf_spool_unlock();
    }
    return !weight && block && (ledger.exact || size >= TF_LEDGER_LARGE) ? (int64_t)size : weight;
}

bool tf_ledger_add(const void *block, int64_t weight) {
    if (!block || !weight || !tf_spool_lock())
        return false;
    take(block); /* in case its last release was not seen */
    bool added = tf_map_put(&ledger.blocks, (uintptr_t)block, (uint64_t)weight);
    *tf_ledger_slot(block) += added && *tf_ledger_slot(block) < UINT8_MAX;
    ledger.last_block = block;
    ledger.last_node = 0;
    tf_spool_unlock();
    return added;
}

tf_ref tf_ledger_charge(int64_t bytes, int64_t copied, tf_access access) {
    if ((!bytes && !copied) || !tf_spool_lock())
        return 0;
    bool redirected = ledger.redirected && pthread_equal(ledger.redirector, pthread_self());
    tf_ref ref = redirected ? ledger.redirected : ledger.locate(access);
    tf_call_node *node = tf_spool_node(ref);
    node->alloc += tf_max(bytes, 0);
    node->release += tf_max(-bytes, 0);
    node->dups += copied;
    ledger.last_node = bytes > 0 ? ref : ledger.last_node;
    tf_spool_unlock();
    return ref;
}

void tf_ledger_forgive(const void *object) {
    if ((uintptr_t)object - (uintptr_t)ledger.last_block > LONGEST_PREFIX || !tf_spool_lock())
        return;
    tf_call_node *node = tf_spool_node(ledger.last_node);
    node->alloc -= tf_min(node->alloc, take(ledger.last_block));
    ledger.last_block = NULL;
    tf_spool_unlock();
}

void tf_ledger_redirect(tf_ref node) {
    if (tf_spool_lock()) {
        ledger.redirected = node;
        ledger.redirector = pthread_self();
        tf_spool_unlock();
    }
}
