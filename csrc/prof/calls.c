#include "prof/calls.h"

#include "prof/code.h"
#include "prof/ledger.h"

/* The CPU clock is a system call, so it is read only so often, in nanoseconds. */
enum { CPU_PERIOD = 50000 };

typedef struct {
    PyFrameObject *frame; /* a reference; NULL for a function in C */
    tf_ref parent, function;
} call;

/* One for each thread, for as long as the process lives. */
typedef struct follower {
    struct follower *next;
    int64_t run; /* that the rest is of */
    tf_ref root;
    int64_t event_at, cpu_read_at, cpu;
    call *stack;
    size_t depth, capacity;
} follower;

static struct {
    bool on;
    int64_t run;
    follower *followers;
} calls;

static _Thread_local follower *mine;

/* It needs the spool's lock. */
static tf_ref position(const follower *self) {
    if (self->depth == 0)
        return self->root;
    call top = self->stack[self->depth - 1];
    const tf_function *function = tf_spool_at(top.function);
    int line = top.frame ? PyFrame_GetLineNumber(top.frame) : 0;
    return tf_spool_child(top.parent, top.function,
                          line > 0 || !top.function ? line : function->first_line);
}

tf_ref tf_calls_here(tf_access Py_UNUSED(access)) {
    return mine && mine->run == calls.run && mine->depth > 0 ? position(mine) : 0;
}

static tf_ref function_of(PyFrameObject *frame, PyObject *builtin) {
    if (frame) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        Py_DECREF(code); /* the frame keeps it */
        return tf_code_function(code, TF_ACCESS_GIL);
    }
    if (!PyCFunction_Check(builtin))
        return tf_code_builtin(NULL, Py_TYPE(builtin)->tp_name);
    PyObject *owner = ((PyCFunctionObject *)builtin)->m_self;
    const char *prefix = NULL;
    if (owner && PyModule_Check(owner)) {
        const PyModuleDef *module = PyModule_GetDef(owner);
        prefix = module && strcmp(module->m_name, "builtins") != 0 ? module->m_name : NULL;
    } else if (owner) {
        prefix = (PyType_Check(owner) ? (PyTypeObject *)owner : Py_TYPE(owner))->tp_name;
    }
    return tf_code_builtin(prefix, ((PyCFunctionObject *)builtin)->m_ml->ml_name);
}

static bool make_room(follower *self) {
    if (self->depth < self->capacity)
        return true;
    size_t capacity = 2 * self->capacity + 32;
    call *stack = realloc(self->stack, capacity * sizeof *stack);
    if (stack) {
        self->stack = stack;
        self->capacity = capacity;
    }
    return stack != NULL;
}

static void push(follower *self, PyFrameObject *frame, PyObject *builtin, bool counted) {
    if (!make_room(self) || !tf_spool_lock())
        return;
    call entered = {(PyFrameObject *)Py_XNewRef((PyObject *)frame), position(self),
                    function_of(frame, builtin)};
    if (counted && entered.function) {
        const tf_function *function = tf_spool_at(entered.function);
        tf_spool_node(tf_spool_child(entered.parent, entered.function, function->first_line))
            ->calls++;
    }
    self->stack[self->depth++] = entered;
    tf_spool_unlock();
}

/* Releasing a frame may run any code, so the stack is whole before each. */
static void pop_to(follower *self, size_t depth) {
    while (self->depth > depth)
        Py_XDECREF(self->stack[--self->depth].frame);
    if (self->depth == 0) {
        free(self->stack);
        self->stack = NULL;
        self->capacity = 0;
    }
}

/* Takes up the stack as it stands below `frame`: at first, and after a switch of greenlets. */
static void catch_up(follower *self, PyFrameObject *frame, bool including) {
    pop_to(self, 0);
    int collecting = PyGC_Disable();
    PyObject *frames = PyList_New(0);
    frame = including ? (PyFrameObject *)Py_NewRef(frame) : PyFrame_GetBack(frame);
    while (frames && frame && PyList_Append(frames, (PyObject *)frame) == 0)
        Py_SETREF(frame, PyFrame_GetBack(frame));
    Py_XDECREF(frame);
    for (Py_ssize_t i = frames ? PyList_GET_SIZE(frames) : 0; i-- > 0;)
        push(self, (PyFrameObject *)PyList_GET_ITEM(frames, i), NULL, false);
    Py_XDECREF(frames);
    PyErr_Clear();
    if (collecting)
        PyGC_Enable();
}

