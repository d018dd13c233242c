#include "python/rows/waves.h"

#include "python/rows/inputs.h"
#include "python/signals.h"

/* Enough that waking the pool is free, few enough that a wave's handed-back bits stay small. */
enum { WAVE_TASKS = 64 };

static int64_t count_sinks(const tf_program *program) {
    return program->has_sinks ? (int64_t)program->n_outputs * TF_RUN_TASKS : 0;
}

static int make_columns(tf_py_waves *waves, const tf_py_job *job, const tf_py_plan *plan) {
    tf_column **columns = (tf_column **)waves->memory;
    for (int i = 0; i < plan->n_inputs; i++) {
        columns[i] = tf_py_column_part(job->columns[plan->inputs[i].column], plan->inputs[i].path);
        if (!columns[i])
            return -1;
        waves->n_columns++;
    }
    tf_error error;
    for (int i = 0; i < plan->program->n_outputs; i++) {
        columns[waves->n_columns] = tf_program_new_output(plan->program, i, job->n_rows, &error);
        if (!columns[waves->n_columns])
            return tf_py_raise(&error), -1;
        waves->n_columns++;
    }
    int64_t n_sinks = count_sinks(plan->program);
    int64_t n_cells = waves->wave_rows * tf_min(plan->program->n_outputs, 4);
    waves->run.sinks = n_sinks ? tf_sinks_new(n_sinks, n_cells, &error) : NULL;
    return n_sinks && !waves->run.sinks ? (tf_py_raise(&error), -1) : 0;
}

int tf_py_waves_init(tf_py_waves *waves, const tf_py_job *job, const tf_py_plan *plan) {
    const tf_program *program = plan->program;
    memset(waves, 0, offsetof(tf_py_waves, inline_memory));
    if (tf_py_roots_bind(&waves->roots, plan, job->n_rows) < 0)
        return -1;
    int64_t tasks = program->task_rows < TF_TASK_ROWS ? TF_RUN_TASKS : WAVE_TASKS;
    waves->n_rows = job->n_rows;
    waves->wave_rows = tf_min(tasks * program->task_rows, job->n_rows);
    int n_columns = plan->n_inputs + program->n_outputs;
    int64_t words = n_columns + tf_bits_words(waves->wave_rows);
    tf_error error;
    waves->memory =
        words <= TF_PY_WAVES_INLINE_WORDS ? waves->inline_memory : tf_alloc(words, 8, &error);
    if (!waves->memory)
        return tf_py_raise(&error), -1;

    tf_column **inputs = (tf_column **)waves->memory;
    waves->outputs = (tf_py_outputs){plan, inputs + plan->n_inputs, NULL};
    waves->run = (tf_run){program,
                          inputs,
                          waves->outputs.columns,
                          .handed_back = waves->memory + n_columns,
                          .roots = waves->roots.objects,
                          .serial = program->serial || waves->roots.live,
                          .may_stop = true};
    return make_columns(waves, job, plan);
}

void tf_py_waves_clear(tf_py_waves *waves) {
    for (int i = 0; i < waves->n_columns; i++)
        tf_column_release(((tf_column **)waves->memory)[i]);
    if (waves->run.sinks)
        tf_sinks_free(waves->run.sinks, count_sinks(waves->run.program));
    if (waves->memory != waves->inline_memory)
        tf_free(waves->memory);
    Py_XDECREF(waves->outputs.late);
    tf_py_roots_clear(&waves->roots);
}

int tf_py_waves_next(tf_py_waves *waves) {
    tf_run *run = &waves->run;
    if (run->end == waves->n_rows)
        return 0;
    if (run->end > 0 && tf_py_signals_handle() < 0)
        return -1;
    run->start = run->end;
    run->end = tf_min(run->start + waves->wave_rows, waves->n_rows);
    int64_t work = (run->end - run->start) * (TF_TASK_ROWS / run->program->task_rows);
    tf_error error;
    PyThreadState *state = run->serial ? NULL : tf_py_unlock(work);
    tf_status status = tf_program_run(run, &error);
    tf_py_relock(state);
    if (status != TF_OK)
        return tf_py_raise(&error), -1;
    return run->serial && PyErr_Occurred() ? -1 : 1; /* a host met a signal */
}
