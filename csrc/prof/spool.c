#include "prof/peek.h"

#include "prof/map.h"
#include "prof/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_BYTES = 256 << 20, LEAST_GROWTH = 1 << 15, MOST_GROWTH = 1 << 20 };

typedef struct {
    _Atomic uint32_t used; /* bytes, these included */
    uint32_t flaws;
    int64_t duration; /* nanoseconds, once it is halted */
} heading;

static struct {
    atomic_bool recording, locked;
    char path[PATH_MAX];
    heading *file;
    size_t size;
    int64_t opened_at;
    tf_map nodes, threads;
} spool;

static bool try_acquire(void) {
    return !atomic_exchange_explicit(&spool.locked, true, memory_order_acquire);
}

/* Its callers are allocators, which must leave errno alone. */
static void acquire(void) {
    for (int tries = 0; !try_acquire(); tries++) {
        int before = errno;
        if (tries < 200)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        errno = before;
    }
}

void tf_spool_unlock(void) {
    atomic_store_explicit(&spool.locked, false, memory_order_release);
}

static bool keep_if_recording(void) {
    bool recording = spool.recording;
    if (!recording)
        tf_spool_unlock();
    return recording;
}

bool tf_spool_lock(void) {
    if (!spool.recording)
        return false;
    acquire();
    return keep_if_recording();
}

bool tf_spool_try_lock(void) {
    return try_acquire() && keep_if_recording();
}

void tf_spool_halt(void) {
    if (atomic_exchange(&spool.recording, false))
        spool.file->duration = tf_clock(CLOCK_MONOTONIC) - spool.opened_at;
}

/* The mapping is shared with the parent, whose profile it is. */
static void halt_in_child(void) {
    spool.recording = false;
    tf_spool_unlock();
}

static void guard_forks(void) {
    pthread_atfork(acquire, tf_spool_unlock, halt_in_child);
}

/* Zeros are written, so that a full disk is an error here and not a fault later. */
static bool extend(int descriptor) {
    static char zeros[LEAST_GROWTH];
    for (size_t end = spool.size + (size_t)tf_clamp((int64_t)spool.size, LEAST_GROWTH, MOST_GROWTH);
         spool.size < end;) {
        ssize_t written = pwrite(descriptor, zeros, sizeof zeros, (off_t)spool.size);
        if (written <= 0)
            return false;
        spool.size += (size_t)written;
    }
    return true;
}

bool tf_spool_open(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return false;
    strncpy(spool.path, path, sizeof spool.path - 1);
    spool.size = 0;
    void *file = extend(descriptor)
                     ? mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                     : MAP_FAILED;
    int failure = errno;
    close(descriptor); /* the script may close what it does not know, or count on its number */
    errno = failure;
    if (file == MAP_FAILED)
        return false;
    spool.file = file;
    spool.file->used = sizeof(heading);
    spool.opened_at = tf_clock(CLOCK_MONOTONIC);
    spool.recording = true;
    return true;
}

void tf_spool_close(void) {
    tf_spool_halt();
    acquire();
    munmap(spool.file, MOST_BYTES);
    spool.file = NULL;
    tf_map_clear(&spool.nodes);
    tf_map_clear(&spool.threads);
    tf_spool_unlock();
}

bool tf_spool_is_abandoned(void) {
    return access(spool.path, F_OK) < 0 && errno == ENOENT;
}

void tf_spool_confess(tf_flaw flaw) {
    if (tf_spool_lock()) {
        spool.file->flaws |= flaw;
        tf_spool_unlock();
    }
}

void *tf_spool_at(tf_ref ref) {
    return (char *)spool.file + ref;
}

static bool make_room(size_t end) {
    if (end > MOST_BYTES || spool.file->flaws & TF_FLAW_FULL)
        return false;
    int before = errno, descriptor = open(spool.path, O_WRONLY | O_CLOEXEC);
    while (descriptor >= 0 && spool.size < end && extend(descriptor))
        continue;
    if (descriptor >= 0)
        close(descriptor);
    errno = before;
    return spool.size >= end;
}

void *tf_spool_reserve(tf_record_kind kind, size_t size) {
    size = (size + 7) / 8 * 8;
    size_t end = spool.file->used + size;
    if ((end > spool.size || end > MOST_BYTES) && !make_room(end)) {
        spool.file->flaws |= TF_FLAW_FULL;
        return NULL;
    }
    tf_record *record = memset(tf_spool_at(spool.file->used), 0, size);
    *record = (tf_record){kind, (uint32_t)size};
    return record;
}

tf_ref tf_spool_publish(void) {
    tf_ref ref = spool.file->used;
    spool.file->used = ref + ((tf_record *)tf_spool_at(ref))->size;
    return ref;
}

tf_ref tf_spool_thread(uint64_t id) {
    tf_ref ref = (tf_ref)tf_map_get(&spool.threads, id);
    tf_thread *thread = ref || !id ? NULL : tf_spool_reserve(TF_RECORD_THREAD, sizeof *thread);
    if (!thread)
        return ref;
    thread->id = (int64_t)id;
    return tf_map_put(&spool.threads, id, spool.file->used) ? tf_spool_publish() : 0;
}

tf_ref tf_spool_child(tf_ref parent, tf_ref function, int32_t line) {
    if (!parent || !function)
        return parent;
    uint64_t key = tf_map_mix(tf_map_mix(0, (uint64_t)parent << 32 | function), (uint32_t)line) | 1;
    tf_ref ref = (tf_ref)tf_map_get(&spool.nodes, key);
    if (ref)
        return ref;
    tf_call_node *node = tf_spool_reserve(TF_RECORD_NODE, sizeof *node);
    if (!node || !tf_map_put(&spool.nodes, key, spool.file->used))
        return parent;
    node->parent = parent;
    node->function = function;
    node->line = line;
    return tf_spool_publish();
}

tf_call_node *tf_spool_node(tf_ref ref) {
    static tf_call_node nowhere;
    tf_call_node *node = tf_spool_at(ref);
    return ref && node->record.kind == TF_RECORD_NODE ? node : memset(&nowhere, 0, sizeof nowhere);
}
