/* The filter's inner loops, one for each instruction set. */
#ifndef TF_COLUMN_COMPRESS_H
#define TF_COLUMN_COMPRESS_H

#include "base/compiler.h"

/* A run of rows that starts on a word of the mask. */
typedef struct {
    const uint64_t *words; /* zero past the last row */
    int64_t length, kept;
    bool streaming; /* the whole result is too large to stay in cache */
} tf_compress_run;

/* Copies the kept values. Reads `length` values and writes `kept`, and touches no others. */
void tf_compress_values(const tf_compress_run *run, const void *from, void *to, int width);

/* The same for bits. `to` starts zeroed; other threads may be filling the neighbouring bits. */
void tf_compress_bits(const tf_compress_run *run, const void *from, int64_t from_start,
                      uint64_t *to, int64_t to_start);

#endif
