/*
 * Stores that bypass the cache. An ordinary store first reads the line that it overwrites, which
 * for an output too large to stay cached is a quarter of all traffic in a loop like c = a + b.
 */
#ifndef TF_BASE_STREAM_H
#define TF_BASE_STREAM_H

#include "base/compiler.h"

/* Smaller outputs are likely to be read again from the cache. */
enum { TF_STREAM_THRESHOLD = 8 << 20 };

/* Copies lines of 64 bytes to an address that is aligned for them. */
void tf_stream_lines(void *to, const void *from, int count);

/* Call this before another thread may read what this one has streamed. */
void tf_stream_finish(void);

#endif
