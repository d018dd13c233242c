/* A verified graph made ready to run: without dead nodes, and with registers and constants. */
#ifndef TF_VM_PROGRAM_H
#define TF_VM_PROGRAM_H

#include "column/column.h"
#include "vm/graph.h"
#include "vm/object.h"
#include "vm/sink.h"

/* A block is the rows that one instruction runs over; its registers together stay in L1. */
enum { TF_BLOCK_WORDS = 8, TF_BLOCK_ROWS = 64 * TF_BLOCK_WORDS };

/* A task is the rows that a thread takes at once: fewer, if the program loops or goes by rows. */
enum { TF_TASK_ROWS = 64 * TF_BLOCK_ROWS, TF_SHORT_TASK_ROWS = 4 * TF_BLOCK_ROWS };

/* The most tasks in a run that has sinks. */
enum { TF_RUN_TASKS = 128 };

/* A live node. Its values are renumbered to count steps. */
typedef struct {
    tf_node node;
    /* Lanes from one word of an argument to the next: 64, or 0 for a constant's only word. */
    uint8_t strides[TF_MOST_ARGUMENTS];
    bool blends; /* its register holds another value outside the mask, which it must keep */
    /* Where the result lives: bytes into the constants, or into the scratch for each word. */
    int64_t home;
    /* While it runs, it prefetches part number `part` of the next block of this input. */
    struct {
        int32_t input;
        uint8_t part, lines_per_word;
    } ahead;
} tf_step;

/* Immutable, so any number of threads may run it. Constants are the first steps. */
typedef struct {
    int32_t n_steps, n_constants, n_outputs;
    int32_t scratch_per_word, task_rows;
    bool serial; /* some host is */
    bool has_sinks;
    tf_step *steps;
    char *constants;
    struct {
        const tf_type *type;
        bool nullable;
    } outputs[];
} tf_program;

/* Keeps nothing of `graph` but its tables and hosts, which must outlive the program. */
tf_program *tf_program_new(const tf_graph *graph, tf_error *error);
void tf_program_free(tf_program *program);

/* A new column of `length` rows for runs to fill, or NULL. Sealing it then counts its nulls. */
tf_column *tf_program_new_output(const tf_program *program, int index, int64_t length,
                                 tf_error *error);
void tf_program_seal_output(tf_column *output);

/* It borrows everything. */
typedef struct {
    const tf_program *program;
    tf_column *const *inputs; /* of the types that the graph named */
    tf_column *const *outputs;
    int64_t start, end; /* the rows to run; `start` is a multiple of 64 */
    /* Gets a bit for each row from `start`. Where it is set, the outputs mean nothing. */
    uint64_t *handed_back;
    tf_sink *sinks;         /* if the program has any, TF_RUN_TASKS for each output */
    const tf_object *roots; /* as many as the graph named */
    bool serial;            /* it must be, if the program is or a container is live */
    bool may_stop;          /* a slow run may then lower `end`, so that its caller can look up */
} tf_run;

/* Runs on the pool, unless the rows are few or the run is serial. Runs go in the order of rows. */
tf_status tf_program_run(tf_run *run, tf_error *error);

/* For tests: how many runs have started from row 0. */
int64_t tf_program_count_runs(void);

#endif
