/* A row function compiled for one kind of job, with what is needed to know when it applies. */
#ifndef TF_PYTHON_ROWS_PLAN_H
#define TF_PYTHON_ROWS_PLAN_H

#include "python/rows/guards.h"
#include "python/rows/job.h"
#include "vm/program.h"

/* Numbers here are positions among the program's outputs, or -1 for none. */
typedef struct {
    int values;
    int narrower[2]; /* the rows whose value was a bool, and an int, before it was widened */
} tf_py_leaf;

/* One result of a row: a map has one, and a flatmap as many as its longest list. */
typedef struct {
    PyObject *record_type; /* tuple, dict or a named tuple; None for a single number */
    PyObject *names;
    int present;    /* the rows that have this item; all, if -1 */
    int has_record; /* those where it is not None */
    int n_leaves;
    tf_py_leaf *leaves;
} tf_py_item;

typedef struct {
    Py_ssize_t column; /* among the job's */
    char schema;
} tf_py_input;

/* Counted under the GIL. Python objects that it points to belong to `compilation`. */
typedef struct {
    int refs;
    PyObject *compilation; /* the tuple from _compiler.compile_function */
    PyObject *interpreted_lines;

    /* The jobs that it suits. */
    tf_py_mode mode;
    bool skip_nulls;
    const tf_type *type;
    PyObject *names; /* of the row's columns, or NULL for arguments; owned */
    Py_ssize_t n_columns;
    int n_inputs, n_guards;
    tf_py_input *inputs;
    tf_py_guard *guards;

    tf_program *program; /* NULL if every row needs the interpreter */
    bool typed;          /* the outputs have the job's type already */
    int n_items;
    tf_py_item *items;
} tf_py_plan;

tf_py_plan *tf_py_plan_compile(const tf_py_job *job);
bool tf_py_plan_suits(tf_py_plan *plan, const tf_py_job *job);

/* Accepts NULL. */
void tf_py_plan_release(tf_py_plan *plan);

/*
 * A new reference to a plan from the cache, compiling it if `always` or if that now pays.
 * Stores NULL if the job is better interpreted.
 */
int tf_py_plan_find(const tf_py_job *job, bool always, tf_py_plan **plan);

#endif
