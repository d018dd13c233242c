/*
 * Copies among Python's own large blocks, such as a list's items. CPython fills these in loops of
 * its own, so a copy is known by its result: a new block that reads like one that is alive.
 * All of this needs the GIL, and sees only blocks that the ledger has recorded.
 */
#ifndef TF_PROF_COPIES_H
#define TF_PROF_COPIES_H

#include "prof/peek.h"
#include "prof/spool.h"

/* Above the size of the buffers through which NumPy's ufuncs pass their operands. */
enum { TF_COPIES_LEAST = 1 << 18 };

/* Whether a block is waiting to be judged. */
extern bool tf_copies_pending;

/* A block that may be copied. Given the node that allocated it, it is blank and may be a copy. */
void tf_copies_note(void *block, size_t size, tf_ref node);
void tf_copies_forget(const void *block);

/* Before the next allocation or release, when the block is filled and its source still there. */
void tf_copies_judge(void);

void tf_copies_clear(void);

#endif
