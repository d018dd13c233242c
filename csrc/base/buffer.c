#include "base/buffer.h"

#include "base/pages.h"
#include "base/pool.h"

enum { WORTH_TOUCHING = 128 << 20 };

/* AddressSanitizer knows the bounds and the lifetime only of what comes from malloc. */
#ifdef __SANITIZE_ADDRESS__
enum { MAY_MAP = false };
#else
enum { MAY_MAP = true };
#endif

static const tf_buffer_observer *_Atomic observing;

void tf_buffer_observe(const tf_buffer_observer *observer) {
    observing = observer;
}

void tf_buffer_note_copy(const tf_buffer *buffer) {
    const tf_buffer_observer *observer = observing;
    if (TF_UNLIKELY(observer))
        observer->copied((size_t)buffer->size);
}

static tf_buffer *buffer_init(tf_buffer *buffer, const void *data, int64_t size,
                              void (*release)(void *), void *owner) {
    *buffer = (tf_buffer){
        .refs = 1, .data = (void *)data, .size = size, .release = release, .owner = owner};
    return buffer;
}

static void release_pages(void *pages) {
    tf_pages_free(pages);
}

static tf_buffer *allocate(int64_t count, int64_t size, tf_error *error) {
    int64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes < 0 || bytes > INT64_MAX / 2) {
        tf_error_set(error, TF_MEMORY_ERROR, "cannot allocate %.0f bytes",
                     (double)count * (double)size);
        return NULL;
    }
    if (bytes >= TF_PAGES_THRESHOLD && MAY_MAP) {
        tf_pages *pages = tf_pages_new(bytes + TF_BUFFER_ALIGNMENT, error);
        return pages ? tf_buffer_wrap(pages->start, bytes, release_pages, pages, error) : NULL;
    }

    /* One block: | header | up to 63 bytes to align | data | spare bytes | */
    int64_t overhead = (int64_t)sizeof(tf_buffer) + 2 * (int64_t)TF_BUFFER_ALIGNMENT;
    tf_buffer *buffer = tf_alloc(1, overhead + bytes, error);
    if (!buffer)
        return NULL;
    char *data = (char *)(buffer + 1);
    data += -(uintptr_t)data % TF_BUFFER_ALIGNMENT;
    return buffer_init(buffer, data, bytes, NULL, NULL);
}

tf_buffer *tf_buffer_new(int64_t count, int64_t size, tf_error *error) {
    tf_buffer *buffer = allocate(count, size, error);
    const tf_buffer_observer *observer = observing;
    if (TF_UNLIKELY(observer) && buffer)
        observer->made(buffer->data, (size_t)buffer->size);
    return buffer;
}

tf_buffer *tf_buffer_wrap(const void *data, int64_t size, void (*release)(void *), void *owner,
                          tf_error *error) {
    tf_buffer *buffer = tf_alloc(1, sizeof *buffer, error);
    if (buffer)
        return buffer_init(buffer, data, size, release, owner);
    release(owner);
    return NULL;
}

tf_status tf_buffer_resize(tf_buffer **buffer, int64_t count, int64_t size, tf_error *error) {
    tf_buffer *old = *buffer;
    tf_buffer *resized = tf_buffer_new(count, size, error);
    if (!resized)
        return TF_MEMORY_ERROR;
    if (old && tf_lookout_copy(resized->data, old->data, tf_min(old->size, resized->size), error)) {
        tf_buffer_release(resized);
        return TF_STOPPED;
    }
    tf_buffer_release(old);
    *buffer = resized;
    return TF_OK;
}

static void touch_page(void *data, int64_t page) {
    ((char *)data)[page * TF_HUGE_PAGE] = 0;
}

tf_status tf_buffer_touch(tf_buffer *buffer, tf_error *error) {
    if (buffer->size < WORTH_TOUCHING)
        return TF_OK;
    return tf_pool_run(touch_page, buffer->data, tf_pieces(buffer->size, TF_HUGE_PAGE), error);
}

tf_buffer *tf_buffer_retain(tf_buffer *buffer) {
    if (buffer)
        tf_refcount_increment(&buffer->refs);
    return buffer;
}

/*
 * An owner may hold a buffer in turn, and a loop of exports and imports makes a chain of any
 * length. So below some depth, buffers wait in a list for the call above to return them.
 */
static void return_to_owner(tf_buffer *buffer) {
    enum { MOST_DEPTH = 8 };
    static _Thread_local int depth;
    static _Thread_local tf_buffer *waiting; /* linked through `data` */
    buffer->data = waiting;
    waiting = buffer;
    if (depth == MOST_DEPTH)
        return;
    depth++;
    while (waiting) {
        buffer = waiting;
        waiting = buffer->data;
        buffer->release(buffer->owner);
        tf_free(buffer);
    }
    depth--;
}

void tf_buffer_release(tf_buffer *buffer) {
    if (!buffer || !tf_refcount_decrement(&buffer->refs))
        return;
    const tf_buffer_observer *observer = observing;
    if (TF_UNLIKELY(observer) && (!buffer->release || buffer->release == release_pages))
        observer->released(buffer->data, (size_t)buffer->size);
    if (buffer->release)
        return_to_owner(buffer);
    else
        tf_free(buffer);
}
