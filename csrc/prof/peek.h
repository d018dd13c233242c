/* Reading the interpreter's memory, from wherever the profiler happens to run. */
#ifndef TF_PROF_PEEK_H
#define TF_PROF_PEEK_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/compiler.h"

#include <time.h>

#ifdef __linux__
#include <sys/uio.h>
#endif

typedef enum {
    TF_ACCESS_PEEK, /* anything may be half written or freed; a bad address is an error */
    TF_ACCESS_OWN,  /* a still stack, and what it keeps alive */
    TF_ACCESS_GIL,  /* the same, and references may be taken */
} tf_access;

TF_INLINE bool tf_peek(void *to, const void *from, size_t size, tf_access access) {
    if (access != TF_ACCESS_PEEK) {
        memcpy(to, from, size);
        return true;
    }
#ifdef __linux__
    struct iovec local = {to, size}, remote = {(void *)from, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
#else
    return false;
#endif
}

/* In nanoseconds; -1 for the clock of a thread that has ended. */
TF_INLINE int64_t tf_clock(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) < 0 ? -1 : now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
