#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "base/clock.h"

#include <time.h>

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double tf_clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double tf_clock_roughly(void) {
#ifdef CLOCK_MONOTONIC_COARSE
    return read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return tf_clock_now();
#endif
}
