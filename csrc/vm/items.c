#include "vm/items.h"

#include "base/calendar.h"
#include "vm/numbers.h"

/* Makes a count of the type's units one of microseconds, or of days. */
static bool convert_time(const tf_type *type, int64_t *value) {
    static const int64_t scales[] = {1000000, 1000, 1, 1};
    if (type->id == TF_DATE)
        return *value >= TF_FIRST_DAY && *value <= TF_LAST_DAY;
    if (type->unit == TF_NANOSECOND)
        *value = *value / 1000 - (*value % 1000 < 0);
    return !__builtin_mul_overflow(*value, scales[type->unit], value) &&
           (type->id == TF_DURATION || (*value >= TF_FIRST_DAY * TF_MICROS_A_DAY &&
                                        *value < (TF_LAST_DAY + 1) * TF_MICROS_A_DAY));
}

static bool read_one(const tf_column *column, int64_t row, tf_arena *arena, tf_cell *out) {
    tf_type_id id = column->type->id;
    *out = (tf_cell){.text = {NULL, 0}};
    if (!tf_column_is_valid(column, row))
        return id != TF_STRING || tf_text_adopt(arena, &out->text);
    if (id == TF_BOOL) {
        out->i = tf_bits_get(tf_buffer_host(column->values), column->offset + row);
        return true;
    }
    if (column->type->width) {
        out->i = tf_number_get(id, tf_column_values(column), row).i;
        return id >= TF_DATE ? convert_time(column->type, &out->i) : id != TF_UINT64 || out->i >= 0;
    }
    if (id != TF_STRING && id != TF_LIST)
        return false;
    const int64_t *offsets = tf_column_offsets(column) + row;
    int64_t size = offsets[1] - offsets[0];
    if (id == TF_LIST) {
        tf_cell *items = tf_list_new(arena, size, &out->list);
        return items && tf_items_read(column->children[0], offsets[0], size, arena, items);
    }
    out->text = (tf_text){(const char *)tf_buffer_host(column->data) + offsets[0], size};
    return offsets[1] + TF_TEXT_SLACK <= column->data->size || tf_text_adopt(arena, &out->text);
}

bool tf_items_read(const tf_column *column, int64_t first, int64_t count, tf_arena *arena,
                   tf_cell *out) {
    tf_type_id id = column->type->id;
    if ((id == TF_INT64 || id == TF_FLOAT64) && count > 0) {
        const int64_t *values = (const int64_t *)tf_column_values(column) + first;
        for (int64_t i = 0; i < count; i++)
            out[i].i = values[i];
        return true;
    }
    for (int64_t i = 0; i < count; i++)
        if (!read_one(column, first + i, arena, &out[i]))
            return false;
    return true;
}
