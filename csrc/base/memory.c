#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static struct {
    atomic_bool on;
    _Atomic int64_t fail_at, tried, outstanding;
} audit;

static bool auditing(void) {
    return TF_UNLIKELY(atomic_load_explicit(&audit.on, memory_order_relaxed));
}

void tf_memory_audit_start(int64_t fail_at) {
    audit.fail_at = fail_at;
    audit.tried = 0;
    audit.outstanding = 0;
    audit.on = true;
}

void tf_memory_audit_stop(int64_t *tried, int64_t *outstanding) {
    audit.on = false;
    *tried = audit.tried;
    *outstanding = audit.outstanding;
}

void *tf_realloc(void *memory, int64_t count, int64_t size, tf_error *error) {
    int64_t bytes = 0;
    bool refused = __builtin_mul_overflow(count, size, &bytes) || bytes < 0 ||
                   (auditing() && ++audit.tried == audit.fail_at);
    bool fresh = memory == NULL;
    size_t request = (size_t)tf_max(bytes, 1);
    void *result = refused ? NULL : fresh ? malloc(request) : realloc(memory, request);
    if (TF_UNLIKELY(!result))
        tf_error_set(error, TF_MEMORY_ERROR, "cannot allocate %.0f bytes",
                     (double)count * (double)size);
    else if (fresh && auditing())
        audit.outstanding++;
    return result;
}

void *tf_alloc(int64_t count, int64_t size, tf_error *error) {
    return tf_realloc(NULL, count, size, error);
}

void *tf_alloc_zeroed(int64_t count, int64_t size, tf_error *error) {
    void *memory = tf_alloc(count, size, error);
    return memory ? memset(memory, 0, (size_t)(count * size)) : NULL;
}

void tf_free(void *memory) {
    if (memory && auditing())
        audit.outstanding--;
    free(memory);
}
