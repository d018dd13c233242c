#include "prof/copies.h"

#include "prof/frames.h"

#include <opcode.h>

enum {
    MOST_BLOCKS = 1024, /* beyond which the oldest are forgotten */
    PROBES = 16,
    PROBE_SIZE = 24, /* a whole entry of a dict */
    EDGE = 128,      /* bytes at either end, where headers and padding differ */
};

typedef struct {
    char *start;
    size_t size;
} span;

bool tf_copies_pending;

static struct {
    span live[MOST_BLOCKS];
    int count;
    span suspect;
    tf_ref node;
    bool may_repeat; /* it may be one item many times over, as [0] * n is */
} blocks;

static size_t probe_at(size_t size, int probe) {
    return (EDGE + (size - EDGE - EDGE - PROBE_SIZE) / (PROBES - 1) * (size_t)probe) / 8 * 8;
}

void tf_copies_note(void *block, size_t size, tf_ref node) {
    if (blocks.count == MOST_BLOCKS)
        tf_copies_forget(blocks.live[0].start);
    blocks.live[blocks.count++] = (span){block, size};
    if (!node)
        return;
    /* What an earlier copy left in the same memory must not pass for a new one. */
    for (int probe = 0; probe < PROBES; probe++)
        memset((char *)block + probe_at(size, probe), 0, PROBE_SIZE);
    int argument = tf_frames_argument();
    blocks.may_repeat = argument < 0 || argument == NB_MULTIPLY || argument == NB_INPLACE_MULTIPLY;
    blocks.suspect = (span){block, size};
    blocks.node = node;
    tf_copies_pending = true;
}

void tf_copies_forget(const void *block) {
    int i = blocks.count - 1;
    while (i >= 0 && blocks.live[i].start != block)
        i--;
    if (i >= 0)
        memmove(&blocks.live[i], &blocks.live[i + 1], (size_t)(--blocks.count - i) * sizeof(span));
}

/* A list that grew to its length has up to an eighth to spare, and its copy has not. */
static bool reads_like(span copy, span source) {
    bool alike = source.start != copy.start && source.size + EDGE >= copy.size &&
                 source.size <= copy.size + copy.size / 4;
    for (int probe = 0; alike && probe < PROBES; probe++) {
        size_t offset = probe_at(copy.size, probe);
        alike = memcmp(copy.start + offset, source.start + offset, PROBE_SIZE) == 0;
    }
    return alike;
}

/* Blocks that are mostly zeros, or a repeat, read alike without either being a copy. */
static bool is_telling(span block) {
    static const char zeros[PROBE_SIZE];
    int blank = 0;
    for (int probe = 0; probe < PROBES; probe++)
        blank += memcmp(block.start + probe_at(block.size, probe), zeros, PROBE_SIZE) == 0;
    return blank < PROBES / 2 && !blocks.may_repeat;
}

void tf_copies_judge(void) {
    if (!tf_copies_pending)
        return;
    tf_copies_pending = false;
    int i = is_telling(blocks.suspect) ? blocks.count - 1 : -1;
    while (i >= 0 && !reads_like(blocks.suspect, blocks.live[i]))
        i--;
    if (i >= 0 && tf_spool_lock()) {
        tf_spool_node(blocks.node)->dups += (int64_t)blocks.suspect.size;
        tf_spool_unlock();
    }
}

void tf_copies_clear(void) {
    tf_copies_pending = false;
    blocks.count = 0;
}
