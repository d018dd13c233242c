#include "relation/merge.h"

enum {
    SHORT = 8,         /* items that are sorted by insertion */
    COMPARE_COST = 30, /* of two rows */
};

typedef struct {
    const tf_order *order;
    int64_t first_key, count, width; /* sorted runs of `width` items are merged in pairs */
    tf_keyed *from, *to;
} job;

static bool precedes(const job *self, tf_keyed a, tf_keyed b) {
    const tf_order *order = self->order;
    for (int64_t key = self->first_key; key < order->keys.count; key++) {
        const tf_column *column = order->keys.columns[key];
        int sign = tf_cells_compare(column, a.row, column, b.row);
        if (sign != 0) {
            bool valid = tf_column_is_valid(column, a.row) && tf_column_is_valid(column, b.row);
            return (sign < 0) != (valid ? order->descending[key] != 0 : order->nulls_first);
        }
    }
    return false;
}

static void insert_short(void *context, int64_t index) {
    const job *self = context;
    tf_keyed *items = self->from + index * SHORT;
    for (int64_t i = 1; i < tf_min(SHORT, self->count - index * SHORT); i++) {
        tf_keyed item = items[i];
        int64_t place = i;
        for (; place > 0 && precedes(self, item, items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void merge_pair(void *context, int64_t index) {
    const job *self = context;
    int64_t left = 2 * index * self->width, middle = tf_min(self->count, left + self->width);
    int64_t right = middle, end = tf_min(self->count, middle + self->width);
    if (right < end && !precedes(self, self->from[right], self->from[right - 1]))
        middle = right = end; /* already in order, as runs of equal keys are */
    for (int64_t first = left, place = left; place < end; place++) {
        if (tf_stretch_ends(place - first) && tf_lookout_stops_task())
            return;
        bool from_right =
            left == middle || (right < end && precedes(self, self->from[right], self->from[left]));
        self->to[place] = self->from[from_right ? right++ : left++];
    }
}

static tf_status merge_all(job *self, tf_keyed *items, tf_progress *progress, tf_error *error) {
    for (; self->width < self->count; self->width *= 2) {
        TF_TRY(tf_progress_run(progress, merge_pair, self, tf_pieces(self->count, 2 * self->width),
                               2 * COMPARE_COST * (double)self->width, error));
        tf_keyed *merged = self->to;
        self->to = self->from;
        self->from = merged;
    }
    int64_t size = self->from == items ? 0 : self->count * (int64_t)sizeof *items;
    return tf_lookout_copy(items, self->from, size, error);
}

tf_status tf_merge_sort(const tf_order *order, int64_t first_key, tf_keyed *items, int64_t count,
                        tf_progress *progress, tf_error *error) {
    job self = {order, first_key, count, SHORT, items, NULL};
    TF_TRY(tf_progress_run(progress, insert_short, &self, tf_pieces(count, SHORT),
                           2 * SHORT * COMPARE_COST, error));
    if (count <= SHORT)
        return TF_OK;
    tf_keyed *spare = self.to = tf_alloc(count, sizeof *items, error);
    tf_status status = spare ? merge_all(&self, items, progress, error) : TF_MEMORY_ERROR;
    tf_free(spare);
    return status;
}
