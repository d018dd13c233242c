/*
 * The matrix is made a tile at a time. Each column of a tile is converted by vectors, or read where
 * it lies, and the tile is then written row by row, so that every line of the matrix is met once.
 */
#include "tensor/stack.h"

#include "base/cpu.h"
#include "base/pool.h"

#include <float.h>
#include <math.h>

enum { TILE_ROWS = 256, TILE_COLUMNS = 16, TASK_CELLS = 1 << 16 };

/* Up to TILE_ROWS rows of a column. */
typedef struct {
    const tf_column *column;
    int64_t start, count;
} run;

typedef struct {
    tf_stack stack;
    char *matrix;
    int64_t width, task_rows;
    _Atomic int64_t overflow; /* the least position in the matrix of any, or INT64_MAX */
} stack_job;

/* ---- One column of a tile ---- */

static uint64_t word_at(run rows, const tf_buffer *bits, int64_t i) {
    return tf_bits_load(tf_buffer_host(bits), rows.column->offset + rows.start + i,
                        tf_min(64, rows.count - i));
}

/* Eight bits at a time: each is copied to all bytes, kept in its own, and carried to the top. */
static void unpack_bits(run rows, uint8_t *bytes) {
    const uint64_t ones = 0x0101010101010101, own_bits = 0x8040201008040201;
    for (int64_t i = 0; i < rows.count; i += 64) {
        uint64_t word = word_at(rows, rows.column->values, i);
        for (int64_t k = 0; k < 64; k += 8) {
            uint64_t eight = (((word >> k & 0xff) * ones & own_bits) + 0x7f * ones) >> 7 & ones;
            memcpy(bytes + i + k, &eight, 8);
        }
    }
}

/* Integers go straight to float32, since a stop at float64 would round twice. */
TF_INLINE void round_values(const void *values, tf_type_id from, int64_t count, tf_type_id to,
                            void *restrict room) {
    for (int64_t i = 0; i < count; i++) {
        if (tf_type_is_float(from) && to == TF_FLOAT32)
            ((float *)room)[i] = (float)((const double *)values)[i];
        else if (tf_type_is_float(from))
            ((double *)room)[i] = ((const float *)values)[i];
        else if (from == TF_UINT64 && to == TF_FLOAT32)
            ((float *)room)[i] = (float)((const uint64_t *)values)[i];
        else if (from == TF_UINT64)
            ((double *)room)[i] = (double)((const uint64_t *)values)[i];
        else if (to == TF_FLOAT32)
            ((float *)room)[i] = (float)tf_integer_at(values, from, i);
        else
            ((double *)room)[i] = (double)tf_integer_at(values, from, i);
    }
}

TF_INLINE void round_any(const void *values, tf_type_id from, int64_t count, tf_type_id to,
                         void *room) {
#pragma GCC unroll 10 /* a loop for each pair of types, in which they are constant */
    for (int id = TF_INT8; id <= TF_FLOAT64; id++) {
        if (id == (int)from && to == TF_FLOAT32)
            round_values(values, (tf_type_id)id, count, TF_FLOAT32, room);
        else if (id == (int)from)
            round_values(values, (tf_type_id)id, count, TF_FLOAT64, room);
    }
}

TF_DISPATCH(round_to_floats, round_any,
            (const void *values, tf_type_id from, int64_t count, tf_type_id to, void *room),
            (values, from, count, to, room))

static void note_overflow(stack_job *job, run rows, int64_t column, const float *rounded) {
    int infinite = 0;
    for (int64_t i = 0; i < rows.count; i++)
        infinite |= fabsf(rounded[i]) > FLT_MAX;
    const double *values = (const double *)tf_column_values(rows.column) + rows.start;
    for (int64_t i = 0; infinite && i < rows.count; i++) {
        int64_t row = rows.start + i;
        if (!isinf(rounded[i]) || isinf(values[i]) || !tf_column_is_valid(rows.column, row))
            continue;
        int64_t position = row * job->stack.n_columns + column, least = job->overflow;
        while (position < least && !atomic_compare_exchange_weak(&job->overflow, &least, position))
            continue;
        return;
    }
}

TF_INLINE void fill_nulls(run rows, const void *filler, int64_t width, char *room) {
    for (int64_t i = 0; i < rows.count; i += 64)
        for (uint64_t nulls = ~word_at(rows, rows.column->validity, i); nulls;)
            memcpy(room + (i + tf_bits_pop(&nulls)) * width, filler, (size_t)width);
}

