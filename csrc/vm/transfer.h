/* The loops that move a block between columns and registers. */
#ifndef TF_VM_TRANSFER_H
#define TF_VM_TRANSFER_H

#include "base/stream.h"
#include "vm/control.h"
#include "vm/numbers.h"

TF_INLINE const tf_column *tf_block_input(const tf_block *block, const tf_step *step) {
    return block->run->inputs[step->node.immediate.scalar.i];
}

TF_INLINE const tf_column *tf_block_output(const tf_block *block, const tf_step *step) {
    return block->run->outputs[step->node.immediate.scalar.i];
}

/* ---- Bits ---- */

TF_INLINE void tf_load_bits(const tf_block *block, const tf_buffer *bits, int64_t offset,
                            uint64_t *out) {
    if (offset % 8 == 0 && block->n_rows == TF_BLOCK_ROWS) {
        memcpy(out, (const char *)tf_buffer_host(bits) + (offset + block->start) / 8,
               sizeof block->live);
        return;
    }
    for (int w = 0; w < block->n_words; w++)
        out[w] = tf_bits_load(tf_buffer_host(bits), offset + block->start + (int64_t)64 * w,
                              tf_min(64, block->n_rows - 64 * w));
}

TF_LOOP(load_valid) {
    const tf_column *column = tf_block_input(block, step);
    if (column->validity)
        tf_load_bits(block, column->validity, column->offset, *result);
    else
        memset(*result, column->null_count ? 0 : 0xff, sizeof block->live);
}

TF_LOOP(load_bit) {
    const tf_column *column = tf_block_input(block, step);
    tf_load_bits(block, column->values, column->offset, *result);
}

TF_LOOP(store_valid) {
    uint64_t *out = tf_buffer_host(tf_block_output(block, step)->validity);
    for (int w = 0; w < block->n_words; w++)
        out[block->start / 64 + w] = tf_block_lanes(block, step, w);
}

TF_LOOP(store_bit) {
    uint64_t *out = tf_buffer_host(tf_block_output(block, step)->values);
    for (int w = 0; w < block->n_words; w++)
        out[block->start / 64 + w] =
            tf_block_bits(block, step, 0)[w] & tf_block_lanes(block, step, w);
}

/* ---- Numbers ---- */

typedef void tf_transfer(tf_block *block, const tf_step *step, const tf_column *column,
                         tf_type_id type);

/* Calls `transfer` with the column's layout as a constant. */
TF_INLINE void tf_for_layout(tf_transfer *transfer, tf_block *block, const tf_step *step,
                             const tf_column *column) {
    tf_type_id type = column->type->id;
    if (column->type->width == 8)
        transfer(block, step, column, TF_INT64);
    else if (type == TF_FLOAT32)
        transfer(block, step, column, TF_FLOAT32);
    else if (type == TF_INT32 || type == TF_DATE)
        transfer(block, step, column, TF_INT32);
    else if (type == TF_UINT32)
        transfer(block, step, column, TF_UINT32);
    else if (type == TF_INT16)
        transfer(block, step, column, TF_INT16);
    else if (type == TF_UINT16)
        transfer(block, step, column, TF_UINT16);
    else if (type == TF_INT8)
        transfer(block, step, column, TF_INT8);
    else
        transfer(block, step, column, TF_UINT8);
}

TF_INLINE void tf_widen(tf_block *block, const tf_step *step, const tf_column *column,
                        tf_type_id type) {
    const char *restrict values =
        (const char *)tf_column_values(column) + block->start * column->type->width;
    uint64_t *restrict out = tf_block_home(block, step);
    for (int i = 0, n = block->n_rows; i < n; i++)
        out[i] = tf_number_get(type, values, i).u;
}

/* Whole words of 8-byte values are read where they lie. */
TF_LOOP(load_number) {
    const tf_column *column = tf_block_input(block, step);
    if (column->type->width == 8 && block->n_rows % 64 == 0) {
        *result = (uint64_t *)tf_column_values(column) + block->start;
    } else {
        *result = tf_block_home(block, step);
        tf_for_layout(tf_widen, block, step, column);
    }
}

/* Returns the lanes that do not fit. */
TF_INLINE uint64_t tf_narrow_word(tf_type_id type, const uint64_t *restrict values, uint64_t lanes,
                                  int count, void *restrict out) {
    uint64_t misfits = 0;
    for (int j = 0; j < count; j++) {
        uint64_t value = values[j];
        bool runs = lanes & tf_lane_bits[j];
        misfits |= tf_lane_bit_if(!tf_number_set(type, out, j, (tf_scalar){runs ? value : 0}), j);
    }
    return misfits;
}

TF_INLINE void tf_narrow(tf_block *block, const tf_step *step, const tf_column *column,
                         tf_type_id type) {
    int width = type == TF_INT64 ? 8 : column->type->width;
    bool streams = column->values->size >= TF_STREAM_THRESHOLD;
    char *out = (char *)tf_buffer_host(column->values) + block->start * width;
    for (tf_walk s = tf_walk_start(block, step); tf_walk_next(&s); out += (ptrdiff_t)64 * width) {
        int count = (int)tf_min(64, block->n_rows - 64 * s.w);
        if (count < 64) {
            block->live[s.w] &= ~tf_narrow_word(type, s.a, s.lanes, count, out);
        } else if (streams && type == TF_INT64 && s.lanes == UINT64_MAX) {
            tf_stream_lines(out, s.a, width);
        } else {
            _Alignas(64) char staged[64 * sizeof *s.a];
            block->live[s.w] &= ~tf_narrow_word(type, s.a, s.lanes, 64, streams ? staged : out);
            if (streams)
                tf_stream_lines(out, staged, width);
        }
    }
}

TF_LOOP(store_number) {
    tf_for_layout(tf_narrow, block, step, tf_block_output(block, step));
}

/* ---- Texts, lists and objects ---- */

/* The last few texts of a buffer are copied, since it may have no slack. */
TF_LOOP(load_text) {
    const tf_column *column = tf_block_input(block, step);
    const int64_t *offsets = tf_column_offsets(column) + block->start;
    const char *bytes = tf_buffer_host(column->data);
    tf_text *out = *result;
    int n = block->n_rows;
    for (int i = 0; i < n; i += 8)
        __builtin_prefetch(offsets + TF_BLOCK_ROWS + i, 0, 2);
    for (int i = 0; i < n; i++)
        out[i] = (tf_text){bytes + offsets[i], offsets[i + 1] - offsets[i]};
    int64_t safe_end = column->data->size - TF_TEXT_SLACK;
    for (int end = n; end > 0 && offsets[end] > safe_end; end--)
        if (!tf_text_adopt(&block->arena, &out[end - 1]))
            tf_bits_set(block->live, end - 1, false);
}

TF_LOOP(store_view) {
    uint64_t lanes[TF_BLOCK_WORDS];
    for (int w = 0; w < block->n_words; w++)
        lanes[w] = tf_block_lanes(block, step, w);
    tf_sink *sink = &block->run->sinks[step->node.immediate.scalar.i * TF_RUN_TASKS + block->task];
    if (block->status == TF_OK)
        block->status =
            tf_sink_add(sink, tf_block_output(block, step)->type, tf_block_cells(block, step, 0, 0),
                        step->strides[0] != 0, lanes, block->n_rows, block->error);
}

TF_LOOP(root) {
    tf_cell root = {.object = &block->run->roots[step->node.immediate.scalar.i]};
    for (int i = 0, n = 64 * block->n_words; i < n; i++)
        ((int64_t *)*result)[i] = root.i;
}

#endif
