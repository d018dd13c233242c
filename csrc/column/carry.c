/* Tiles are sent straight into the result, and each block is then ordered from a copy of itself. */
#include "column/carry.h"

#include "base/pool.h"
#include "column/spans.h"

enum {
    LONG_TEXT = 64,      /* bytes on average; a trip to memory is then small beside the copy */
    AHEAD = 2,           /* tiles between a prefetch and its use */
    MOST_FETCHED = 4096, /* bytes of a tile; the processor finds the rest by itself */
};

int tf_carry_savings(const tf_column *column) {
    if (!tf_type_has_data(column->type->id))
        return column->type->width > 0;
    const int64_t *offsets = tf_column_offsets(column);
    return offsets[column->length] - offsets[0] <= LONG_TEXT * column->length ? 2 : 0;
}

typedef struct {
    const tf_route *route;
    const void *from; /* row 0's value or offset */
    void *to;         /* row 0's value or end */
    int64_t width;
    /* For texts. */
    const tf_buffer *data;
    char *bytes;
    int64_t *starts; /* [target][source]: a tile's bytes, and later those of all before it */
    int64_t size;    /* of the first text */
    atomic_bool uneven, failed;
    tf_error *error; /* belongs to the first task to fail */
} job;

static void *new_scratch(job *self, int64_t size) {
    tf_error error;
    void *scratch = tf_alloc(size, 1, &error);
    if (!scratch && !atomic_exchange(&self->failed, true))
        *self->error = error;
    return scratch;
}

TF_INLINE void fetch(const void *start, int64_t size) {
    for (int64_t at = 0; at < size; at += 64)
        __builtin_prefetch((const char *)start + at);
}

/* Also fetches what a later tile will read, and the `width` bytes a row that it writes `to`. */
TF_INLINE tf_range next_tile(const job *self, int64_t target, int64_t source, const void *to,
                             int64_t width) {
    const tf_route *route = self->route;
    if (target + AHEAD < route->n_targets) {
        tf_range later = tf_route_tile(route, target + AHEAD, source);
        int64_t count = tf_min(later.end - later.start, MOST_FETCHED / 16);
        fetch((const uint16_t *)tf_buffer_host(route->picks) + later.start, 2 * count);
        fetch((const char *)to + later.start * width, width * count);
    }
    return tf_route_tile(route, target, source);
}

TF_INLINE void send_as(const job *self, int64_t source, int64_t width) {
    const tf_route *route = self->route;
    const uint16_t *picks = tf_buffer_host(route->picks);
    tf_range rows = tf_route_block(route, source, route->length);
    const char *from = (const char *)self->from + rows.start * width;
    char *to = self->to;
    fetch(from, (rows.end - rows.start) * width);
    for (int64_t target = 0; target < route->n_targets; target++) {
        tf_range tile = next_tile(self, target, source, to, width);
        if (rows.start == rows.end)
            memset(to + tile.start * width, 0, (size_t)((tile.end - tile.start) * width));
        else
            for (int64_t i = tile.start; i < tile.end; i++)
                memcpy(to + i * width, from + picks[i] * width, (size_t)width);
    }
}

static void send_values(void *context, int64_t source) {
    const job *self = context;
#pragma GCC unroll 6 /* a loop for each width, in which it is constant */
    for (int width = 1; width <= 32; width *= 2)
        if (width == self->width)
            send_as(self, source, width);
}

static void order_values(void *context, int64_t target) {
    job *self = context;
    tf_range block = tf_route_block(self->route, target, self->route->count);
    const uint16_t *places = (const uint16_t *)tf_buffer_host(self->route->places) + block.start;
    int64_t count = block.end - block.start, size = count * self->width;
    char *to = (char *)self->to + block.start * self->width, *sent = new_scratch(self, size);
    if (!sent)
        return;
    memcpy(sent, to, (size_t)size);
#pragma GCC unroll 6 /* likewise */
    for (int64_t width = 1; width <= 32; width *= 2)
        if (width == self->width)
            for (int64_t i = 0; i < count; i++)
                memcpy(to + i * width, sent + places[i] * width, (size_t)width);
    tf_free(sent);
}

