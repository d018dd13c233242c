#include "prof/sampler.h"

#include "prof/frames.h"

tf_ref tf_sampler_here(tf_access access) {
    const PyThreadState *state = PyGILState_GetThisThreadState();
    uint64_t digest = 0;
    if (!state || state->interp != PyInterpreterState_Main() ||
        !tf_frames_read(state, access, &digest))
        return 0;
    return tf_frames_node(tf_spool_thread(state->native_thread_id));
}

#ifdef __linux__

#include "base/random.h"
#include "prof/code.h"
#include "prof/hook.h"
#include "prof/threads.h"

#include <pthread.h>
#include <signal.h>

static const int64_t SECOND = 1000000000, TIMER_SLACK = 100000;

/* The ticker sleeps at least so many times as long as it worked. */
enum { THRIFT = 25 };

static struct {
    bool on, ticking;
    pid_t process;
    int64_t interval, ticked_at;
    struct sigaction displaced;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
} ticker;

static void on_signal(int number, siginfo_t *info, void *context) {
    int before = errno;
    if (tf_threads_sent(info)) {
        if (tf_spool_try_lock()) { /* or else the thread goes on owing */
            tf_threads_sample_self();
            tf_spool_unlock();
        }
        tf_hook_nudge();
    } else if (ticker.displaced.sa_flags & SA_SIGINFO) {
        ticker.displaced.sa_sigaction(number, info, context);
    } else if (ticker.displaced.sa_handler != SIG_DFL && ticker.displaced.sa_handler != SIG_IGN) {
        ticker.displaced.sa_handler(number);
    }
    errno = before;
}

static bool has_signal(void) {
    struct sigaction current;
    return sigaction(TF_THREADS_SIGNAL, NULL, &current) == 0 && current.sa_sigaction == on_signal;
}

/* False once there is nothing more to record. */
static bool tick(int64_t due) {
    bool signals = has_signal();
    if (!signals)
        tf_spool_confess(TF_FLAW_SIGNAL_TAKEN);
    if (!tf_spool_lock())
        return false;
    int64_t before = ticker.ticked_at, now = ticker.ticked_at = tf_clock(CLOCK_MONOTONIC);
    tf_threads_visit(now - before, tf_max(0, now - due - TIMER_SLACK),
                     signals ? ticker.interval : 0);
    bool wanted = tf_code_met_stranger();
    bool abandoned = now / SECOND != before / SECOND && tf_spool_is_abandoned();
    if (abandoned) { /* as in a child that outlives its parent's profiler */
        tf_threads_release();
        tf_spool_halt();
    }
    tf_spool_unlock();
    tf_hook_tend(now, wanted);
    return !abandoned;
}

static void *keep_ticking(void *Py_UNUSED(unused)) {
    tf_random random = {(uint64_t)ticker.ticked_at};
    pthread_mutex_lock(&ticker.lock);
    for (int64_t worked = 0; ticker.ticking;) {
        /* Uneven, so as not to fall in step with a script that sleeps by the clock. */
        int64_t pause = ticker.interval * 3 / 4 + tf_random_below(&random, ticker.interval / 2);
        int64_t end =
            tf_clock(CLOCK_MONOTONIC) + tf_max(pause, tf_min(THRIFT * worked, SECOND / 10));
        struct timespec until = {end / SECOND, end % SECOND};
        while (ticker.ticking && pthread_cond_timedwait(&ticker.woken, &ticker.lock, &until) == 0)
            continue;
        worked = -tf_clock(CLOCK_THREAD_CPUTIME_ID);
        if (ticker.ticking && !tick(end))
            break;
        worked += tf_clock(CLOCK_THREAD_CPUTIME_ID);
    }
    pthread_mutex_unlock(&ticker.lock);
    return NULL;
}

static bool start_ticker(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker.woken, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&ticker.lock, NULL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    ticker.ticking = true;
    int failure = pthread_create(&ticker.thread, NULL, keep_ticking, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        ticker.ticking = false;
        errno = failure;
    }
    return !failure;
}

void tf_sampler_rest(void) {
    if (ticker.ticking && ticker.process == getpid()) {
        pthread_mutex_lock(&ticker.lock);
        ticker.ticking = false;
        pthread_cond_signal(&ticker.woken);
        pthread_mutex_unlock(&ticker.lock);
        pthread_join(ticker.thread, NULL);
    }
    ticker.ticking = false;
}

void tf_sampler_resume(void) {
    if (ticker.on && !ticker.ticking)
        start_ticker();
}

void tf_sampler_leave(void) {
    if (ticker.on && tf_spool_lock()) {
        tf_threads_leave(PyThreadState_Get());
        tf_spool_unlock();
    }
}

bool tf_sampler_works(void) {
    int copy = 0;
    return tf_frames_check() && tf_peek(&copy, &errno, sizeof copy, TF_ACCESS_PEEK);
}

bool tf_sampler_start(int64_t interval) {
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (!has_signal() && sigaction(TF_THREADS_SIGNAL, &ours, &ticker.displaced) < 0)
        return false;
    ticker.on = true;
    ticker.process = getpid();
    ticker.interval = interval;
    ticker.ticked_at = tf_clock(CLOCK_MONOTONIC);
    if (tf_spool_lock()) {
        tf_threads_visit(0, 0, interval);
        tf_spool_unlock();
    }
    tf_hook_start();
    return start_ticker();
}

void tf_sampler_stop(void) {
    ticker.on = false;
    tf_sampler_rest();
    tf_hook_stop();
    if (tf_spool_lock()) {
        tf_threads_release();
        tf_spool_halt();
        tf_spool_unlock();
    }
    tf_threads_forget();
    if (has_signal())
        sigaction(TF_THREADS_SIGNAL, &ticker.displaced, NULL);
}

#else

bool tf_sampler_works(void) {
    return false;
}

bool tf_sampler_start(int64_t Py_UNUSED(interval)) {
    errno = ENOSYS;
    return false;
}

void tf_sampler_stop(void) {}
void tf_sampler_leave(void) {}
void tf_sampler_rest(void) {}
void tf_sampler_resume(void) {}

#endif
