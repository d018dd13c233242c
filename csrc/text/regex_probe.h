/* Where in 64 bytes a match may start. Most of a search is this, so it has SIMD variants. */
#ifndef TF_TEXT_REGEX_PROBE_H
#define TF_TEXT_REGEX_PROBE_H

#include "base/cpu.h"
#include "text/regex_program.h"

/* A bit for each byte. */
typedef struct {
    uint64_t starts; /* every probe passes, and for a pattern of `words` it is not inside one */
    uint64_t wide;   /* beyond ASCII */
} tf_regex_window;

typedef tf_regex_window tf_regex_prober(const tf_regex *regex, const char *at);

extern tf_regex_prober *const tf_regex_probers[TF_SIMD_COUNT];

#endif
