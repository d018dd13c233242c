/*
 * The machine runs a wave of rows on all threads; then this thread interprets the wave's handed-
 * back rows in order. Compiled code has no side effects, so to the caller it is as if every row
 * had run in order: the first error wins, and work done past it is merely lost.
 */
#include "python/rows/execute.h"

#include "python/rows/waves.h"
#include "python/signals.h"

/* Interpreting a row takes about as long as checking so many copied objects for a change. */
enum { OBJECTS_A_ROW = 32 };

/* Results stay in the program's outputs while they can, and after that go through a builder. */
typedef struct {
    tf_py_job *job;
    tf_py_plan *plan;
    tf_py_waves waves;
    bool building;
    bool unchecked; /* a row has been interpreted since the containers were last checked */
    int64_t built;  /* the rows that the builder has had */
    tf_py_builder builder;
} execution;

static int start_builder(const tf_py_job *job, tf_py_builder *builder) {
    const tf_type *type = job->mode == TF_PY_FILTER ? tf_type_plain(TF_BOOL) : job->type;
    return tf_py_builder_init(builder, type, job->n_rows);
}

/* Takes over `value`, the result for the builder's next row. */
static int build(execution *self, PyObject *value) {
    int status = value ? tf_py_job_collect(self->job, &self->builder, self->built, value) : -1;
    Py_XDECREF(value);
    return status < 0 ? -1 : tf_py_signals_handle_at(self->built++);
}

/* Moves the outputs' rows before `end` to the builder. */
static int build_until(execution *self, int64_t end) {
    if (!self->building) {
        self->building = true;
        if (start_builder(self->job, &self->builder) < 0)
            return -1;
    }
    while (self->built < end)
        if (build(self, tf_py_outputs_box(&self->waves.outputs, self->built)) < 0)
            return -1;
    return 0;
}

static int interpret(execution *self, int64_t row) {
    self->unchecked = self->plan->n_roots > 0;
    if (self->building)
        return build_until(self, row) < 0 ? -1 : build(self, tf_py_job_call(self->job, row));
    PyObject *value = tf_py_job_call(self->job, row);
    int patched = value ? tf_py_outputs_patch(&self->waves.outputs, row, value) : -1;
    if (patched == 0 && build_until(self, row) == 0)
        return build(self, value);
    Py_XDECREF(value);
    return patched == 1 ? tf_py_signals_handle_at(row) : -1;
}

/* Whether what the program took for constant has stayed so. */
static bool still_holds(execution *self, bool containers) {
    tf_py_plan *plan = self->plan;
    if (!tf_py_guards_hold(plan->guards, plan->n_guards, self->job->function, true))
        return false;
    if (!containers || !self->unchecked)
        return true;
    self->unchecked = false;
    return tf_py_roots_are_current(&self->waves.roots, plan);
}

/* Whether to interpret rows that the program finished, rather than prove their results good. */
static bool doubts(const execution *self, int64_t n_rows) {
    const tf_py_roots *roots = &self->waves.roots;
    return self->unchecked && (roots->live || n_rows * OBJECTS_A_ROW < roots->n_copied);
}

/* Goes through the wave. Gives its end, or the row from which the program is of no use; or -1. */
static int64_t settle_wave(execution *self) {
    int64_t end = self->waves.run.end;
    for (int64_t row = self->waves.run.start; row < end;) {
        int64_t next = tf_py_waves_find(&self->waves, row);
        if (next > row && doubts(self, next - row)) {
            /* The items of their lists could not be taken out of the outputs. */
            if (tf_py_layout_has_lists(&self->plan->layout) && build_until(self, row) < 0)
                return -1;
        } else if (next > row) {
            if (row > self->waves.run.start && !still_holds(self, true))
                return row;
            row = next;
        }
        for (; row <= next && row < end; row++)
            if (interpret(self, row) < 0)
                return -1;
    }
    return end;
}

/* Texts and lists from the interpreter join the outputs at the end, which pays only for a few. */
static bool is_mostly_late(const execution *self) {
    const tf_run *run = &self->waves.run;
    int64_t n_rows = run->end - run->start;
    return !self->plan->flat &&
           3 * tf_bits_count(run->handed_back, 0, n_rows) > n_rows + run->start;
}

static int run_waves(execution *self) {
    tf_py_job *job = self->job;
    if (job->type && !self->plan->typed && build_until(self, 0) < 0)
        return -1;
    int more = 0;
    while ((more = tf_py_waves_next(&self->waves)) == 1) {
        int64_t row = is_mostly_late(self) && build_until(self, self->waves.run.start) < 0
                          ? -1
                          : settle_wave(self);
        if (row < 0)
            return -1;
        if (row < self->waves.run.end || (row < job->n_rows && !still_holds(self, true))) {
            int status = build_until(self, row);
            self->built = job->n_rows;
            job->outdated = true;
            return status < 0 ? -1 : tf_py_job_interpret(job, &self->builder, row);
        }
    }
    return more;
}

static tf_column *run_compiled(tf_py_job *job, tf_py_plan *plan) {
    execution self; /* not zeroed: it is large, and this is the path of the smallest calls too */
    self.job = job;
    self.plan = plan;
    self.building = self.unchecked = false;
    self.built = 0;
    tf_column *result = NULL;
    bool done = tf_py_waves_init(&self.waves, job, plan) == 0 && run_waves(&self) == 0;
    if (done && !self.building)
        result = tf_py_outputs_finish(&self.waves.outputs);
    else if (done && build_until(&self, job->n_rows) == 0)
        result = tf_py_builder_finish(&self.builder);
    if (self.building)
        tf_py_builder_clear(&self.builder);
    tf_py_waves_clear(&self.waves);
    return result;
}

/* Checking the guards also finds the containers, so it must be the last thing before binding. */
static bool is_ready(const tf_py_job *job, tf_py_plan *plan) {
    return plan && plan->program &&
           (plan->n_roots == 0 ||
            tf_py_guards_hold(plan->guards, plan->n_guards, job->function, true));
}

tf_column *tf_py_execute(tf_py_job *job, tf_py_plan *plan) {
    if (is_ready(job, plan))
        return run_compiled(job, plan);
    tf_py_builder builder;
    bool done = start_builder(job, &builder) == 0 && tf_py_job_interpret(job, &builder, 0) == 0;
    tf_column *result = done ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    return result;
}

tf_column *tf_py_resume(tf_py_job *job, tf_py_outputs outputs, int64_t row, PyObject *pending) {
    execution self = {.job = job, .waves.outputs = outputs};
    bool done = build_until(&self, row) == 0 &&
                (!pending || build(&self, Py_NewRef(pending)) == 0) &&
                tf_py_job_interpret(job, &self.builder, self.built) == 0;
    tf_column *result = done ? tf_py_builder_finish(&self.builder) : NULL;
    tf_py_builder_clear(&self.builder);
    return result;
}

int64_t tf_py_count_handed_back(const tf_py_job *job, tf_py_plan *plan) {
    if (!is_ready(job, plan))
        return job->n_rows;
    tf_py_waves all;
    int64_t count = 0;
    int more = tf_py_waves_init(&all, job, plan) < 0 ? -1 : tf_py_waves_next(&all);
    for (; more == 1; more = tf_py_waves_next(&all))
        count += tf_bits_count(all.run.handed_back, 0, all.run.end - all.run.start);
    tf_py_waves_clear(&all);
    return more < 0 ? -1 : count;
}