static void measure_texts(void *context, int64_t source) {
    job *self = context;
    const tf_route *route = self->route;
    const uint16_t *picks = tf_buffer_host(route->picks);
    tf_range rows = tf_route_block(route, source, route->length);
    const int64_t *offsets = (const int64_t *)self->from + rows.start;
    int64_t size = rows.start < rows.end ? self->size : 0, uneven = 0;
    bool gaps = false;
    for (int64_t i = 0; i < rows.end - rows.start; i++)
        uneven |= (offsets[i + 1] - offsets[i]) ^ size;
    for (int64_t target = 0; target < route->n_targets; target++) {
        tf_range tile = uneven ? next_tile(self, target, source, self->to, 0)
                               : tf_route_tile(route, target, source);
        int64_t total = uneven ? 0 : size * (tile.end - tile.start);
        for (int64_t i = tile.start; uneven && i < tile.end; i++)
            total += offsets[picks[i] + 1] - offsets[picks[i]];
        self->starts[target * route->n_sources + source] = total;
        gaps |= rows.start == rows.end && tile.start < tile.end;
    }
    if (uneven || gaps)
        self->uneven = true;
}

/* Codes and identifiers often have one size. Their offsets are then neither read nor sent. */
static void send_codes(void *context, int64_t source) {
    const job *self = context;
    const tf_route *route = self->route;
    const uint16_t *picks = tf_buffer_host(route->picks);
    tf_range rows = tf_route_block(route, source, route->length);
    int64_t size = self->size, first = ((const int64_t *)self->from)[rows.start];
    fetch((const char *)tf_buffer_host(self->data) + first, size * (rows.end - rows.start));
    for (int64_t target = 0; target < route->n_targets; target++) {
        tf_range tile = next_tile(self, target, source, self->bytes, size);
        tf_span_copier copier =
            tf_span_copier_for(self->data, self->bytes, tile.start * size, tile.end * size);
        for (int64_t i = tile.start; i < tile.end; i++)
            tf_span_copy(&copier, first + picks[i] * size, size);
    }
}

static void order_codes(void *context, int64_t target) {
    job *self = context;
    tf_range block = tf_route_block(self->route, target, self->route->count);
    const uint16_t *places = tf_buffer_host(self->route->places);
    int64_t size = self->size, start = block.start * size, total = block.end * size - start;
    int64_t *ends = self->to;
    char *sent = new_scratch(self, total + TF_SPAN_SHORT);
    if (!sent)
        return;
    memcpy(sent, self->bytes + start, (size_t)total);
    tf_span_copier copier = {sent, self->bytes, start, total, start + total - TF_SPAN_SHORT};
    for (int64_t i = block.start; i < block.end; i++)
        ends[i] = tf_span_copy(&copier, places[i] * size, size);
    tf_free(sent);
}

static void send_texts(void *context, int64_t source) {
    const job *self = context;
    const tf_route *route = self->route;
    const uint16_t *picks = tf_buffer_host(route->picks);
    tf_range rows = tf_route_block(route, source, route->length);
    const int64_t *offsets = (const int64_t *)self->from + rows.start;
    int64_t *ends = self->to, count = rows.end - rows.start;
    fetch(offsets, 8 * count);
    fetch((const char *)tf_buffer_host(self->data) + offsets[0],
          tf_min(offsets[count] - offsets[0], LONG_TEXT * count));
    for (int64_t target = 0; target < route->n_targets; target++) {
        tf_range tile = next_tile(self, target, source, ends, 8);
        const int64_t *starts = self->starts + target * route->n_sources + source;
        if (target + AHEAD < route->n_targets) {
            const int64_t *later = starts + AHEAD * route->n_sources;
            fetch(self->bytes + later[0], tf_min(later[1] - later[0], MOST_FETCHED));
        }
        tf_span_copier copier = tf_span_copier_for(self->data, self->bytes, starts[0], starts[1]);
        for (int64_t i = tile.start; count == 0 && i < tile.end; i++)
            ends[i] = starts[0];
        for (int64_t i = tile.start; count > 0 && i < tile.end; i++) {
            const int64_t *span = offsets + picks[i];
            ends[i] = tf_span_copy(&copier, span[0], span[1] - span[0]);
        }
    }
}

