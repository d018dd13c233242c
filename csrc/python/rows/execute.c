/*
 * The machine runs a wave of rows on all threads; then this thread interprets the wave's handed-
 * back rows in order. Compiled code has no side effects, so to the caller it is as if every row
 * had run in order: the first error wins, and work done past it is merely lost.
 */
#include "python/rows/execute.h"

#include "python/rows/outputs.h"

enum {
    /* Long enough that waking the pool is free, short enough that Ctrl-C is noticed. */
    WAVE_TASKS = 64,
    INLINE_WORDS = 128,
};

/* A program bound to a job's columns. */
typedef struct {
    tf_run run;
    int64_t n_rows, wave_rows;
    tf_column **outputs;
    int n_outputs;
    uint64_t *memory; /* | inputs | outputs | a wave's handed-back bits | */
    uint64_t inline_memory[INLINE_WORDS];
} wave_runner;

/* Clear them even if this fails. */
static int waves_init(wave_runner *self, const tf_py_job *job, const tf_py_plan *plan) {
    const tf_program *program = plan->program;
    self->n_outputs = 0;
    self->n_rows = job->n_rows;
    int64_t tasks = program->serial ? 1 : tf_max(WAVE_TASKS / (1 + program->n_steps / 128), 2);
    self->wave_rows = tf_min(tasks * TF_TASK_ROWS, job->n_rows);
    int n_columns = plan->n_inputs + program->n_outputs;
    int64_t words = n_columns + tf_bits_words(self->wave_rows);
    tf_error error;
    self->memory = words <= INLINE_WORDS ? self->inline_memory : tf_alloc(words, 8, &error);
    if (!self->memory)
        return tf_py_raise(&error), -1;

    assert(plan->n_inputs >= 0);
    tf_column **inputs = (tf_column **)self->memory;
    self->outputs = inputs + plan->n_inputs;
    self->run = (tf_run){program, inputs, self->outputs, 0, 0, self->memory + n_columns};
    for (int i = 0; i < plan->n_inputs; i++)
        inputs[i] = job->columns[plan->inputs[i].column];
    for (; self->n_outputs < program->n_outputs; self->n_outputs++) {
        self->outputs[self->n_outputs] =
            tf_program_new_output(program, self->n_outputs, job->n_rows, &error);
        if (!self->outputs[self->n_outputs])
            return tf_py_raise(&error), -1;
    }
    return 0;
}

static void waves_clear(wave_runner *self) {
    for (int i = 0; i < self->n_outputs; i++)
        tf_column_release(self->outputs[i]);
    if (self->memory != self->inline_memory)
        tf_free(self->memory);
}

/* 1 after running the next wave, 0 if there is none. */
static int waves_next(wave_runner *self) {
    tf_run *run = &self->run;
    if (run->end == self->n_rows)
        return 0;
    if (run->end > 0 && PyErr_CheckSignals() < 0)
        return -1;
    run->start = run->end;
    run->end = tf_min(run->start + self->wave_rows, self->n_rows);
    tf_error error;
    PyThreadState *state = tf_py_unlock(run->program->serial ? 0 : run->end - run->start);
    tf_status status = tf_program_run(run, &error);
    tf_py_relock(state);
    if (status != TF_OK)
        return tf_py_raise(&error), -1;
    return run->program->serial && PyErr_Occurred() ? -1 : 1; /* a host met a signal */
}

/* The wave's first handed-back row from `row` on, or its end. */
static int64_t waves_find(const wave_runner *self, int64_t row) {
    const tf_run *run = &self->run;
    return run->start + tf_bits_find(run->handed_back, row - run->start, run->end - run->start);
}

/* Results stay in the program's outputs while they can, and go through a builder once they cannot.
 */
typedef struct {
    tf_py_job *job;
    tf_py_plan *plan;
    wave_runner waves;
    bool building;
    int64_t built; /* the rows that the builder has had */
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
    return status < 0 ? -1 : tf_py_check_signals_at(self->built++);
}

/* Moves the outputs' rows before `end` to the builder. */
static int build_until(execution *self, int64_t end) {
    if (!self->building) {
        self->building = true;
        if (start_builder(self->job, &self->builder) < 0)
            return -1;
    }
    while (self->built < end)
        if (build(self, tf_py_outputs_box(self->plan, self->waves.outputs, self->built)) < 0)
            return -1;
    return 0;
}

static int hand_back(execution *self, int64_t row) {
    if (self->building)
        return build_until(self, row) < 0 ? -1 : build(self, tf_py_job_call(self->job, row));
    PyObject *value = tf_py_job_call(self->job, row);
    int patched = value ? tf_py_outputs_patch(self->plan, self->waves.outputs, row, value) : -1;
    if (patched == 0 && build_until(self, row) == 0)
        return build(self, value);
    Py_XDECREF(value);
    return patched == 1 ? tf_py_check_signals_at(row) : -1;
}

static int run_waves(execution *self) {
    tf_py_job *job = self->job;
    tf_py_plan *plan = self->plan;
    wave_runner *waves = &self->waves;
    if ((job->mode == TF_PY_FLATMAP || (job->type && !plan->typed)) && build_until(self, 0) < 0)
        return -1;
    int more = 0;
    while ((more = waves_next(waves)) == 1) {
        int64_t end = waves->run.end;
        for (int64_t row = waves_find(waves, waves->run.start); row < end;
             row = waves_find(waves, row + 1)) {
            if (hand_back(self, row) < 0)
                return -1;
            /* That row may have changed what the program took for constant. */
            if (!tf_py_guards_hold(plan->guards, plan->n_guards, job->function, true)) {
                int status = build_until(self, row + 1);
                self->built = job->n_rows;
                return status < 0 ? -1 : tf_py_job_interpret(job, &self->builder, row + 1);
            }
        }
    }
    return more;
}

static tf_column *run_compiled(tf_py_job *job, tf_py_plan *plan) {
    execution self; /* not zeroed: it is large, and this is the path of the smallest calls too */
    self.job = job;
    self.plan = plan;
    self.building = false;
    self.built = 0;
    tf_column *result = NULL;
    bool done = waves_init(&self.waves, job, plan) == 0 && run_waves(&self) == 0;
    if (done && !self.building)
        result = tf_py_outputs_finish(plan, self.waves.outputs);
    else if (done && build_until(&self, job->n_rows) == 0)
        result = tf_py_builder_finish(&self.builder);
    if (self.building)
        tf_py_builder_clear(&self.builder);
    waves_clear(&self.waves);
    return result;
}

tf_column *tf_py_execute(tf_py_job *job, tf_py_plan *plan) {
    if (plan && plan->program)
        return run_compiled(job, plan);
    tf_py_builder builder;
    bool done = start_builder(job, &builder) == 0 && tf_py_job_interpret(job, &builder, 0) == 0;
    tf_column *result = done ? tf_py_builder_finish(&builder) : NULL;
    tf_py_builder_clear(&builder);
    return result;
}

int64_t tf_py_count_handed_back(const tf_py_job *job, const tf_py_plan *plan) {
    if (!plan->program)
        return job->n_rows;
    wave_runner all;
    int64_t count = 0;
    int more = waves_init(&all, job, plan) < 0 ? -1 : waves_next(&all);
    for (; more == 1; more = waves_next(&all))
        count += tf_bits_count(all.run.handed_back, 0, all.run.end - all.run.start);
    waves_clear(&all);
    return more < 0 ? -1 : count;
}
