#include "prof/allocators.h"

#include "base/buffer.h"
#include "prof/copies.h"
#include "prof/interpose.h"
#include "prof/ledger.h"
#include "prof/rebind.h"

/* Python's. The raw domain is left alone, as these two pass their large blocks on to it. */
static const PyMemAllocatorDomain DOMAINS[] = {PYMEM_DOMAIN_MEM, PYMEM_DOMAIN_OBJ};

static struct {
    int64_t countdown;
    bool on, reached;
    PyMemAllocatorEx next[TF_COUNT_OF(DOMAINS)];
} python;

/* Whether an allocation needs more than counting. A copy is judged at the first call after it. */
TF_INLINE bool is_notable(size_t size) {
    python.countdown -= (int64_t)(size % TF_LEDGER_LARGE);
    return TF_UNLIKELY((python.countdown < 0) | (size >= TF_LEDGER_LARGE) | tf_copies_pending);
}

/* A subinterpreter may have a GIL and a heap of its own. */
static bool is_in_main_interpreter(void) {
#if PY_VERSION_HEX >= 0x030D0000
    const PyThreadState *state = PyThreadState_GetUnchecked();
#else
    const PyThreadState *state = _PyThreadState_UncheckedGet();
#endif
    return state && state->interp == PyInterpreterState_Main();
}

static int64_t remove_block(void *block) {
    if (is_in_main_interpreter())
        tf_copies_judge();
    int64_t weight = tf_ledger_remove(block, 0);
    if (weight >= TF_COPIES_LEAST)
        tf_copies_forget(block);
    return weight;
}

/* `block` replaces one that weighed `before`. If it is `blank`, it is about to be filled. */
__attribute__((noinline)) static void *note(void *block, size_t size, int64_t before, bool blank) {
    python.reached = true;
    if (!python.on || !is_in_main_interpreter()) {
        python.countdown = python.on ? tf_ledger_first_countdown() : TF_LEDGER_LARGE;
        return block;
    }
    tf_copies_judge();
    python.countdown -= (int64_t)(size - size % TF_LEDGER_LARGE);
    int64_t weight = tf_ledger_weigh(size, &python.countdown);
    bool recorded = tf_ledger_add(block, weight);
    tf_ref node = block ? tf_ledger_charge(weight - before, 0, TF_ACCESS_GIL) : 0;
    if (recorded && size >= TF_COPIES_LEAST)
        tf_copies_note(block, size, blank ? node : 0);
    return block;
}

static void *python_malloc(void *context, size_t size) {
    const PyMemAllocatorEx *next = context;
    if (is_notable(size))
        return note(next->malloc(next->ctx, size), size, 0, true);
    return next->malloc(next->ctx, size);
}

static void *python_calloc(void *context, size_t count, size_t size) {
    const PyMemAllocatorEx *next = context;
    if (is_notable(count * size))
        return note(next->calloc(next->ctx, count, size), count * size, 0, false);
    return next->calloc(next->ctx, count, size);
}

static void *python_realloc(void *context, void *block, size_t size) {
    const PyMemAllocatorEx *next = context;
    if (!is_notable(size) && !*tf_ledger_slot(block))
        return next->realloc(next->ctx, block, size);
    int64_t before = remove_block(block);
    void *moved = next->realloc(next->ctx, block, size);
    if (!moved)
        tf_ledger_add(block, before);
    return note(moved, size, before, !block);
}

__attribute__((noinline)) static void free_noted(const PyMemAllocatorEx *next, void *block) {
    tf_ledger_charge(-remove_block(block), 0, TF_ACCESS_GIL);
    next->free(next->ctx, block);
}

static void python_free(void *context, void *block) {
    const PyMemAllocatorEx *next = context;
    if (TF_UNLIKELY(*tf_ledger_slot(block)))
        free_noted(next, block);
    else
        next->free(next->ctx, block);
}

/* Another tool, such as tracemalloc, may have hooked in above us, or put back what we replaced. */
static bool is_in_chain(int domain) {
    PyMemAllocatorEx top;
    PyMem_GetAllocator(DOMAINS[domain], &top);
    python.countdown = -1;
    python.reached = false;
    top.free(top.ctx, top.malloc(top.ctx, 1));
    return python.reached;
}

/* Arrays and buffers come and go on any thread, with or without the GIL. */
static _Thread_local int64_t countdown_here = TF_LEDGER_LARGE / 2;