static void order_texts(void *context, int64_t target) {
    job *self = context;
    const tf_route *route = self->route;
    tf_range block = tf_route_block(route, target, route->count);
    const uint16_t *places = (const uint16_t *)tf_buffer_host(route->places) + block.start;
    int64_t count = block.end - block.start, *ends = (int64_t *)self->to + block.start;
    const int64_t *starts = self->starts + target * route->n_sources;
    int64_t start = starts[0], size = starts[route->n_sources] - start;
    int64_t *offsets = new_scratch(self, 8 * (count + 1) + size + TF_SPAN_SHORT);
    if (!offsets)
        return;
    offsets[0] = start;
    memcpy(offsets + 1, ends, (size_t)count * 8);
    char *sent = memcpy(offsets + count + 1, self->bytes + start, (size_t)size);
    tf_span_copier copier = {sent, self->bytes, start, size, start + size - TF_SPAN_SHORT};
    for (int64_t i = 0; i < count; i++) {
        const int64_t *span = offsets + places[i];
        ends[i] = tf_span_copy(&copier, span[0] - start, span[1] - span[0]);
    }
    tf_free(offsets);
}

static tf_status send_and_order(job *self, tf_task *send, tf_task *order) {
    TF_TRY(tf_pool_run(send, self, self->route->n_sources, self->error));
    TF_TRY(tf_pool_run(order, self, self->route->n_targets, self->error));
    return self->failed ? TF_MEMORY_ERROR : TF_OK;
}

static tf_status carry_texts(job *self, tf_column *taken) {
    int64_t n_tiles = self->route->n_sources * self->route->n_targets;
    self->starts = tf_alloc(n_tiles + 1, sizeof *self->starts, self->error);
    if (!self->starts)
        return TF_MEMORY_ERROR;
    const int64_t *offsets = self->from;
    self->size = offsets[1] - offsets[0];
    if (tf_pool_run(measure_texts, self, self->route->n_sources, self->error) == TF_OK)
        taken->data = tf_spans_allocate(self->starts, n_tiles, 1, self->error);
    self->bytes = taken->data ? tf_buffer_host(taken->data) : NULL;
    tf_status status = !taken->data || tf_buffer_touch(taken->data, self->error)
                           ? self->error->status
                       : self->uneven ? send_and_order(self, send_texts, order_texts)
                                      : send_and_order(self, send_codes, order_codes);
    tf_free(self->starts);
    return status;
}

tf_status tf_carry(const tf_route *route, const tf_column *column, int64_t first, tf_column *taken,
                   tf_error *error) {
    bool text = tf_type_has_data(column->type->id);
    int64_t width = text ? 8 : column->type->width;
    taken->values = tf_buffer_new(route->count + text, width, error);
    if (!taken->values)
        return TF_MEMORY_ERROR;
    TF_TRY(tf_buffer_touch(taken->values, error));
    job self = {route,
                (const char *)tf_buffer_host(column->values) + first * width,
                tf_buffer_host(taken->values),
                width,
                column->data,
                .error = error};
    if (!text)
        return send_and_order(&self, send_values, order_values);
    *(int64_t *)self.to = 0;
    self.to = (int64_t *)self.to + 1;
    return carry_texts(&self, taken);
}
