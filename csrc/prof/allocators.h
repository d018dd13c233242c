/* Puts the ledger behind Python's allocators, NumPy's and our own buffers'. It needs the GIL. */
#ifndef TF_PROF_ALLOCATORS_H
#define TF_PROF_ALLOCATORS_H

#include "prof/peek.h"

/* NumPy's PyDataMemAllocator. */
typedef struct {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block, size_t size);
} tf_array_allocator;

/*
 * `arrays` is NumPy's default allocator, which is changed in place: a handler of our own would
 * reach neither new threads nor older arrays.
 */
void tf_allocators_hook(tf_array_allocator *arrays);
void tf_allocators_unhook(void);

/* Records the large lists among some objects that are older than the profile. */
void tf_allocators_adopt(PyObject *objects);

#endif
