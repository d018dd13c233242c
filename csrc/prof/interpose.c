#include "prof/interpose.h"

#include "base/compiler.h"
#include "prof/rebind.h"

#include <string.h>

static struct {
    size_t least;
    void (*observe)(size_t size);
    tf_rebinding rebinding;
} copies;

/* Moving bytes within a block is no copy of it. */
static void *copy(void *to, const void *from, size_t size) {
    uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    if (TF_UNLIKELY(size >= copies.least) && (a > b ? a - b : b - a) >= size)
        copies.observe(size);
    return memmove(to, from, size);
}

void tf_interpose_copies(const void *inside, size_t least, void (*observe)(size_t size)) {
    const tf_replacement replacements[] = {
        {"memcpy", (void *)copy}, {"memmove", (void *)copy}, {0}};
    copies.least = least;
    copies.observe = observe;
    tf_rebind_holder(&copies.rebinding, inside, replacements);
}

void tf_interpose_undo(void) {
    tf_rebind_undo(&copies.rebinding);
}
