#define Py_BUILD_CORE_MODULE
#include "prof/frames.h"

#include "prof/code.h"
#include "prof/map.h"

#if PY_VERSION_HEX < 0x03100000 && !defined(Py_GIL_DISABLED)

#include <internal/pycore_frame.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe_structs.h>
#endif

/* What is wanted of a frame. `code` is NULL for one that stands for a call from C. */
typedef struct {
    const void *code;
    const char *instruction;
    const _PyInterpreterFrame *previous;
} frame_view;

#if PY_VERSION_HEX >= 0x030E0000

static frame_view view_of(const _PyInterpreterFrame *frame) {
    const char *tagged = NULL;
    memcpy((void *)&tagged, &frame->f_executable, sizeof tagged);
    return (frame_view){frame->owner >= FRAME_OWNED_BY_INTERPRETER ? NULL
                                                                   : tagged - (uintptr_t)tagged % 4,
                        (const char *)frame->instr_ptr, frame->previous};
}

#elif PY_VERSION_HEX >= 0x030D0000

static frame_view view_of(const _PyInterpreterFrame *frame) {
    return (frame_view){frame->owner == FRAME_OWNED_BY_CSTACK ? NULL : frame->f_executable,
                        (const char *)frame->instr_ptr, frame->previous};
}

#else

static frame_view view_of(const _PyInterpreterFrame *frame) {
    return (frame_view){frame->owner > FRAME_OWNED_BY_FRAME_OBJECT ? NULL : frame->f_code,
                        (const char *)frame->prev_instr, frame->previous};
}

#endif

#if PY_VERSION_HEX >= 0x030D0000

static _PyInterpreterFrame **top_of(const PyThreadState *state, tf_access access) {
    (void)access;
    return (_PyInterpreterFrame **)&state->current_frame;
}

void tf_frames_nudge(void) {}

#else

static _PyInterpreterFrame **top_of(const PyThreadState *state, tf_access access) {
    _PyCFrame *loop = NULL;
    bool read = tf_peek((void *)&loop, (const void *)&state->cframe, sizeof(void *), access);
    return read && loop ? &loop->current_frame : NULL;
}

PyAPI_FUNC(void) _PyEval_SignalReceived(PyInterpreterState *interpreter);

/* These versions interrupt the main thread only if the request comes from that thread itself. */
void tf_frames_nudge(void) {
    _PyEval_SignalReceived(PyInterpreterState_Main());
}

#endif

#if PY_VERSION_HEX >= 0x030C0000

#define RECURSION_REMAINING py_recursion_remaining

bool tf_frames_call_soon(int (*function)(void *)) {
    return Py_AddPendingCall(function, NULL) == 0;
}

#else

#define RECURSION_REMAINING recursion_remaining

PyAPI_FUNC(int) _PyEval_AddPendingCall(PyInterpreterState *interpreter, int (*function)(void *),
                                       void *argument);

/* The public call looks at whichever thread has the GIL, which may be ending. */
bool tf_frames_call_soon(int (*function)(void *)) {
    return _PyEval_AddPendingCall(PyInterpreterState_Main(), function, NULL) == 0;
}

#endif

#if PY_VERSION_HEX >= 0x030F0000
#define BOTTOM_OF(state) ((state)->base_frame)
#else
#define BOTTOM_OF(state) NULL
#endif

enum {
    DEEPEST = 4096, /* of a deeper stack, the outermost frames are left out */
    PAGE = 4096,
    FRAME_SIZE = offsetof(_PyInterpreterFrame, localsplus),
};

static struct {
    bool checked;
    int depth;
    struct {
        tf_ref function;
        int32_t line;
    } sites[DEEPEST]; /* innermost first */
    const char *page; /* that `copy` is of: most frames lie next to their callers */
    char copy[PAGE];
} stack;

static const _PyInterpreterFrame *top_frame(const PyThreadState *state, tf_access access) {
    _PyInterpreterFrame **place = top_of(state, access), *top = NULL;
    return place && tf_peek((void *)&top, (const void *)place, sizeof(void *), access) ? top : NULL;
}

static bool view_frame(frame_view *view, const _PyInterpreterFrame *frame, tf_access access) {
    if (access != TF_ACCESS_PEEK) {
        *view = view_of(frame);
        return true;
    }
    _PyInterpreterFrame copy;
    size_t offset = (uintptr_t)frame % PAGE;
    const char *page = (const char *)frame - offset;
    if (offset + FRAME_SIZE > PAGE) {
        if (!tf_peek(&copy, frame, FRAME_SIZE, access))
            return false;
    } else {
        if (!page || (page != stack.page && !tf_peek(stack.copy, page, PAGE, access)))
            return false;
        stack.page = page;
        memcpy(&copy, stack.copy + offset, FRAME_SIZE);
    }
    *view = view_of(&copy);
    return true;
}