static void *note_here(void *block, size_t size, int64_t before) {
    if (block) {
        countdown_here -= (int64_t)size;
        int64_t weight = tf_ledger_weigh(size, &countdown_here);
        tf_ledger_add(block, weight);
        tf_ledger_charge(weight - before, 0, TF_ACCESS_OWN);
    }
    return block;
}

static void note_release(const void *block, size_t size) {
    tf_ledger_charge(-tf_ledger_remove(block, size), 0, TF_ACCESS_OWN);
}

static struct {
    tf_array_allocator *hooked, next;
} arrays;

static void *array_malloc(void *context, size_t size) {
    return note_here(arrays.next.malloc(context, size), size, 0);
}

static void *array_calloc(void *context, size_t count, size_t size) {
    return note_here(arrays.next.calloc(context, count, size), count * size, 0);
}

static void *array_realloc(void *context, void *block, size_t size) {
    int64_t before = tf_ledger_remove(block, 0);
    void *moved = arrays.next.realloc(context, block, size);
    if (!moved)
        tf_ledger_add(block, before);
    return note_here(moved, size, before);
}

static void array_free(void *context, void *block, size_t size) {
    note_release(block, size);
    arrays.next.free(context, block, size);
}

/* PyTorch's CPU allocator is in its library c10, which aligns nothing else. */
static tf_rebinding tensors;

static int tensor_memalign(void **block, size_t alignment, size_t size) {
    int failure = posix_memalign(block, alignment, size);
    if (!failure)
        note_here(*block, size, 0);
    return failure;
}

/* c10 may keep this as a deleter, and call it when the profile is long over. */
static void tensor_free(void *block) {
    note_release(block, 0);
    free(block);
}

void tf_allocators_hook_tensors(void) {
    const tf_replacement replacements[] = {
        {"posix_memalign", (void *)tensor_memalign}, {"free", (void *)tensor_free}, {0}};
    if (python.on && !tensors.count)
        tf_rebind_named(&tensors, "libc10.so", replacements);
}

static void note_buffer(const void *block, size_t size) {
    note_here((void *)block, size, 0);
}

static void note_copy(size_t size) {
    tf_ledger_charge(0, (int64_t)size, TF_ACCESS_OWN);
}

static const tf_buffer_observer OBSERVER = {note_buffer, note_release, note_copy};

void tf_allocators_hook(tf_array_allocator *numpy) {
    for (int d = 0; d < TF_COUNT_OF(DOMAINS); d++) {
        if (is_in_chain(d))
            continue;
        PyMem_GetAllocator(DOMAINS[d], &python.next[d]);
        PyMem_SetAllocator(DOMAINS[d],
                           &(PyMemAllocatorEx){&python.next[d], python_malloc, python_calloc,
                                               python_realloc, python_free});
    }
    python.on = true;
    python.countdown = countdown_here = tf_ledger_first_countdown();
    arrays.hooked = numpy;
    arrays.next = *numpy;
    *numpy =
        (tf_array_allocator){numpy->context, array_malloc, array_calloc, array_realloc, array_free};
    tf_interpose_copies(numpy, TF_COPIES_LEAST, note_copy);
    tf_buffer_observe(&OBSERVER);
    tf_allocators_hook_tensors();
}

void tf_allocators_unhook(void) {
    python.on = false;
    bool intact = true;
    for (int d = 0; d < TF_COUNT_OF(DOMAINS); d++) {
        intact &= is_in_chain(d);
        PyMemAllocatorEx top;
        PyMem_GetAllocator(DOMAINS[d], &top);
        if (top.malloc == python_malloc) /* or else we stay, and pass everything on */
            PyMem_SetAllocator(DOMAINS[d], &python.next[d]);
    }
    if (intact)
        tf_copies_judge();
    else
        tf_spool_confess(TF_FLAW_ALLOCATOR_TAKEN);
    tf_copies_clear();
    *arrays.hooked = arrays.next;
    tf_interpose_undo();
    tf_rebind_undo(&tensors);
    tf_buffer_observe(NULL);
}

void tf_allocators_adopt(PyObject *objects) {
    for (Py_ssize_t i = 0; python.on && i < PyList_GET_SIZE(objects); i++) {
        const PyListObject *list = (PyListObject *)PyList_GET_ITEM(objects, i);
        int64_t size =
            PyList_Check((PyObject *)list) ? list->allocated * (int64_t)sizeof(PyObject *) : 0;
        if (size >= TF_COPIES_LEAST && tf_ledger_add((void *)list->ob_item, size)) {
            tf_copies_forget((void *)list->ob_item);
            tf_copies_note((void *)list->ob_item, (size_t)size, 0);
        }
    }
}