static follower *enlist(void) {
    mine = calloc(1, sizeof *mine);
    if (mine) {
        mine->next = calls.followers;
        calls.followers = mine;
    }
    return mine;
}

static follower *follow(PyFrameObject *frame, bool entering) {
    follower *self = mine ? mine : enlist();
    if (!self || self->run == calls.run)
        return self;
    if (!tf_spool_lock())
        return NULL;
    self->root = tf_spool_thread(PyThread_get_thread_native_id());
    tf_spool_unlock();
    self->run = calls.run;
    self->event_at = self->cpu_read_at = tf_clock(CLOCK_MONOTONIC);
    self->cpu = tf_clock(CLOCK_THREAD_CPUTIME_ID);
    catch_up(self, frame, !entering);
    return self;
}

static void charge(follower *self) {
    int64_t now = tf_clock(CLOCK_MONOTONIC), cpu = self->cpu;
    if (self == mine && now - self->cpu_read_at > CPU_PERIOD) {
        cpu = tf_clock(CLOCK_THREAD_CPUTIME_ID);
        self->cpu_read_at = now;
    }
    if (tf_spool_lock()) {
        tf_call_node *node = tf_spool_node(position(self));
        node->time += now - self->event_at;
        node->cpu_time += cpu - self->cpu;
        tf_spool_unlock();
    }
    self->event_at = now;
    self->cpu = cpu;
}

static int on_event(PyObject *Py_UNUSED(unused), PyFrameObject *frame, int event,
                    PyObject *argument) {
    if (!calls.on) {
        PyEval_SetProfile(NULL, NULL);
        return 0;
    }
    if (event == PyTrace_CALL)
        tf_ledger_forgive(frame);
    follower *self = follow(frame, event == PyTrace_CALL);
    if (!self)
        return 0;
    charge(self);
    PyFrameObject *top = self->depth > 0 ? self->stack[self->depth - 1].frame : frame;
    if ((event == PyTrace_RETURN || event == PyTrace_C_CALL) && (top != frame || self->depth == 0))
        catch_up(self, frame, true);
    if (event == PyTrace_CALL || event == PyTrace_C_CALL)
        push(self, event == PyTrace_CALL ? frame : NULL, argument, true);
    else if (self->depth > 0 && (event == PyTrace_RETURN || !top))
        pop_to(self, self->depth - 1);
    return 0;
}

bool tf_calls_start(void) {
    PyThreadState *first = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
    for (PyThreadState *state = first; state; state = PyThreadState_Next(state)) {
        if (state->c_profilefunc && state->c_profilefunc != on_event) {
            PyErr_SetString(PyExc_RuntimeError,
                            "the calls mode needs the profile hook, which another tool has set; "
                            "remove that, or use the sample mode");
            return false;
        }
    }
    calls.on = true;
    calls.run++;
#if PY_VERSION_HEX >= 0x030C0000
    PyEval_SetProfileAllThreads(on_event, NULL);
#else
    for (PyThreadState *state = first; state; state = PyThreadState_Next(state))
        if (_PyEval_SetProfile(state, on_event, NULL) < 0)
            return false;
#endif
    return true;
}

void tf_calls_join(PyFrameObject *frame) {
    PyEval_SetProfile(on_event, NULL);
    on_event(NULL, frame, PyTrace_CALL, NULL);
}

/* Other threads unhook themselves at their next event. */
void tf_calls_stop(void) {
    if (!calls.on)
        return;
    calls.on = false;
    PyThreadState *own = PyThreadState_Get();
    bool taken = own->c_profilefunc != on_event;
    PyThreadState *state = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
    for (; state; state = PyThreadState_Next(state))
        taken |= state->c_profilefunc && state->c_profilefunc != on_event;
    if (own->c_profilefunc == on_event)
        PyEval_SetProfile(NULL, NULL);
    if (taken)
        tf_spool_confess(TF_FLAW_HOOK_TAKEN);
    for (follower *each = calls.followers; each && !taken; each = each->next)
        if (each->run == calls.run)
            charge(each);
    tf_spool_halt();
    for (follower *each = calls.followers; each; each = each->next)
        pop_to(each, 0);
}
