#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "base/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

typedef struct {
    tf_task *task;
    void *context;
    int64_t count;
    atomic_bool *stopped; /* shared with the run that this is a task of, if any */
    _Atomic int64_t next;
    fenv_t floating_point; /* the caller's: torch.set_flush_denormal, for one, is per thread */
    int seats;             /* how many more workers may join */
    _Atomic int working;   /* how many have joined and not yet left */
} pool_job;

static struct pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    pool_job *job; /* on its caller's stack; NULL when the pool is free */
    int workers;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

static _Atomic int size = 1;

/* Only the forking thread lives on in the child. If it was looking out, its run is stopped. */
static void forget_workers(void) {
    pool = (struct pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                         PTHREAD_COND_INITIALIZER, NULL, 0};
}

__attribute__((constructor)) static void forget_workers_after_fork(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

static void drain(pool_job *job) {
    for (int64_t i = job->next++; i < job->count && !tf_lookout_stops_task(); i = job->next++)
        job->task(job->context, i);
}

static void *work(void *unused) {
    (void)unused;
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        pool_job *job = pool.job;
        if (!job || job->seats == 0) {
            pthread_cond_wait(&pool.posted, &pool.lock);
            continue;
        }
        job->seats--;
        job->working++;
        pthread_mutex_unlock(&pool.lock);
        fesetenv(&job->floating_point);
        *tf_lookout_flag() = job->stopped;
        drain(job);
        pthread_mutex_lock(&pool.lock);
        job->seats = 0;
        if (--job->working == 0)
            pthread_cond_signal(&pool.finished);
    }
    return NULL;
}

bool tf_thread_start(void *(*body)(void *)) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, body, NULL) == 0;
    if (started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool post(pool_job *job) {
    pthread_mutex_lock(&pool.lock);
    bool free = pool.job == NULL;
    if (free) {
        pool.job = job;
        while (pool.workers < job->seats && tf_thread_start(work))
            pool.workers++;
        for (int i = 0; i < job->seats; i++)
            pthread_cond_signal(&pool.posted);
    }
    pthread_mutex_unlock(&pool.lock);
    return free;
}

/* Waits for the workers a little, and keeps looking out while their tasks go on. */
static void wait_a_while(void) {
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += second / 20;
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    if (pthread_cond_timedwait(&pool.finished, &pool.lock, &until) == 0)
        return;
    pthread_mutex_unlock(&pool.lock);
    tf_lookout_stops_task();
    pthread_mutex_lock(&pool.lock);
}

static void withdraw(pool_job *job) {
    /* The last task is usually microseconds from its end: sooner than a sleeper would wake. */
    for (int spins = 0; spins < 100000 && job->working > 0; spins++)
        continue;
    pthread_mutex_lock(&pool.lock);
    job->seats = 0;
    while (pool.job == job && job->working > 0) /* a forked child has another pool */
        wait_a_while();
    if (pool.job == job)
        pool.job = NULL;
    pthread_mutex_unlock(&pool.lock);
}

static void share(void *context, int64_t unused) {
    (void)unused;
    pool_job *job = context;
    job->stopped = *tf_lookout_flag();
    bool shared = job->seats > 0 && fegetenv(&job->floating_point) == 0 && post(job);
    drain(job);
    if (shared)
        withdraw(job);
}

TF_INLINE tf_status try_on(int threads, tf_task *task, void *context, int64_t count,
                           tf_error *error) {
    if (count == 1)
        return tf_lookout_over(task, context, error);
    pool_job job = {task, context, count, .seats = (int)tf_min(threads, count) - 1};
    return tf_lookout_over(share, &job, error);
}

tf_status tf_pool_run(tf_task *task, void *context, int64_t count, tf_error *error) {
    return try_on(size, task, context, count, error);
}

tf_status tf_pool_run_alone(tf_task *task, void *context, int64_t count, tf_error *error) {
    return try_on(1, task, context, count, error);
}

int tf_pool_size(void) {
    return size;
}

void tf_pool_resize(int threads) {
    assert(threads >= 1 && threads <= TF_POOL_MOST_THREADS);
    size = threads;
}
