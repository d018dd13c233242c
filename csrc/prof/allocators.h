/* Puts the ledger behind the allocators of Python, NumPy, PyTorch and ours. It needs the GIL. */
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

/* For when PyTorch is loaded after the others were hooked. */
void tf_allocators_hook_tensors(void);

/* Records the large lists among some objects that are older than the profile. */
void tf_allocators_adopt(PyObject *objects);

#endif
