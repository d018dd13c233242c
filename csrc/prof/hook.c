#include "prof/hook.h"

#include "prof/code.h"
#include "prof/frames.h"
#include "prof/ledger.h"

#include <stdatomic.h>

enum { BURST_EVENTS = 200 };

/* In nanoseconds. Setting a hook makes CPython drop its specialisations, so rests grow longer. */
static const int64_t LONGEST_BURST = 2000000, FIRST_REST = 50000000, LONGEST_REST = 2000000000;

static struct {
    bool on;
    int events_left;
    int64_t identified;
    _Atomic int64_t set_at;  /* 0 between bursts */
    atomic_bool asked;       /* the main thread has yet to call `answer` */
    int64_t rest, rested_at; /* the ticker's */
} burst;

static int on_event(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument);

static void end_burst(void) {
    if (PyThreadState_Get()->c_profilefunc == on_event)
        PyEval_SetProfile(NULL, NULL);
    burst.set_at = 0;
}

static int on_event(PyObject *Py_UNUSED(unused), PyFrameObject *frame, int event,
                    PyObject *Py_UNUSED(argument)) {
    if (event == PyTrace_CALL)
        tf_ledger_forgive(frame);
    PyCodeObject *code = PyFrame_GetCode(frame);
    if (burst.on && tf_spool_lock()) {
        burst.identified -= tf_code_pinned();
        uint64_t digest = 0;
        if (burst.events_left == BURST_EVENTS) /* reading the stack pins its code */
            tf_frames_read(PyThreadState_Get(), TF_ACCESS_GIL, &digest);
        tf_code_function(code, TF_ACCESS_GIL);
        burst.identified += tf_code_pinned();
        tf_spool_unlock();
    }
    Py_DECREF(code);
    if (--burst.events_left <= 0 || !burst.on)
        end_burst();
    return 0;
}

/* Never in another tool's place. With no object, sys.getprofile() still gives None. */
static void begin_burst(void) {
    if (PyThreadState_Get()->c_profilefunc)
        return;
    burst.events_left = BURST_EVENTS;
    burst.set_at = tf_clock(CLOCK_MONOTONIC);
    PyEval_SetProfile(on_event, NULL);
}

static int answer(void *Py_UNUSED(unused)) {
    if (burst.set_at || !burst.on)
        end_burst();
    else
        begin_burst();
    burst.asked = false;
    return 0;
}

static bool is_main_thread(void) {
    return PyThread_get_thread_native_id() == (unsigned long)getpid();
}

void tf_hook_start(void) {
    burst.on = true;
    burst.identified = 0;
    burst.asked = false;
    burst.rest = FIRST_REST;
    burst.rested_at = tf_clock(CLOCK_MONOTONIC) + FIRST_REST;
    if (is_main_thread()) /* only that thread can be asked to end a burst */
        begin_burst();
}

void tf_hook_stop(void) {
    burst.on = false;
    end_burst();
}

void tf_hook_tend(int64_t now, bool wanted) {
    int64_t set_at = burst.set_at;
    if (burst.asked || (set_at ? now - set_at < LONGEST_BURST : !wanted || now < burst.rested_at))
        return;
    if (!set_at) {
        burst.rest = tf_min(2 * burst.rest, LONGEST_REST);
        burst.rested_at = now + burst.rest;
    }
    burst.asked = true;
    if (!tf_frames_call_soon(answer))
        burst.asked = false;
}

void tf_hook_nudge(void) {
    if (burst.asked && is_main_thread())
        tf_frames_nudge();
}

int64_t tf_hook_identified(void) {
    return burst.identified;
}
