/* ArrowArrayStream: any number of chunks in, one chunk out. */
#include "column/arrow.h"

#include "base/lookout.h"
#include "column/concat.h"

#include <errno.h>

typedef struct {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    const tf_type *type;
    tf_column **chunks;
    int64_t n_chunks, capacity;
} reader;

static tf_status stream_failed(const reader *self, int code, tf_error *error) {
    const char *message = self->stream->get_last_error(self->stream);
    return TF_FAIL(error, code == ENOMEM ? TF_MEMORY_ERROR : TF_VALUE_ERROR,
                   "the Arrow stream failed after %lld chunks: %s", (long long)self->n_chunks,
                   message ? message : strerror(code));
}

static tf_status make_room(reader *self, tf_error *error) {
    if (self->n_chunks < self->capacity)
        return TF_OK;
    int64_t capacity = 2 * self->capacity + 8;
    void *grown = tf_realloc((void *)self->chunks, capacity, sizeof(tf_column *), error);
    if (!grown)
        return TF_MEMORY_ERROR;
    self->chunks = (tf_column **)grown;
    self->capacity = capacity;
    return TF_OK;
}

static tf_status read_chunks(reader *self, tf_arrow_labels *labels, tf_error *error) {
    struct ArrowArrayStream *stream = self->stream;
    if (!stream->release)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow stream was already consumed or released");
    if (!stream->get_schema || !stream->get_next || !stream->get_last_error)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow stream lacks a callback");
    struct ArrowSchema schema = {0};
    int code = stream->get_schema(stream, &schema);
    if (code)
        return stream_failed(self, code, error);
    self->schema = schema;
    self->type = tf_arrow_import_schema(&self->schema, labels, error);
    if (!self->type)
        return error->status;
    for (;;) {
        TF_TRY(tf_lookout_check(error));
        TF_TRY(make_room(self, error));
        struct ArrowArray array = {0};
        code = stream->get_next(stream, &array);
        if (code)
            return stream_failed(self, code, error);
        if (!array.release)
            return TF_OK;
        tf_column *chunk = tf_arrow_import_array(&self->schema, self->type, &array, error);
        if (!chunk)
            return error->status;
        self->chunks[self->n_chunks++] = chunk;
    }
}

tf_column *tf_arrow_import_stream(struct ArrowArrayStream *stream, tf_arrow_labels *labels,
                                  tf_error *error) {
    reader self = {.stream = stream};
    tf_column *column = NULL;
    if (read_chunks(&self, labels, error) == TF_OK)
        column = tf_column_concat(self.type, self.chunks, self.n_chunks, error);
    for (int64_t i = 0; i < self.n_chunks; i++)
        tf_column_release(self.chunks[i]);
    tf_free((void *)self.chunks);
    tf_type_release(self.type);
    if (self.schema.release)
        self.schema.release(&self.schema);
    if (stream->release)
        stream->release(stream);
    return column;
}

typedef struct {
    const tf_type *type;
    tf_arrow_labels labels;
    struct ArrowArray chunk; /* marked released once it has been handed over */
    tf_error error;
} writer;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    writer *self = stream->private_data;
    tf_status status = tf_arrow_export_schema(self->type, self->labels, out, &self->error);
    return status == TF_OK ? 0 : status == TF_MEMORY_ERROR ? ENOMEM : EINVAL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    writer *self = stream->private_data;
    *out = self->chunk;
    self->chunk.release = NULL;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const writer *self = stream->private_data;
    return self->error.status ? self->error.message : NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
    writer *self = stream->private_data;
    if (self->chunk.release)
        self->chunk.release(&self->chunk);
    tf_type_release(self->type);
    tf_free(self);
    stream->release = NULL;
}

tf_status tf_arrow_export_stream(const tf_column *column, tf_arrow_labels labels,
                                 struct ArrowArrayStream *out, tf_error *error) {
    /* Whatever can fail is tried now, while the caller can still raise our own error. */
    out->release = NULL;
    struct ArrowSchema trial;
    TF_TRY(tf_arrow_export_schema(column->type, labels, &trial, error));
    trial.release(&trial);

    writer *self = tf_alloc(1, sizeof *self, error);
    if (!self)
        return TF_MEMORY_ERROR;
    *self = (writer){.type = tf_type_retain(column->type), .labels = labels};
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    tf_status status = tf_arrow_export_array(column, &self->chunk, error);
    if (status)
        release_stream(out);
    return status;
}
