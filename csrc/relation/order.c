/*
 * Radix sort, a word at a time. The keys' digits are cut into words; all rows are sorted by the
 * first word, and only those that tie go on to the next. Long text gives a word for every 7 bytes.
 * Rows are compared only when few tie, or when their keys make no words.
 */
#include "relation/order.h"

#include "base/limits.h"
#include "relation/merge.h"

enum {
    FEW = 8,         /* rows that are sooner compared than read again */
    MOST_DEPTH = 32, /* words; rows that still tie are compared, which bounds the recursion */
    TEXT_STEP = 7,   /* bytes; the eighth says how many of them there are, or 8 for more to come */
    WORD_COST = 4,   /* of a row */
};

/* The digits of one word; or one opaque digit. */
typedef tf_code stage;

typedef struct {
    const tf_order *order;
    const stage *stages, *end;
} sorter;

/* Rows that tie on all that comes before a stage, and before byte `at` if that is of long text. */
typedef struct {
    const sorter *sorter;
    tf_keyed *items;
    int64_t count;
    const stage *stage;
    int64_t at;
    int depth;
} run;

static bool is_opaque(const stage *self) {
    return self->digits->kind == TF_DIGIT_OPAQUE;
}

static const tf_column *column_of(const run *self) {
    return self->sorter->order->keys.columns[self->stage->digits->key];
}

static uint64_t flip_of(const run *self) {
    return self->stage->digits->reversed ? UINT64_MAX : 0;
}

static void read_text(const run *self, tf_block block, uint64_t *words) {
    uint64_t sizes[TF_BLOCK];
    tf_block_sizes(column_of(self), block, sizes);
    tf_block_bytes(column_of(self), block, self->at, words);
    for (int64_t i = 0; i < block.count; i++) {
        int64_t left = tf_clamp((int64_t)sizes[i] - self->at, 0, TEXT_STEP + 1);
        words[i] = (words[i] >> 8 << 8 | (uint64_t)left) ^ flip_of(self);
    }
    tf_block_fill_nulls(column_of(self), block, flip_of(self), words);
}

/* At depth 0 the items are blank, and the rows are all, in order. */
static void read_chunk(void *context, int64_t chunk) {
    const run *self = context;
    uint64_t words[TF_BLOCK];
    int64_t rows[TF_BLOCK], end = tf_chunk_end(chunk, self->count);
    for (int64_t start = chunk * TF_CHUNK; start < end; start += TF_BLOCK) {
        tf_block block = tf_block_at(start, end);
        if (self->depth > 0) {
            for (int64_t i = 0; i < block.count; i++)
                rows[i] = self->items[start + i].row;
            block = (tf_block){0, block.count, rows};
        }
        if (!is_opaque(self->stage))
            tf_code_pack(*self->stage, &self->sorter->order->keys, block, words);
        else if (tf_type_has_data(column_of(self)->type->id))
            read_text(self, block, words);
        else
            memset(words, 0, sizeof words);
        for (int64_t i = 0; i < block.count; i++)
            self->items[start + i] = (tf_keyed){words[i], tf_block_row(block, i)};
    }
}

static tf_status sort_run(const run *self, tf_progress *progress, tf_error *error);

/* Sorts each run of equal words within [start, end). */
static tf_status break_ties(const run *self, int64_t start, int64_t end, tf_progress *progress,
                            tf_error *error) {
    for (int64_t stop = start; start < end; start = stop) {
        uint64_t word = self->items[start].key;
        while (stop < end && self->items[stop].key == word)
            stop++;
        bool more_text = is_opaque(self->stage) && ((word ^ flip_of(self)) & 0xFF) > TEXT_STEP;
        run ties = {self->sorter,
                    self->items + start,
                    stop - start,
                    .stage = self->stage + !more_text,
                    .at = more_text ? self->at + TEXT_STEP : 0,
                    .depth = self->depth + 1};
        if (ties.count > 1 && ties.stage < self->sorter->end) {
            TF_TRY(sort_run(&ties, progress, error));
            TF_TRY(start / TF_STRETCH == stop / TF_STRETCH ? TF_OK : tf_lookout_check(error));
        }
    }
    return TF_OK;
}

/* A run cut between unequal words, about once a chunk. */
typedef struct {
    const run *whole;
    int64_t *cuts;
} parts;

