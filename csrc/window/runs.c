#include "window/runs.h"

enum { ROW_COST = 4 };

int64_t tf_runs_find(const tf_runs *runs, int64_t row) {
    int64_t low = 0, high = runs->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (runs->ends[middle] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const tf_runs *runs;
    tf_run_visitor *visit;
    void *context;
} visit_job;

/* A run belongs to the task in whose rows it ends. */
static void visit_some(void *context, int64_t task) {
    const visit_job *job = context;
    const tf_runs *runs = job->runs;
    int64_t from = task * TF_RUNS_TASK_ROWS, past = tf_runs_find(runs, from + TF_RUNS_TASK_ROWS);
    for (int64_t run = tf_runs_find(runs, from); run < past; run++)
        job->visit(job->context, tf_runs_start(runs, run), runs->ends[run]);
}

tf_status tf_runs_visit(const tf_runs *runs, tf_run_visitor *visit, void *context,
                        tf_progress *progress, tf_error *error) {
    visit_job job = {runs, visit, context};
    int64_t n_tasks = tf_pieces(runs->column->length, TF_RUNS_TASK_ROWS);
    return tf_progress_run(progress, visit_some, &job, n_tasks, ROW_COST * TF_RUNS_TASK_ROWS,
                           error);
}

tf_column *tf_rows_invert(const tf_column *rows, tf_error *error) {
    tf_column *places = tf_column_new(rows->type, rows->length, error);
    if (!places)
        return NULL;
    places->values = tf_buffer_new(rows->length, sizeof(int64_t), error);
    if (!places->values)
        return tf_column_or_release(places, TF_MEMORY_ERROR);
    const int64_t *from = tf_column_values(rows);
    int64_t *to = tf_buffer_host(places->values);
    tf_status status = tf_lookout_zero(to, rows->length * (int64_t)sizeof *to, error);
    for (int64_t place = 0; status == TF_OK && place < rows->length; place++) {
        if (from[place] < 0 || from[place] >= rows->length)
            return tf_column_or_release(places, TF_FAIL(error, TF_INDEX_ERROR, "no such row"));
        to[from[place]] = place;
        if (tf_stretch_ends(place))
            status = tf_lookout_check(error);
    }
    return tf_column_or_release(places, status);
}