static int64_t instruction_number(frame_view view) {
    uintptr_t first = (uintptr_t)view.code + offsetof(PyCodeObject, co_code_adaptive);
    return (int64_t)((uintptr_t)view.instruction - first) / 2;
}

bool tf_frames_read(const PyThreadState *state, tf_access access, uint64_t *digest) {
    stack.depth = 0;
    stack.page = NULL;
    *digest = 0;
    frame_view view = {.previous = top_frame(state, access)};
    for (int steps = 0; view.previous && stack.depth < DEEPEST; steps++) {
        if (steps > 3 * DEEPEST || !view_frame(&view, view.previous, access))
            return false;
        if (!view.code)
            continue;
        tf_ref ref = tf_code_function(view.code, access);
        const tf_function *function = tf_spool_at(ref);
        int64_t at = instruction_number(view);
        if (!ref || at < -1 || at >= function->n_instructions)
            return false;
        if (at < function->first_traceable || at < 0)
            continue;
        stack.sites[stack.depth].function = ref;
        stack.sites[stack.depth++].line = function->lines[at];
        *digest = tf_map_mix(*digest, (uint64_t)ref << 32 | (uint64_t)at);
    }
    return stack.depth > 0;
}

tf_ref tf_frames_node(tf_ref thread) {
    tf_ref node = thread;
    for (int i = stack.depth - 1; i >= 0; i--)
        node = tf_spool_child(node, stack.sites[i].function, stack.sites[i].line);
    return node;
}

bool tf_frames_thread(const PyThreadState *state, uint64_t *id, const PyThreadState **next) {
    PyThreadState copy;
    if (!tf_peek(&copy, state, sizeof copy, TF_ACCESS_PEEK) ||
        copy.interp != PyInterpreterState_Main())
        return false;
    /* Until a new thread runs, its state may bear its maker's id. */
    *id = copy.datastack_chunk ? copy.native_thread_id : 0;
    *next = copy.next;
    return true;
}

int tf_frames_argument(void) {
    const PyThreadState *state = stack.checked ? PyGILState_GetThisThreadState() : NULL;
    const _PyInterpreterFrame *top = state ? top_frame(state, TF_ACCESS_OWN) : NULL;
    frame_view view = top ? view_of(top) : (frame_view){0};
    return view.code && instruction_number(view) >= 0 ? (uint8_t)view.instruction[1] : -1;
}

/* Follows only pointers that the public interface has just vouched for. */
bool tf_frames_check(void) {
    PyThreadState *state = PyThreadState_Get();
    PyFrameObject *frame = PyThreadState_GetFrame(state);
    const _PyInterpreterFrame *top = top_frame(state, TF_ACCESS_OWN);
    bool agrees = frame && top && state->interp == PyInterpreterState_Main() &&
                  state->native_thread_id == PyThread_get_thread_native_id() &&
                  frame->f_frame == top;
    while (agrees && frame && frame->f_frame) {
        frame_view view = view_of(frame->f_frame);
        PyCodeObject *code = PyFrame_GetCode(frame);
        agrees = view.code == code && 2 * instruction_number(view) == PyFrame_GetLasti(frame);
        Py_XDECREF(code);
        Py_SETREF(frame, PyFrame_GetBack(frame));
        for (int shims = 0; agrees && frame && view.previous != frame->f_frame; shims++) {
            agrees = view.previous && shims < 4;
            view = agrees ? view_of(view.previous) : view;
        }
    }
    Py_XDECREF(frame);
    PyErr_Clear();
    return stack.checked = agrees;
}

PyObject *tf_frames_call_alone(PyObject *function, PyObject *arguments) {
    PyThreadState *state = PyThreadState_Get();
    _PyInterpreterFrame **place = top_of(state, TF_ACCESS_OWN), *top = *place;
    int depth = Py_GetRecursionLimit() - state->RECURSION_REMAINING;
    *place = BOTTOM_OF(state);
    state->RECURSION_REMAINING += depth;
    PyObject *result = PyObject_Call(function, arguments, NULL);
    state->RECURSION_REMAINING -= depth;
    *place = top;
    return result;
}

#else /* a version that is not known: the check fails, so nothing else is asked */

bool tf_frames_check(void) {
    return false;
}

bool tf_frames_read(const PyThreadState *state, tf_access access, uint64_t *digest) {
    Py_UNREACHABLE();
}

tf_ref tf_frames_node(tf_ref thread) {
    Py_UNREACHABLE();
}

bool tf_frames_thread(const PyThreadState *state, uint64_t *id, const PyThreadState **next) {
    Py_UNREACHABLE();
}

int tf_frames_argument(void) {
    return -1;
}

bool tf_frames_call_soon(int (*function)(void *)) {
    Py_UNREACHABLE();
}

void tf_frames_nudge(void) {}

PyObject *tf_frames_call_alone(PyObject *function, PyObject *arguments) {
    Py_UNREACHABLE();
}

#endif