/* The first item from `start` on whose word is greater than that before `start`. */
static int64_t next_cut(const run *self, int64_t start) {
    uint64_t word = self->items[start - 1].key;
    for (int64_t end = self->count; start < end;) {
        int64_t middle = start + (end - start) / 2;
        if (self->items[middle].key == word)
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

/* A part that holds much of the whole is worth the whole pool. */
static bool is_large(const parts *self, int64_t part) {
    return self->cuts[part + 1] - self->cuts[part] >
           tf_max(INT64_C(4) * TF_CHUNK, self->whole->count / 32);
}

static tf_status break_small_part(void *context, int64_t part, tf_progress *progress,
                                  tf_error *error) {
    const parts *self = context;
    return is_large(self, part)
               ? TF_OK
               : break_ties(self->whole, self->cuts[part], self->cuts[part + 1], progress, error);
}

static tf_status break_parts(parts *self, int64_t n_parts, tf_progress *progress, tf_error *error) {
    self->cuts[0] = 0;
    for (int64_t part = 0; part < n_parts; part++)
        self->cuts[part + 1] = next_cut(self->whole, tf_chunk_end(part, self->whole->count));
    TF_TRY(tf_progress_run_parts(progress, break_small_part, self, n_parts, TF_SORT_COST * TF_CHUNK,
                                 error));
    for (int64_t part = 0; part < n_parts; part++)
        if (is_large(self, part))
            TF_TRY(
                break_ties(self->whole, self->cuts[part], self->cuts[part + 1], progress, error));
    return TF_OK;
}

static tf_status sort_run(const run *self, tf_progress *progress, tf_error *error) {
    int64_t n_chunks = tf_pieces(self->count, TF_CHUNK);
    bool wordless = is_opaque(self->stage) && !tf_type_has_data(column_of(self)->type->id);
    bool compared = wordless || self->count <= FEW || self->depth == MOST_DEPTH;
    if (self->depth == 0 || !compared)
        TF_TRY(tf_progress_run(progress, read_chunk, (void *)self, n_chunks,
                               WORD_COST * (double)tf_min(self->count, TF_CHUNK), error));
    if (compared)
        return tf_merge_sort(self->sorter->order, self->stage->digits->key, self->items,
                             self->count, progress, error);
    TF_TRY(tf_sort(self->items, self->count, progress, error));
    if (self->stage + 1 == self->sorter->end && !is_opaque(self->stage))
        return TF_OK;
    if (!progress || n_chunks == 1)
        return break_ties(self, 0, self->count, progress, error);
    parts all = {self, tf_alloc(n_chunks + 1, sizeof(int64_t), error)};
    tf_status status = all.cuts ? break_parts(&all, n_chunks, progress, error) : TF_MEMORY_ERROR;
    tf_free(all.cuts);
    return status;
}

/* A digit that straddles two words is cut in two, so both arrays have room for twice the digits. */
static stage *cut_stages(const tf_order *order, tf_code code, tf_digit *digits, stage *next) {
    int room = 0;
    for (int64_t i = 0; i < code.count; i++) {
        tf_digit digit = code.digits[i];
        digit.reversed =
            digit.kind == TF_DIGIT_NULL ? order->nulls_first : order->descending[digit.key] != 0;
        if (digit.kind == TF_DIGIT_OPAQUE) {
            room = 0;
            digit.bits = 64;
        }
        for (int left = digit.bits; left > 0; digits++) {
            if (room == 0) {
                *next++ = (stage){digits, 0};
                room = 64;
            }
            *digits = digit;
            digits->bits = (int)tf_min(left, room);
            left -= digits->bits;
            room -= digits->bits;
            digits->shift += left;
            next[-1].count++;
        }
    }
    return next;
}

typedef struct {
    const run *sorted;
    int64_t *rows;
    atomic_bool moved;
} listing;

static void list_chunk(void *context, int64_t chunk) {
    listing *self = context;
    int64_t moved = 0;
    for (int64_t i = chunk * TF_CHUNK, end = tf_chunk_end(chunk, self->sorted->count); i < end;
         i++) {
        self->rows[i] = self->sorted->items[i].row;
        moved |= self->rows[i] ^ i;
    }
    if (moved)
        self->moved = true;
}

static tf_status list_rows(const run *sorted, tf_buffer **rows, tf_progress *progress,
                           tf_error *error) {
    tf_buffer *buffer = tf_buffer_new(sorted->count, 8, error);
    if (!buffer)
        return TF_MEMORY_ERROR;
    listing self = {.sorted = sorted, .rows = tf_buffer_host(buffer)};
    tf_status status = tf_progress_run(progress, list_chunk, &self,
                                       tf_pieces(sorted->count, TF_CHUNK), TF_CHUNK, error);
    if (status == TF_OK && self.moved)
        *rows = buffer;
    else
        tf_buffer_release(buffer);
    return status;
}

static tf_status sort_by_code(const tf_order *order, tf_code code, tf_buffer **rows,
                              tf_progress *progress, tf_error *error) {
    int64_t length = order->keys.length;
    TF_TRY(tf_limits_require(2.0 * sizeof(tf_keyed) * (double)length, "sorting", length, error));
    tf_digit *digits = tf_alloc(2 * code.count, sizeof *digits, error);
    stage *stages = digits ? tf_alloc(2 * code.count, sizeof *stages, error) : NULL;
    tf_buffer *items = stages ? tf_buffer_new(length, sizeof(tf_keyed), error) : NULL;
    tf_status status = TF_MEMORY_ERROR;
    if (items) {
        sorter self = {order, stages, cut_stages(order, code, digits, stages)};
        run all = {&self, tf_buffer_host(items), length, .stage = stages};
        status = sort_run(&all, progress, error);
        if (status == TF_OK)
            status = list_rows(&all, rows, progress, error);
    }
    tf_buffer_release(items);
    tf_free(stages);
    tf_free(digits);
    return status;
}

tf_status tf_order_rows(const tf_order *order, tf_buffer **rows, tf_progress *progress,
                        tf_error *error) {
    *rows = NULL;
    tf_code code;
    tf_status status = tf_code_measure(&code, &order->keys, NULL, false, progress, error);
    if (status == TF_OK && code.count > 0)
        status = sort_by_code(order, code, rows, progress, error);
    tf_free(code.digits);
    return status;
}
