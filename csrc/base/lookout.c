#include "base/lookout.h"

#include "base/clock.h"

#include <string.h>

enum {
    GLANCES_A_LOOK = 64,
    PIECE_BYTES = 32 << 20,
};

static const double SECONDS_BETWEEN_LOOKS = 0.1; /* a look may have to wait for the GIL */

static struct {
    pthread_t thread;
    bool (*look)(void);
    double due; /* the lookout's own */
    atomic_bool eager;
} lookout;

typedef struct {
    atomic_bool *flag;
    unsigned glances;
} thread_state;

static _Thread_local thread_state local;

static void take_over(void) {
    lookout.thread = pthread_self();
}

__attribute__((constructor)) static void take_over_after_fork(void) {
    pthread_atfork(NULL, NULL, take_over);
}

void tf_lookout_appoint(pthread_t thread, bool (*look)(void)) {
    lookout.thread = thread;
    lookout.look = look;
}

void tf_lookout_set_eager(bool eager) {
    lookout.eager = eager;
}

atomic_bool **tf_lookout_flag(void) {
    return &local.flag;
}

static bool stops(atomic_bool *flag) {
    if (flag && *flag)
        return true;
    if (!lookout.look || !pthread_equal(pthread_self(), lookout.thread) ||
        (tf_clock_roughly() < lookout.due && !lookout.eager))
        return false;
    local.flag = NULL; /* looking may start other work, which is no part of this */
    bool carry_on = lookout.look();
    local.flag = flag;
    lookout.due = carry_on ? tf_clock_roughly() + SECONDS_BETWEEN_LOOKS : 0;
    if (flag && !carry_on)
        *flag = true;
    return !carry_on;
}

bool tf_lookout_stops_task(void) {
    atomic_bool *flag = local.flag;
    return flag && stops(flag);
}

tf_status tf_lookout_check(tf_error *error) {
    return stops(local.flag) ? TF_FAIL(error, TF_STOPPED, "stopped") : TF_OK;
}

TF_INLINE tf_status glance(thread_state *state, tf_error *error) {
    bool worth_it = ++state->glances % GLANCES_A_LOOK == 0 || (state->flag && *state->flag);
    return TF_UNLIKELY(worth_it || lookout.eager) ? tf_lookout_check(error) : TF_OK;
}

tf_status tf_lookout_glance(tf_error *error) {
    return glance(&local, error);
}

tf_status tf_lookout_over(void (*run)(void *, int64_t), void *context, tf_error *error) {
    thread_state *volatile found = &local; /* or the compiler would call for it at each use */
    thread_state *state = found;
    atomic_bool own = false, *outer = state->flag;
    state->flag = outer ? outer : &own;
    run(context, 0);
    state->flag = outer;
    return own ? TF_FAIL(error, TF_STOPPED, "stopped") : glance(state, error);
}

tf_status tf_lookout_copy(void *to, const void *from, int64_t size, tf_error *error) {
    for (int64_t at = 0; at < size; at += PIECE_BYTES) {
        TF_TRY(size < TF_STRETCH ? TF_OK : tf_lookout_check(error));
        memcpy((char *)to + at, (const char *)from + at, (size_t)tf_min(PIECE_BYTES, size - at));
    }
    return TF_OK;
}

tf_status tf_lookout_zero(void *to, int64_t size, tf_error *error) {
    for (int64_t at = 0; at < size; at += PIECE_BYTES) {
        TF_TRY(size < TF_STRETCH ? TF_OK : tf_lookout_check(error));
        memset((char *)to + at, 0, (size_t)tf_min(PIECE_BYTES, size - at));
    }
    return TF_OK;
}
