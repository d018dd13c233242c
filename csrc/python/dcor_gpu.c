#include "python/dcor_gpu.h"

#include "python/buffers.h"

static const char MODULE[] = "_gpu.distance";

static PyObject *wrap_parcel(const tf_parcel *parcel) {
    const tf_space *space = parcel->space;
    return Py_BuildValue("(LNNN)", (long long)space->width, tf_py_buffer_wrap(space->buffer),
                         tf_py_buffer_wrap(parcel->far_points),
                         tf_py_buffer_wrap(parcel->far_entries));
}

/* A generator, which yields the share of the job that each step did, and returns the sums. */
static PyObject *start(const tf_job *job) {
    PyObject *parcels = PyTuple_New(job->count);
    for (int s = 0; parcels && s < job->count; s++) {
        PyObject *parcel = wrap_parcel(&job->parcels[s]);
        if (parcel)
            PyTuple_SET_ITEM(parcels, s, parcel);
        else
            Py_CLEAR(parcels);
    }
    if (!parcels)
        return NULL;
    long long n = job->parcels->space->spread.n;
    double exponent = job->parcels->space->exponent;
    if (job->orders)
        return tf_py_call(MODULE, "permute", "(NLdN)", parcels, n, exponent,
                          tf_py_buffer_wrap(job->orders));
    return tf_py_call(MODULE, "sweep", "(NLdi)", parcels, n, exponent, job->kept);
}

/* What the generator returns. */
static PyObject *finish(PyObject *steps, double cost, tf_progress *progress) {
    PyObject *given = NULL;
    while (PyIter_Send(steps, Py_None, &given) == PYGEN_NEXT) {
        double share = PyFloat_AsDouble(given);
        Py_DECREF(given);
        tf_error stopped;
        if (PyErr_Occurred() || tf_progress_advance(progress, share * cost, &stopped))
            return NULL;
    }
    return given;
}

static int copy_sums(PyObject *array, double *sums, int64_t count) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_SIMPLE) < 0)
        return -1;
    bool fits = view.len == count * (Py_ssize_t)sizeof *sums;
    if (fits)
        memcpy(sums, view.buf, (size_t)view.len);
    else
        PyErr_BadInternalCall();
    PyBuffer_Release(&view);
    return fits ? 0 : -1;
}

/* The job is Python code, which sees signals by itself. CuPy releases the GIL while it waits. */
static tf_status run(const tf_offload *self, const tf_job *job, double *sums, tf_progress *progress,
                     tf_error *error) {
    tf_py_watch_pause(self->context);
    PyObject *steps = start(job);
    PyObject *array = steps ? finish(steps, job->cost, progress) : NULL;
    bool done = array && copy_sums(array, sums, job->n_sums) == 0;
    Py_XDECREF(array);
    Py_XDECREF(steps);
    tf_py_watch_resume(self->context);
    return done ? TF_OK : TF_FAIL(error, TF_STOPPED, "stopped");
}

int tf_py_offload_init(tf_offload *offload, tf_py_watch *watch) {
    PyObject *thresholds = tf_py_call(MODULE, "thresholds", "()");
    long long rows = 0;
    double work = 0;
    bool read = thresholds && PyArg_ParseTuple(thresholds, "Ld", &rows, &work);
    Py_XDECREF(thresholds);
    *offload = (tf_offload){run, watch, rows, work};
    return read ? 0 : -1;
}
