/*
 * The profile as it grows: a tree of calls, as records appended to a mapped file. The file is
 * always whole, so it outlives any death of its process, and a parent can read a child's at any
 * time. prof/_spool.py reads these layouts.
 *
 * One lock guards the spool and every table that refers to it. Nothing under it may allocate
 * through Python or malloc, as signal handlers and allocators take it.
 */
#ifndef TF_PROF_SPOOL_H
#define TF_PROF_SPOOL_H

#include "base/compiler.h"

/* The offset of a record; 0 for none. */
typedef uint32_t tf_ref;

typedef enum {
    TF_RECORD_NODE,
    TF_RECORD_FUNCTION,
    TF_RECORD_THREAD,
    TF_RECORD_FALLBACK,
    TF_RECORD_PRIVATE
} tf_record_kind;

typedef struct {
    uint32_t kind, size;
} tf_record;

/* A line of a function, reached by one chain of calls. The measures are its own alone. */
typedef struct {
    tf_record record;
    tf_ref parent; /* a node, or a thread */
    tf_ref function;
    int32_t line;
    uint32_t visits;        /* as torture counts them */
    int64_t time, cpu_time; /* nanoseconds */
    int64_t alloc, release, dups, calls;
} tf_call_node;

/* The characters of a str, as it holds them; or UTF-8, with a width of 0. */
typedef struct {
    uint32_t bytes, width;
} tf_spool_text;

/* Followed by the characters of its name, and then of its file. */
typedef struct {
    tf_record record;
    tf_spool_text name, file;
    int32_t first_line;
    int32_t first_traceable; /* a frame before this instruction has not started */
    int32_t n_instructions;
    int32_t lines[]; /* of each instruction */
} tf_function;

typedef struct {
    tf_record record;
    int64_t id;
    char name[64]; /* UTF-8, perhaps cut */
} tf_thread;

/* The calls of a row function's method, from one node, that interpreted rows for one reason. */
typedef struct {
    tf_record record;
    tf_ref node, function;
    uint32_t method, cause; /* see fallbacks.h */
    int64_t calls, rows, interpreted;
    char reasons[]; /* a dict of the function's lines, as ascii() writes it */
} tf_fallback;

/* What makes a profile less complete. */
typedef enum {
    TF_FLAW_FULL = 1,
    TF_FLAW_SIGNAL_TAKEN = 2,
    TF_FLAW_HOOK_TAKEN = 4,
    TF_FLAW_ALLOCATOR_TAKEN = 8,
    TF_FLAW_TRACER_TAKEN = 16,
} tf_flaw;

/* Creates the file, and starts recording. False, with errno, on failure. */
bool tf_spool_open(const char *path);

/* From now on the lock is refused. A signal handler may call it. */
void tf_spool_halt(void);
void tf_spool_close(void);

/* Whether the file has been deleted, so that nobody will read it. */
bool tf_spool_is_abandoned(void);

/* Both are false, and hold nothing, unless recording. A forked child is not. */
bool tf_spool_lock(void);
bool tf_spool_try_lock(void);
void tf_spool_unlock(void);

/* Takes the lock itself. */
void tf_spool_confess(tf_flaw flaw);

/* All below need the lock, and give 0 or NULL if the spool is full. */

void *tf_spool_at(tf_ref ref);

/* Room for a record, zero but for its heading. It counts once it is published. */
void *tf_spool_reserve(tf_record_kind kind, size_t size);
tf_ref tf_spool_publish(void);

tf_ref tf_spool_thread(uint64_t id);

/* In a full spool, the nearest node above that exists. */
tf_ref tf_spool_child(tf_ref parent, tf_ref function, int32_t line);

/* A ref that is no node gives one whose measures go nowhere. */
tf_call_node *tf_spool_node(tf_ref ref);

#endif
