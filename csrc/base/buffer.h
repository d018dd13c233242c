/* Reference-counted bytes that carry their own deallocator. Written once, then only read. */
#ifndef TF_BASE_BUFFER_H
#define TF_BASE_BUFFER_H

#include "base/memory.h"

/* Buffers made here start on a multiple of this, and have as many spare bytes past their end. */
enum { TF_BUFFER_ALIGNMENT = 64 };

typedef struct tf_buffer {
    tf_refcount refs;
    void *data; /* read it through tf_buffer_host */
    int64_t size;
    void (*release)(void *owner); /* NULL when the bytes follow this header */
    void *owner;
} tf_buffer;

/* `count` items of `size` bytes, uninitialised. NULL and a TF_MEMORY_ERROR on failure. */
tf_buffer *tf_buffer_new(int64_t count, int64_t size, tf_error *error);

/*
 * Someone else's bytes, which have no spare bytes and any alignment. `release(owner)` is called
 * exactly once, on any thread: with the last reference, or at once if this fails.
 */
tf_buffer *tf_buffer_wrap(const void *data, int64_t size, void (*release)(void *), void *owner,
                          tf_error *error);

/* Replaces an unshared buffer (or NULL) by one of another size with the same leading bytes. */
tf_status tf_buffer_resize(tf_buffer **buffer, int64_t count, int64_t size, tf_error *error);

/*
 * Call it before scattering writes all over a new buffer. The first few would each wait for the
 * system to clear a huge page, and so for the whole buffer, with no chance to stop in between.
 */
TF_CHECKED tf_status tf_buffer_touch(tf_buffer *buffer, tf_error *error);

/* Both accept NULL. */
tf_buffer *tf_buffer_retain(tf_buffer *buffer);
void tf_buffer_release(tf_buffer *buffer);

/* For the profiler. It is told of the buffers made here, and of copies, on whichever thread. */
typedef struct {
    void (*made)(const void *data, size_t size);
    void (*released)(const void *data, size_t size);
    void (*copied)(size_t size);
} tf_buffer_observer;

/* NULL for none. */
void tf_buffer_observe(const tf_buffer_observer *observer);

/* Says that a buffer is filled with what is already held elsewhere. */
void tf_buffer_note_copy(const tf_buffer *buffer);

TF_INLINE void *tf_buffer_host(const tf_buffer *buffer) {
    return buffer->data;
}

#endif