/* The rows as values of the matrix: in `room`, or in the column itself. */
TF_INLINE const char *convert(stack_job *job, run rows, int64_t column, int64_t width, char *room) {
    const tf_type *type = rows.column->type;
    tf_type_id to = job->stack.id;
    if (type->id == TF_NULL) {
        for (int64_t i = 0; i < TILE_ROWS; i++)
            memcpy(room + i * width, job->stack.filler, (size_t)width);
    } else if (type->id == TF_BOOL) {
        uint8_t bytes[TILE_ROWS];
        unpack_bits(rows, to == TF_BOOL ? (uint8_t *)room : bytes);
        if (to != TF_BOOL)
            round_to_floats(bytes, TF_UINT8, rows.count, to, room);
    } else {
        const char *values = (const char *)tf_column_values(rows.column) + rows.start * type->width;
        /* The next tile's, since a processor follows only a few columns by itself. */
        for (int64_t at = 0, size = (int64_t)TILE_ROWS * type->width; at < size; at += 64)
            __builtin_prefetch(values + size + at, 0, 2);
        if (type->id != to)
            round_to_floats(values, type->id, rows.count, to, room);
        else if (rows.column->validity)
            memcpy(room, values, (size_t)(rows.count * width));
        else
            return values;
        if (type->id == TF_FLOAT64 && to == TF_FLOAT32)
            note_overflow(job, rows, column, (const float *)room);
    }
    if (rows.column->validity)
        fill_nulls(rows, job->stack.filler, width, room);
    return room;
}

/* ---- Tiles ---- */

typedef uint32_t quad __attribute__((vector_size(16)));

/* Transposes a square of 4- or 8-byte values, 16 bytes a side. The braces compile to shuffles. */
TF_INLINE void turn_square(const char *const *columns, int64_t row, int64_t width, char *to,
                           int64_t stride) {
    quad in[4], out[4];
    for (int64_t k = 0; k < 16 / width; k++)
        memcpy(&in[k], columns[k] + row * width, 16);
    for (int64_t k = 0; k < 16 / width; k += 2) {
        quad a = in[k], b = in[k + 1];
        out[k] = width == 8 ? (quad){a[0], a[1], b[0], b[1]} : (quad){a[0], b[0], a[1], b[1]};
        out[k + 1] = width == 8 ? (quad){a[2], a[3], b[2], b[3]} : (quad){a[2], b[2], a[3], b[3]};
    }
    for (int64_t k = 0; k < 2; k++) {
        if (width == 8) {
            memcpy(to + k * stride, &out[k], 16);
            continue;
        }
        quad a = out[k], b = out[k + 2];
        memcpy(to + 2 * k * stride, &(quad){a[0], a[1], b[0], b[1]}, 16);
        memcpy(to + (2 * k + 1) * stride, &(quad){a[2], a[3], b[2], b[3]}, 16);
    }
}

/* `n` columns into rows that are `stride` bytes apart: by squares, and then their fringes. */
TF_INLINE void interleave(const char *const *columns, int64_t n, int64_t count, int64_t width,
                          char *restrict to, int64_t stride) {
    int64_t side = 16 / width, rows = width < 4 ? 0 : count - count % side, most = n - n % side;
    for (int64_t i = 0; i < rows; i += side)
        for (int64_t k = 0; k < most; k += side)
            turn_square(columns + k, i, width, to + i * stride + k * width, stride);
    for (int64_t k = 0; k < n; k++)
#pragma GCC unroll 4
        for (int64_t i = k < most ? rows : 0; i < count; i++)
            memcpy(to + i * stride + k * width, columns[k] + i * width, (size_t)width);
}

TF_INLINE void write_tile(stack_job *job, int64_t start, int64_t count, int64_t first,
                          int64_t width) {
    /* The extra line keeps the rooms in different sets of the cache. */
    _Alignas(64) char rooms[TILE_COLUMNS][TILE_ROWS * 8 + 64];
    const char *columns[TILE_COLUMNS];
    int64_t n = tf_min(TILE_COLUMNS, job->stack.n_columns - first);
    assert(count > 0 && n > 0);
    for (int64_t i = 0; i < n; i++) {
        run rows = {job->stack.columns[first + i], start, count};
        columns[i] = convert(job, rows, first + i, width, rooms[i]);
    }
    int64_t stride = job->stack.n_columns * width;
    char *to = job->matrix + start * stride + first * width;
    if (job->stack.n_columns == 1)
        memcpy(to, columns[0], (size_t)(count * width));
    else
        interleave(columns, n, count, width, to, stride);
}

static void write_rows(void *context, int64_t task) {
    stack_job *job = context;
    int64_t end = tf_min(job->stack.n_rows, (task + 1) * job->task_rows);
    for (int64_t start = task * job->task_rows; start < end; start += TILE_ROWS)
        for (int64_t first = 0; first < job->stack.n_columns; first += TILE_COLUMNS)
#pragma GCC unroll 4 /* a copy for each width, in which it is constant */
            for (int64_t width = 1; width <= 8; width *= 2)
                if (width == job->width)
                    write_tile(job, start, tf_min(TILE_ROWS, end - start), first, width);
}

tf_status tf_stack_write(const tf_stack *stack, void *matrix, tf_stack_cell *overflow,
                         tf_error *error) {
    *overflow = (tf_stack_cell){-1, -1};
    if (stack->n_columns == 0)
        return TF_OK;
    int64_t task_rows = TILE_ROWS * tf_pieces(TASK_CELLS, TILE_ROWS * stack->n_columns);
    stack_job job = {*stack, matrix, tf_stack_width(stack->id), task_rows, INT64_MAX};
    TF_TRY(tf_pool_run(write_rows, &job, tf_pieces(stack->n_rows, task_rows), error));
    if (job.overflow < INT64_MAX)
        *overflow =
            (tf_stack_cell){job.overflow / stack->n_columns, job.overflow % stack->n_columns};
    return TF_OK;
}
