#include "prof/threads.h"

#ifdef __linux__

#include "prof/frames.h"
#include "prof/map.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { MOST_THREADS = 1 << 16 }; /* a list read while it changes might not end */

/* A running thread that has owed so much is in the kernel, or deaf to the signal. */
static const int64_t OVERDUE = 25000000;

typedef struct {
    tf_record record;
    uint64_t id;
    tf_ref root; /* its thread in the tree */
    tf_ref next; /* among the living */
    const PyThreadState *state;
    bool living, timed;
    timer_t timer;
    uint64_t visit;    /* the last that found it */
    int64_t visit_cpu; /* its CPU clock then */
    int64_t paid_cpu;  /* the same, as far as it is in the tree */
    int64_t owed;      /* wall time */
    tf_ref still;      /* where it was at the last visit, if it was still */
    tf_ref running;    /* where it was last seen to run */
} account;

static struct {
    tf_map accounts; /* by id */
    tf_ref living;
    uint64_t visit;
} all;

/* As pthread_getcpuclockid makes it, which wants a thread that is sure to be alive. */
static clockid_t clock_of(const account *thread) {
    return (clockid_t)(~(uint32_t)thread->id << 3 | 6);
}

bool tf_threads_sent(const siginfo_t *info) {
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &all;
}

/* Starts its timer, or with an interval of 0 deletes it. */
static void set_timer(account *thread, int64_t interval) {
    if (thread->timed && !interval)
        thread->timed = timer_delete(thread->timer) < 0;
    if (thread->timed || !interval)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TF_THREADS_SIGNAL};
    event.sigev_value.sival_ptr = &all;
    event.sigev_notify_thread_id = (pid_t)thread->id;
    struct timespec period = {interval / 1000000000, interval % 1000000000};
    thread->timed = timer_create(clock_of(thread), &event, &thread->timer) == 0;
    if (thread->timed)
        timer_settime(thread->timer, 0, &(struct itimerspec){period, {0, 1}}, NULL);
}

static void pay(account *thread, tf_ref where, int64_t cpu) {
    tf_call_node *node = tf_spool_node(where);
    node->time += thread->owed;
    node->cpu_time += tf_max(0, cpu - thread->paid_cpu);
    thread->owed = 0;
    thread->paid_cpu = tf_max(cpu, thread->paid_cpu);
    thread->running = where;
}

static void retire(account *thread) {
    pay(thread, thread->running ? thread->running : thread->still, thread->visit_cpu);
    set_timer(thread, 0);
    thread->living = false;
}

static account *account_of(uint64_t id) {
    tf_ref ref = (tf_ref)tf_map_get(&all.accounts, id), root = tf_spool_thread(id);
    if (!ref && root && tf_spool_reserve(TF_RECORD_PRIVATE, sizeof(account))) {
        ref = tf_spool_publish();
        ref = tf_map_put(&all.accounts, id, ref) ? ref : 0;
    }
    account *thread = ref ? tf_spool_at(ref) : NULL;
    if (thread && !thread->living) {
        bool is_new = thread->id == 0 && all.visit > 1;
        *thread = (account){thread->record, id, root, all.living, .living = true};
        /* A thread from C may be old, and have run for long before it first came to Python. */
        int64_t cpu = tf_clock(clock_of(thread));
        thread->paid_cpu = is_new && cpu < OVERDUE ? 0 : cpu;
        thread->visit_cpu = -1;
        all.living = ref;
    }
    return thread;
}

/* The last resort for a running thread: a stack that reads the same twice. */
static tf_ref glimpse(const account *thread) {
    uint64_t first = 0, second = 0;
    bool steady = tf_frames_read(thread->state, TF_ACCESS_PEEK, &first) &&
                  tf_frames_read(thread->state, TF_ACCESS_PEEK, &second) && first == second;
    return steady ? tf_frames_node(thread->root) : 0;
}

/* False if the thread has ended. */
static bool visit(account *thread, int64_t elapsed, int64_t late) {
    clockid_t clock = clock_of(thread);
    int64_t cpu = tf_clock(clock);
    if (cpu < 0)
        return false;
    if (cpu != thread->visit_cpu || !thread->still) {
        uint64_t digest = 0;
        bool still = cpu == tf_clock(clock) &&
                     tf_frames_read(thread->state, TF_ACCESS_PEEK, &digest) &&
                     cpu == tf_clock(clock);
        thread->still = still ? tf_frames_node(thread->root) : 0;
    }
    int64_t ran = thread->visit_cpu < 0 ? 0 : cpu - thread->visit_cpu;
    thread->visit_cpu = cpu;
    if (thread->still) {
        /* On a busy machine the ticker waits for this thread to block, and would see only that. */
        int64_t missed = tf_clamp(ran, 0, tf_min(late, elapsed));
        tf_spool_node(thread->still)->time += elapsed - missed;
        thread->owed += missed;
        return true;
    }
    thread->owed += elapsed;
    bool due = !thread->timed || thread->owed > OVERDUE + 2 * elapsed;
    tf_ref where = due || !thread->running ? glimpse(thread) : 0;
    if (where && due)
        pay(thread, where, cpu);
    else if (where) /* in case it ends before its first signal */
        thread->running = where;
    return true;
}

void tf_threads_visit(int64_t elapsed, int64_t late, int64_t interval) {
    all.visit++;
    const PyThreadState *state = PyInterpreterState_ThreadHead(PyInterpreterState_Main());
    for (int steps = 0; state && steps < MOST_THREADS; steps++) {
        uint64_t id = 0;
        const PyThreadState *next = NULL;
        if (!tf_frames_thread(state, &id, &next))
            break;
        account *thread = id ? account_of(id) : NULL;
        if (thread && thread->visit != all.visit) {
            thread->visit = all.visit;
            thread->state = state;
            set_timer(thread, interval);
        }
        state = next;
    }
    /* A walk that met a thread as it ended may have missed the rest. */
    for (tf_ref *link = &all.living; *link;) {
        account *thread = tf_spool_at(*link);
        if (all.visit - thread->visit <= 1 && visit(thread, elapsed, late)) {
            link = &thread->next;
        } else {
            retire(thread);
            *link = thread->next;
        }
    }
}

void tf_threads_sample_self(void) {
    tf_ref ref = (tf_ref)tf_map_get(&all.accounts, PyThread_get_thread_native_id());
    account *thread = tf_spool_at(ref);
    uint64_t digest = 0;
    if (ref && thread->living && tf_frames_read(thread->state, TF_ACCESS_PEEK, &digest))
        pay(thread, tf_frames_node(thread->root), tf_clock(CLOCK_THREAD_CPUTIME_ID));
}

void tf_threads_leave(const PyThreadState *state) {
    account *thread = account_of(state->native_thread_id);
    uint64_t digest = 0;
    if (!thread)
        return;
    tf_ref where = thread->running;
    if (!where && tf_frames_read(state, TF_ACCESS_GIL, &digest))
        where = tf_spool_node(tf_frames_node(thread->root))->parent; /* outside our wrapper */
    pay(thread, where, tf_clock(CLOCK_THREAD_CPUTIME_ID));
    thread->state = state;
}

void tf_threads_release(void) {
    for (; all.living; all.living = ((account *)tf_spool_at(all.living))->next)
        retire(tf_spool_at(all.living));
}

void tf_threads_forget(void) {
    all.living = 0;
    all.visit = 0;
    tf_map_clear(&all.accounts);
}

#endif
