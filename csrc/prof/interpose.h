/* Sees the large copies that one shared library makes, by rebinding its memcpy and memmove. */
#ifndef TF_PROF_INTERPOSE_H
#define TF_PROF_INTERPOSE_H

#include <stddef.h>

/* The library is the one that holds the address `inside`. Off Linux this does nothing. */
void tf_interpose_copies(const void *inside, size_t least, void (*observe)(size_t size));
void tf_interpose_undo(void);

#endif
